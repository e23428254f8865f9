"""Inputs from splitmix64: the same numbers that reel-bench makes."""

import numpy as np


def uniform(stream: int, *shape: int) -> np.ndarray:
    """A row-major array of numbers in [-1, 1), which are exact in float32 too."""
    z = np.arange(1, np.prod(shape) + 1, dtype=np.uint64) + np.uint64(stream << 32)
    z *= np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z >> np.uint64(40)) / 2.0**23 - 1.0).reshape(shape)


def fractions(stream: int, count: int) -> np.ndarray:
    """Numbers in [0, 1)."""
    return (uniform(stream, count) + 1) / 2


def choices(stream: int, count: int, bound: int) -> np.ndarray:
    return np.floor(fractions(stream, count) * bound).astype(np.int64)
