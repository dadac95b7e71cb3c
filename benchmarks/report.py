"""Print measurements beside their targets."""

import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

_ROW = "{:<46} {:>10} {:>18} {:>4} {:>9}  {}"


@dataclass(frozen=True)
class Result:
    label: str
    samples: Sequence[float]
    unit: str
    target: float | None = None
    at_least: bool = False


def header(size: tuple[int, int]) -> str:
    machine = (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    )
    setting = f"{size[0]}x{size[1]} pty, Python {platform.python_version()}, {machine}"
    return f"{setting}\n\n" + _ROW.format("", "median", "range", "n", "target", "").rstrip()


def row(result: Result) -> str:
    middle = median(result.samples)
    spread = f"{_number(min(result.samples))} to {_number(max(result.samples))}"
    target = verdict = ""
    if result.target is not None:
        target = f"{result.target:g} {result.unit}"
        verdict = (
            "met" if (middle >= result.target if result.at_least else middle <= result.target) else "MISSED"
        )
    value = f"{_number(middle)} {result.unit}"
    return _ROW.format(result.label, value, spread, len(result.samples), target, verdict).rstrip()


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
