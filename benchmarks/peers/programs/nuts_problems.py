"""The data of the two models that NUTS samples, and what a run of a sampler gives."""

from typing import NamedTuple

import numpy as np
from generator import fractions, uniform
from measuring import Sizes


class Run(NamedTuple):
    seconds: float  # for all the chains, with their warm-up
    draws: np.ndarray  # [chain, draw, parameter]
    gradients: int
    megabytes: float = 0  # the peak of other processes, if they ran the chains


def observations(sizes: Sizes) -> dict[str, np.ndarray]:
    if sizes["model"] == "schools":
        return {
            "y": np.array([28.0, 8, -3, 7, -1, 1, 18, 12]),
            "sigma": np.array([15.0, 10, 16, 11, 9, 11, 10, 18]),
        }
    x = uniform(1, sizes["rows"], sizes["cols"])
    chances = 1 / (1 + np.exp(-x @ uniform(2, sizes["cols"])))
    return {"x": x, "y": (fractions(3, sizes["rows"]) < chances).astype(int)}
