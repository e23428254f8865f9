"""Runs reel-bench or a peer in a process of its own, pinned to the same cores."""

import json
import math
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from environments import PROGRAMS, ROOT, environment_of, python_in

Result = dict[str, Any]

# Freed memory stays mapped, on huge pages. Page faults would dominate the peers' larger steps.
ALLOCATOR = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4294967296:glibc.malloc.hugetlb=1"


class RunFailed(Exception):
    pass


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def launch(name: str, command: list[str | Path], cores: int, variables: dict[str, str]) -> Result:
    """Returns the JSON on the command's last line of output."""
    overrides = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    inherited = {key: value for key, value in os.environ.items() if key not in overrides}
    pinned = ["taskset", "--cpu-list", ",".join(map(str, usable_cores()[:cores]))]
    process = subprocess.run(
        [*pinned, *command], env=inherited | variables, capture_output=True, text=True
    )
    if process.returncode != 0:
        raise RunFailed(f"{name} ended with status {process.returncode}:\n{process.stderr[-2000:]}")
    result = json.loads(process.stdout.splitlines()[-1])
    figures = result["seconds"], result["check"]
    if not all(figure is not None and math.isfinite(figure) for figure in figures):
        raise RunFailed(f"{name} gave a time or a check value that is not finite: {result}")
    return result


@dataclass(frozen=True)
class Runner:
    bench: Path
    threads: int
    quick: bool

    def reel(self, workload: str, settings: list[str]) -> Result:
        options = ["--threads", str(self.threads), "--json"] + ["--quick"] * self.quick
        return launch("reel-bench", [self.bench, workload, *settings, *options], self.threads, {})

    def peer(self, peer: str, workload: str, sizes: dict[str, Any]) -> Result:
        best = self.peer_on_cores(peer, workload, sizes, self.threads)
        # Small work is often faster on one core. torch.compile would have to compile again.
        if self.threads > 1 and best["seconds"] < 1e-3 and peer != "torch-compile":
            alone = self.peer_on_cores(peer, workload, sizes, 1)
            best = min(best, alone, key=lambda result: result["seconds"])
        return best

    def peer_on_cores(self, peer: str, workload: str, sizes: dict[str, Any], cores: int) -> Result:
        job = {
            "workload": workload,
            "peer": peer.removesuffix("-mkl"),
            "sizes": sizes,
            "threads": cores,
            "quick": self.quick,
        }
        variables = {
            "OMP_NUM_THREADS": str(cores),
            "OPENBLAS_NUM_THREADS": str(cores),
            "MKL_NUM_THREADS": str(cores),
            "GLIBC_TUNABLES": ALLOCATOR,
            "TORCHINDUCTOR_CACHE_DIR": str(ROOT / "inductor"),
            "XLA_FLAGS": "--xla_cpu_prefer_vector_width=512",
        }
        python = python_in(environment_of(peer))
        command: list[str | Path] = [python, "-B", PROGRAMS / "worker.py", json.dumps(job)]
        return {"peer": peer, "threads": cores} | launch(peer, command, cores, variables)
