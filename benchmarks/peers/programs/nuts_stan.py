"""CmdStan's NUTS, with one process for each core."""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from measuring import Job, peak_megabytes, timed
from nuts_problems import Run, observations

Processes = list[subprocess.Popen[bytes]]

# Columns of CmdStan's output.
LEAPFROG_STEPS = 4
FIRST_PARAMETER = 7


def start(job: Job, seed: int, folder: Path, save_warmup: bool) -> Processes:
    sizes = job.sizes
    program = Path(sys.prefix).parent / "stan" / sizes["model"]
    groups = math.gcd(job.threads, sizes["chains"])
    chains = sizes["chains"] // groups

    def start_group(group: int) -> subprocess.Popen[bytes]:
        words = (
            f"sample num_warmup={sizes['warmup']} num_samples={sizes['draws']} "
            f"save_warmup={int(save_warmup)} num_chains={chains} random seed={seed} "
            f"data file=data.json output refresh=0 file={group}.csv id={1 + group * chains}"
        )
        silent = subprocess.DEVNULL
        return subprocess.Popen([program, *words.split()], cwd=folder, stdout=silent, stderr=silent)

    return [start_group(group) for group in range(groups)]


def watch_memory(processes: Processes) -> float:
    most = 0.0
    while running := [process for process in processes if process.poll() is None]:
        time.sleep(0.005)
        most = max(most, sum(peak_megabytes(process.pid) for process in running))
    return most


def run(job: Job, seed: int) -> Run:
    """The gradients and the memory come from an untimed repeat that also saves the warm-up."""
    data = {key: job.sizes[key] for key in ("rows", "cols")}
    data |= {key: values.tolist() for key, values in observations(job.sizes).items()}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.json").write_text(json.dumps(data))
        seconds, statuses = timed(
            lambda: [process.wait() for process in start(job, seed, folder, save_warmup=False)]
        )
        if any(statuses):
            raise RuntimeError(f"CmdStan's processes ended with the statuses {statuses}")
        megabytes = watch_memory(start(job, seed, folder, save_warmup=True))
        table = np.stack([
            np.loadtxt(file, delimiter=",", comments=("#", "lp__")) for file in folder.glob("*.csv")
        ])
    draws = table[:, job.sizes["warmup"]:, FIRST_PARAMETER:]
    return Run(seconds, draws, int(table[:, :, LEAPFROG_STEPS].sum()), megabytes)


def make_sampler(job: Job) -> Callable[[int], Run]:
    return partial(run, job)
