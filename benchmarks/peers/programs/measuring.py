"""The stopwatch that every peer uses. It follows the same rules as reel-bench's."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Sizes = dict[str, Any]
Figures = dict[str, Any]
Advance = Callable[[int], float]  # does that many units of work, and returns the last one's check
Value = TypeVar("Value")


@dataclass(frozen=True)
class Job:
    workload: str
    peer: str
    sizes: Sizes
    threads: int
    quick: bool


def timed(work: Callable[[], Value]) -> tuple[float, Value]:
    start = time.perf_counter()
    value = work()
    return time.perf_counter() - start, value


def steady_seconds(job: Job, advance: Advance) -> float:
    """The median time of a unit, over 5 or more blocks of at least 40 ms, for 1.5 s."""
    units = 1

    def block() -> float:
        return timed(lambda: advance(units))[0]

    if job.quick:
        return block()
    while block() < 0.04:
        units *= 2
    blocks: list[float] = []
    while len(blocks) < 5 or sum(blocks) < 1.5:
        blocks.append(block())
    return statistics.median(blocks) / units


def measure_call(job: Job, call: Callable[[], float]) -> Figures:
    """The check is what the first call returns."""
    first, check = timed(call)
    seconds = steady_seconds(job, lambda count: [call() for _ in range(count)][-1])
    return {"seconds": seconds, "first_seconds": first, "check": float(check)}


def measure_training(job: Job, make_trainer: Callable[[Job, bool], Advance]) -> Figures:
    """The check is the loss after 10 updates. A vae's comes from a twin with fixed noise."""
    draws_noise = job.workload == "vae"
    advance = make_trainer(job, draws_noise)
    twin = make_trainer(job, False) if draws_noise else None
    first, _ = timed(lambda: advance(1))
    check = twin(11) if twin else advance(10)
    return {"seconds": steady_seconds(job, advance), "first_seconds": first, "check": check}


def peak_megabytes(process: int | str = "self") -> float:
    """The most memory that a process has had resident, or 0 once it has ended."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024
