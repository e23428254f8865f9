"""Times Reel beside the fastest other engines, and prints a Markdown table."""

import argparse
import json
import sys
from pathlib import Path

import table
from catalogue import VARIANTS, WORKLOADS
from environments import set_up
from runner import RunFailed, Runner, usable_cores
from table import Row

BENCH = Path(__file__).resolve().parents[2] / "build/bin/reel-bench"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./run compare",
        description=__doc__,
        epilog="Example: ./run compare pinn width=33 --all-peers. See benchmarks/peers/README.md.",
    )
    add = parser.add_argument
    add("words", nargs="*", metavar="WORKLOAD | key=value",
        help=f"any of {', '.join(WORKLOADS)} (default: all); variant=default or variant=large "
        "(default: both); sizes, as reel-bench takes them")
    peers = parser.add_mutually_exclusive_group()
    peers.add_argument("--all-peers", action="store_true", help="not only the known fastest")
    peers.add_argument("--peer", action="append", metavar="NAME", help="this peer; may be repeated")
    add("--threads", type=int, default=min(2, len(usable_cores())), metavar="N",
        help="cores for each side (default: %(default)s)")
    add("--json", action="store_true", help="print every figure as JSON, and the table on stderr")
    add("--quick", action="store_true", help="time one call only: to check the answers")
    add("--bench", type=Path, default=BENCH, metavar="FILE", help="another build of reel-bench")
    return parser


def choose_rows(words: list[str]) -> list[Row]:
    names = [word for word in words if "=" not in word]
    variants = [word.removeprefix("variant=") for word in words if word.startswith("variant=")]
    sizes = [word for word in words if "=" in word and not word.startswith("variant=")]
    for kind, given, known in (("workload", names, WORKLOADS), ("variant", variants, VARIANTS)):
        if unknown := [word for word in given if word not in known]:
            raise ValueError(f"there is no {kind} \"{unknown[0]}\", only {', '.join(known)}")
    if sizes and not names:
        raise ValueError(f"name the workload that {sizes[0]} is for")
    return [
        Row(name, variant, sizes)
        for name in names or WORKLOADS
        for variant in variants or (["default"] if sizes else VARIANTS)
    ]


def choose_peers(row: Row, arguments: argparse.Namespace) -> list[str]:
    workload = WORKLOADS[row.workload]
    known = workload.all_peers()
    if not arguments.peer:
        return known if arguments.all_peers else workload.fastest_peers(row.variant)
    if not set(arguments.peer) <= set(known):
        raise ValueError(f"the peers of {row.workload} are {', '.join(known)}")
    return arguments.peer


def measure(row: Row, peers: list[str], runner: Runner) -> None:
    """Reel runs first, and its result spells out every size for the peers."""
    running = "Reel"
    try:
        row.reel = runner.reel(row.workload, [f"variant={row.variant}", *row.settings])
        for running in peers:
            row.peers.append(runner.peer(running, row.workload, row.reel["params"]))
    except RunFailed as error:
        print(str(error).rstrip(), file=sys.stderr)
        row.failure = f"{running} failed"


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_intermixed_args()
    if not 1 <= arguments.threads <= len(usable_cores()):
        parser.error(f"--threads must be from 1 to {len(usable_cores())}")
    if not arguments.bench.is_file():
        parser.error(f"there is no file {arguments.bench}")
    try:
        rows = choose_rows(arguments.words)
        peers = [choose_peers(row, arguments) for row in rows]
    except ValueError as error:
        parser.error(str(error))
    set_up({peer for of_row in peers for peer in of_row})

    runner = Runner(arguments.bench.absolute(), arguments.threads, arguments.quick)
    stream = sys.stderr if arguments.json else sys.stdout
    print(table.heading(), file=stream, flush=True)
    for number, row in enumerate(rows):
        measure(row, peers[number], runner)
        is_first = number == 0 or rows[number - 1].workload != row.workload
        print(table.markdown(row, with_unit=is_first), file=stream, flush=True)
    print(f"\n{table.summary(rows)} Cores for each side: {runner.threads}.", file=stream)
    if runner.quick:
        print("With --quick each time is of one call, so it is rough.", file=stream)
    if arguments.json:
        print(json.dumps({
            "threads": runner.threads,
            "quick": runner.quick,
            "geometric_mean": table.geometric_mean(rows),
            "rows": [row.as_json() for row in rows],
        }))
    return 1 if any(row.doubt() for row in rows) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
