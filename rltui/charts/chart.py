"""A chart of runs: which curves it has, and its title with their values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rltui.charts.plot import Mark, Plot, Trace
from rltui.charts.text import Line, cut_middle, fit, inert, joined, line_width, spread, width_of
from rltui.findings.model import Finding
from rltui.metrics.service import reading
from rltui.metrics.smoothing import auto_weight
from rltui.metrics.words import number
from rltui.runs.run import Run
from rltui.runs.series import Series


class Shown(NamedTuple):
    """A run on the charts."""

    run: Run
    letter: str
    colour: int
    alarms: tuple[Finding, ...] = ()


class Curve(NamedTuple):
    shown: Shown
    metric: str
    colour: int
    label: str  # tells it from the chart's other curves; empty if it is the only one

    @property
    def series(self) -> Series:
        return self.shown.run.series[self.metric]

    def has_ended(self, cursor: float) -> bool:
        """Its value there is the last it had, and is shown in brackets."""
        return cursor > (self.shown.run.last_step or 0)


class Chart(NamedTuple):
    key: str
    title: str
    curves: tuple[Curve, ...]

    def traces(self, smoothing: float | None) -> tuple[Trace, ...]:
        """With no smoothing given, each curve takes what suits it."""
        return tuple(
            Trace(
                curve.series,
                curve.colour,
                curve.label,
                auto_weight(curve.series) if smoothing is None else smoothing,
            )
            for curve in self.curves
        )

    @property
    def own_range(self) -> tuple[float, float] | None:
        """That of a metric which is not logged by the run's steps."""
        if not any(curve.series.steps[-1] > (curve.shown.run.last_step or 0) for curve in self.curves):
            return None
        return min(c.series.steps[0] for c in self.curves), max(c.series.steps[-1] for c in self.curves)

    def marks(self) -> tuple[Mark, ...]:
        onsets = [
            Mark(finding.start_step, finding.severity)
            for curve in self.curves
            for finding in curve.shown.alarms
            if finding.start_step is not None
            and (finding.metric is None or curve.metric in (finding.metric, *finding.related))
        ]
        runs = {curve.shown.run: None for curve in self.curves}
        return (*(mark for run in runs for mark in _marks_of(run)), *onsets)


def _marks_of(run: Run) -> list[Mark]:
    def gather() -> list[Mark]:
        saved = [Mark(checkpoint.step, "checkpoint") for checkpoint in run.checkpoints]
        return saved + [Mark(step, "resume") for step in run.history.resumes]

    return run.remember("marks", None, gather)


def letter_of(number: int) -> str:
    """A to Z, then AA, AB and so on."""
    return (letter_of(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def chart_of(metric: str, shown: Sequence[Shown]) -> Chart:
    curves = tuple(
        Curve(one, metric, one.colour, one.letter if len(shown) > 1 else "")
        for one in shown
        if metric in one.run.series
    )
    return Chart(metric, metric, curves)


def title_line(chart: Chart, cursor: float, width: int, ink: str) -> Line:
    """The name, and each curve's value at the cursor."""
    name = inert(chart.title)
    for digits in (4, 3, 2):
        values = joined([_value(curve, cursor, digits) for curve in chart.curves], ("  ", ""))
        if width_of(name) + 2 + line_width(values) <= width:
            break
    name = cut_middle(name, max(width // 3, width - 2 - line_width(values)))
    return fit([(name, ink), ("  ", ""), *values], width)


def _value(curve: Curve, cursor: float, digits: int) -> Line:
    point = reading(curve.series, cursor).point
    text = number(point.value if point else None, digits) if len(curve.series.finite) else "no finite values"
    ink = f"run{curve.colour}"
    if curve.has_ended(cursor):
        text = f"({text})"
    return [(f"{curve.label} ", f"{ink} bold"), (text, ink)] if curve.label else [(text, ink)]


def chart_lines(chart: Chart, plot: Plot, cursor: float, show_cursor: bool, title_ink: str) -> list[Line]:
    width = plot.spec.width
    if own_range := chart.own_range:
        chart, cursor, show_cursor = chart._replace(title=f"{chart.title} (own axis)"), own_range[1], False
    lines = [title_line(chart, cursor, width, title_ink)]
    if note_rows(plot.spec.log, plot.spec.clip, plot.spec.axes):
        lines.append(spread([], [(", ".join(plot.notes), "warn")], width))
    return lines + plot.with_cursor(cursor if show_cursor else None)


def note_rows(log: bool, clip: bool, axes: bool) -> int:
    """A chart that may hide points has a line to say so."""
    return int(axes and (log or clip))
