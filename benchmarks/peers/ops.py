"""Sets `reel-bench ops` beside NumPy, SciPy, PyTorch and scikit-learn, and prints Reel's losses.

    reel-bench ops --json > reel.jsonl
    python benchmarks/peers/ops.py reel.jsonl

Each line of that file names a case and its operands. The peers get the same numbers and the same
stopwatch, and must reach the same check value. Eager Reel is compared with the fastest of them.
"""

import argparse
import json
import math
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from ops_cases import NUMPY, TORCH, UNCHECKED, operand

Line = dict[str, Any]


class Comparison(NamedTuple):
    family: str
    case: str
    eager: float
    compiled: float
    peer_time: float
    peer: str

    @property
    def ratio(self) -> float:
        return self.peer_time / self.eager


def microseconds_for(call: Callable[[], object]) -> float:
    """The stopwatch of benchmarks/ops/sweep.cpp, for something that has been called once."""
    best, spent, calls = math.inf, 0.0, 1
    for block in range(5):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        seconds = time.perf_counter() - start
        best, spent = min(best, seconds / calls), spent + seconds
        calls = int(3e-4 / best) + 1
        if block > 0 and spent >= 0.01:
            break
    return 1e6 * best


def label(line: Line) -> str:
    return f"{line['op']} {line['dtype']} {line['shape']}"


def time_peers(line: Line) -> Line:
    """The time and check value of each peer that has this case."""
    arrays = [
        operand(name, stream, tuple(line["shape"]), line["dtype"])
        for stream, name in enumerate(line["operands"].split(), 1)
    ]
    tensors = [torch.from_numpy(array) for array in arrays]
    found: Line = {"eager": {}, "gradient": {}, "check": {}}
    array_peer = "scikit-learn" if line["family"].endswith("models") else "NumPy"
    for peer, cases, inputs in ((array_peer, NUMPY, arrays), ("PyTorch", TORCH, tensors)):
        if line["op"] in cases:
            call = partial(cases[line["op"]], *inputs)
            found["check"][peer] = float(np.abs(np.asarray(call())).mean(dtype=float))
            found["eager"][peer] = microseconds_for(call)
    if "gradient" in line and line["op"] in TORCH:
        watched = [tensor.requires_grad_() for tensor in tensors if tensor.is_floating_point()]
        forward = partial(TORCH[line["op"]], *tensors)
        seed = torch.ones_like(forward())

        def with_gradient() -> object:
            return torch.autograd.grad(forward(), watched, seed)

        with_gradient()
        found["gradient"]["PyTorch"] = microseconds_for(with_gradient)
    return found


def disagreements(line: Line, peers: Line) -> Iterator[str]:
    if line["op"] in UNCHECKED or "seed" in line["operands"]:
        return
    for peer, check in peers["check"].items():
        if not math.isclose(check, line["check"], rel_tol=5e-3):
            yield f"{label(line)}: Reel's check is {line['check']:.6g}, and {peer}'s {check:.6g}"


def comparisons(line: Line, peers: Line) -> Iterator[Comparison]:
    for mode, compiled in (("eager", "compiled"), ("gradient", "compiled_gradient")):
        if peers[mode]:
            peer = min(peers[mode], key=peers[mode].get)
            case = label(line) + (" + gradient" if mode == "gradient" else "")
            times = line[mode], line.get(compiled, math.nan), peers[mode][peer]
            yield Comparison(line["family"], case, *times, peer)


def report(rows: list[Comparison], below: float) -> None:
    print(f"{'µs':<58} {'eager':>9} {'compiled':>9} {'peer':>9}  ratio")
    for row in sorted(rows, key=lambda row: row.ratio):
        if row.ratio < below:
            times = f"{row.eager:9.1f} {row.compiled:9.1f} {row.peer_time:9.1f}"
            print(f"{row.case:<58} {times}  {row.ratio:5.2f} {row.peer}")
    families = defaultdict(list)
    for row in rows:
        families[row.family].append(row)
    print(f"\n{'family':<14} {'cases':>6} {'wins':>6} {'or compiled':>12} {'mean ratio':>11}")
    for name, members in {**families, "all": rows}.items():
        wins = sum(row.ratio >= 1 for row in members)
        either = sum(row.ratio >= 1 or row.compiled <= row.peer_time for row in members)
        mean = math.exp(sum(math.log(row.ratio) for row in members) / len(members))
        print(f"{name:<14} {len(members):6} {wins:6} {either:12} {mean:11.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("timings", type=Path, help="the output of reel-bench ops --json")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--below", type=float, default=1, help="list ratios below this (default 1)")
    parser.add_argument("--cache", type=Path, help="keep the peers' times in this file for reuse")
    options = parser.parse_args()
    lines = [json.loads(text) for text in options.timings.read_text().splitlines()]
    if not lines:
        parser.error(f"{options.timings} has no timings")
    torch.set_num_threads(options.threads)
    threadpool_limits(options.threads)
    warnings.simplefilter("ignore")  # fits that are stopped early on purpose

    cached = options.cache is not None and options.cache.exists()
    peers = json.loads(options.cache.read_text()) if cached else {}
    try:
        for line in lines:
            if label(line) not in peers:
                peers[label(line)] = time_peers(line)
    finally:
        if options.cache:
            options.cache.write_text(json.dumps(peers))
    report([row for line in lines for row in comparisons(line, peers[label(line)])], options.below)
    faults = [fault for line in lines for fault in disagreements(line, peers[label(line)])]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
