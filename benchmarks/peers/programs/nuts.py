"""The time that NUTS takes for 1,000 effective draws of its slowest parameter."""

from statistics import median

import arviz
import numpy as np
import nuts_numpyro
import nuts_stan
from measuring import Figures, Job
from nuts_problems import Run


def least_effective_size(run: Run) -> float:
    return min(float(arviz.ess(draws, method="bulk")) for draws in np.moveaxis(run.draws, 2, 0))


def is_enough(job: Job, runs: list[Run]) -> bool:
    """From 3 to 15 seeds, for about 3 s."""
    if job.quick:
        return len(runs) >= 1
    return len(runs) >= 15 or (len(runs) >= 3 and sum(run.seconds for run in runs) >= 3)


def measure(job: Job) -> Figures:
    is_stan = job.peer == "cmdstan"
    sample = nuts_stan.make_sampler(job) if is_stan else nuts_numpyro.make_sampler(job)
    first_seconds = sample(1).seconds
    runs: list[Run] = []
    while not is_enough(job, runs):
        runs.append(sample(2 + len(runs)))
    sizes = [least_effective_size(run) for run in runs]
    draws = np.concatenate([run.draws for run in runs])
    terms = draws[..., :2] if job.sizes["model"] == "schools" else draws**2
    figures = {
        "seconds": median(1000 * run.seconds / size for run, size in zip(runs, sizes)),
        "first_seconds": first_seconds,
        "check": np.mean(terms.sum(-1)),
        "seconds_per_gradient": median(run.seconds / run.gradients for run in runs),
        "run_seconds": median(run.seconds for run in runs),
        "min_ess": median(sizes),
    }
    return figures | ({"peak_rss_mb": max(run.megabytes for run in runs)} if is_stan else {})
