"""One row of the comparison, its verdict, and the Markdown for it."""

import math
import statistics
from dataclasses import asdict, dataclass, field
from typing import Any

from catalogue import PEER_TITLES, WORKLOADS
from runner import Result

COLUMNS = (
    "Workload",
    "Unit",
    "Reel, ms",
    "Peer, ms",
    "Peer",
    "Ratio",
    "Share of peak",
    "Planning, ms",
    "First call, ms, Reel / peer",
    "Peak MB, Reel / peer",
)


@dataclass
class Row:
    workload: str
    variant: str
    settings: list[str]
    reel: Result = field(default_factory=dict)
    peers: list[Result] = field(default_factory=list)
    failure: str = ""

    def fastest(self) -> Result:
        return min(self.peers, key=lambda peer: peer["seconds"])

    def doubt(self) -> str:
        """Why the row has no ratio, or nothing."""
        if self.failure:
            return self.failure
        ours, tolerance = self.reel["check"], WORKLOADS[self.workload].tolerance
        for peer in self.peers:
            if abs(ours - peer["check"]) > tolerance * abs(peer["check"]):
                return f"check differs: {ours:.10g}, but {peer['check']:.10g} from {peer['peer']}"
        return ""

    def ratio(self) -> float | None:
        return None if self.doubt() else self.fastest()["seconds"] / self.reel["seconds"]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"ratio": self.ratio(), "doubt": self.doubt()}


def geometric_mean(rows: list[Row]) -> float | None:
    ratios = [ratio for row in rows if (ratio := row.ratio())]
    return statistics.geometric_mean(ratios) if ratios else None


def rounded_down(ratio: float) -> str:
    return f"{math.floor(100 * ratio) / 100:.2f}"


def milliseconds(seconds: float) -> str:
    """To three digits, with no exponent."""
    value = float(f"{1000 * seconds:.3g}")
    return f"{value:,.{max(2 - math.floor(math.log10(value)), 0)}f}"


def share(reel: Result) -> str:
    if "share_of_peak" not in reel:
        return ""
    percent = 100 * reel["share_of_peak"]
    return f"{f'{percent:.0f}' if percent >= 1 else '<1'}% {reel['bound']}"


def line(cells: list[str]) -> str:
    return "| " + " | ".join(cells + [""] * (len(COLUMNS) - len(cells))) + " |"


def heading() -> str:
    return line(list(COLUMNS)) + "\n" + line(["---"] * len(COLUMNS))


def markdown(row: Row, with_unit: bool) -> str:
    name = " ".join([f"`{row.workload}`"] + ["large"] * (row.variant == "large") + row.settings)
    unit = WORKLOADS[row.workload].unit if with_unit else ""
    if row.failure:
        return line([name, unit, "", "", "", f"**{row.failure}**"])
    reel, peer, ratio = row.reel, row.fastest(), row.ratio()
    return line([
        name,
        unit,
        milliseconds(reel["seconds"]),
        milliseconds(peer["seconds"]),
        PEER_TITLES[peer["peer"]],
        rounded_down(ratio) if ratio else f"**{row.doubt()}**",
        share(reel),
        milliseconds(reel["planning_seconds"]) if "planning_seconds" in reel else "",
        f"{milliseconds(reel['first_seconds'])} / {milliseconds(peer['first_seconds'])}",
        f"{reel['peak_rss_mb']:,.0f} / {peer['peak_rss_mb']:,.0f}",
    ])


def summary(rows: list[Row]) -> str:
    mean = geometric_mean(rows)
    if mean is None:
        return "No row has a ratio."
    count = sum(not row.doubt() for row in rows)
    return f"Geometric mean of the ratios, over {count} of {len(rows)} rows: {rounded_down(mean)}."
