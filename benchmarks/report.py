"""Print measurements beside their peers and targets."""

import math
import os
import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

_ROW = "{:<50} {:>10} {:>16} {:>4} {:>21} {:>7} {:>14}  {}"


@dataclass(frozen=True)
class Peer:
    """What a result is divided by, and the largest ratio that meets the target."""

    name: str
    samples: Sequence[float]
    ratio: float | None = None


@dataclass(frozen=True)
class Result:
    label: str
    samples: Sequence[float]
    unit: str
    target: float | None = None
    at_least: bool = False
    peer: Peer | None = None
    statistic: Callable[[Sequence[float]], float] = median


def percentile_95(samples: Sequence[float]) -> float:
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1]


def header(size: tuple[int, int]) -> str:
    machine = (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )
    setting = f"{size[0]}x{size[1]} pty, Python {platform.python_version()}, {machine}"
    titles = _ROW.format("", "median", "range", "n", "against", "ratio", "target", "")
    return f"{setting}\n\n{titles.rstrip()}"


def row(result: Result) -> str:
    value = result.statistic(result.samples)
    spread = f"{_number(min(result.samples))} to {_number(max(result.samples))}"
    against = ratio = verdict = ""
    met: dict[str, bool] = {}
    if peer := result.peer:
        theirs = median(peer.samples)
        against, ratio = f"{peer.name} {_number(theirs)} {result.unit}", f"{value / theirs:.2f}x"
        if peer.ratio is not None:
            met[f"{peer.ratio:g}x"] = value <= peer.ratio * theirs
    if (target := result.target) is not None:
        met[f"{target:g} {result.unit}"] = value >= target if result.at_least else value <= target
    if missed := [name for name in met if not met[name]]:
        verdict = "MISSED" if len(missed) == len(met) else f"MISSED {missed[0]}"
    elif met:
        verdict = "met"
    ours = f"{_number(value)} {result.unit}"
    cells = (result.label, ours, spread, len(result.samples), against, ratio, ", ".join(met), verdict)
    return _ROW.format(*cells).rstrip()


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
