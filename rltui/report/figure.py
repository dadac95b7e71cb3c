"""Lays a chart out for SVG: its paths, ticks and marks, in the picture's own units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rltui.charts.chart import Chart, Curve
from rltui.charts.scale import AUTOMATIC, without_outliers
from rltui.charts.ticks import log_values, round_values, value_labels
from rltui.display.findings import span_text
from rltui.findings.finding import Finding
from rltui.metrics.axes import along, x_at_step
from rltui.metrics.smoothing import smoothed
from rltui.model.series import Floats, Series
from rltui.report.request import ChartOptions, ChartRequest
from rltui.report.thinning import extreme_places, path_of
from rltui.text.numbers import counted

WIDTH, HEIGHT = 1000, 560
LEFT, RIGHT, TOP, BOTTOM = 100, 965, 100, 480
COLOURS = 10
GREY = -1  # the colour of the runs beyond those
MAX_MARKS = 12
_LETTER_WIDTH = 13
# A chart whose largest value is this many times its median would be flat on a linear axis.
_LOG_RATIO = 200


class Scale(NamedTuple):
    low: float
    high: float
    log: bool
    start: int
    end: int

    def place(self, values: Floats) -> Floats:
        """Values beyond the limits lie on them."""
        values, ends = values.clip(self.low, self.high), np.array([self.low, self.high])
        # Halved, so that the distance between two huge values is finite.
        values, ends = (np.log10(values), np.log10(ends)) if self.log else (values / 2, ends / 2)
        shares = (values - ends[0]) / (ends[1] - ends[0]) if ends[1] > ends[0] else values * 0 + 0.5
        places: Floats = self.start + shares * (self.end - self.start)
        return places

    def at(self, value: float) -> int:
        return round(float(self.place(np.array([value]))[0]))

    @property
    def ticks(self) -> list[tuple[int, str]]:
        if self.high <= self.low:
            values = [self.low]
        elif self.log:
            values = log_values(float(np.log10(self.low)), float(np.log10(self.high)), 6) or [self.high]
        else:
            values = round_values(self.low, self.high, 7)
        return list(zip(map(self.at, values), value_labels(values)))


class Trace(NamedTuple):
    name: str
    colour: int
    line: str
    raw: str  # empty unless the line is smoothed
    band: str  # empty unless it is a group's


class AlarmSpan(NamedTuple):
    start: int
    end: int
    severity: str
    colour: int
    description: str
    label: str  # empty where there is no room
    label_at: int


class Figure(NamedTuple):
    title: str
    note: str
    x_name: str
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]
    traces: list[Trace]
    marks: list[AlarmSpan]
    is_joint: bool

    @property
    def legend(self) -> list[tuple[str, int]]:
        return legend_of([(trace.name, trace.colour) for trace in self.traces])


def legend_of(named: Sequence[tuple[str, int]]) -> list[tuple[str, int]]:
    coloured = [entry for entry in named if entry[1] != GREY]
    others = len(named) - len(coloured)
    return coloured + [(counted(others, "other"), GREY)] * bool(others)


class _Points(NamedTuple):
    line: Series
    raw: Series | None
    band: list[Series]


def figure_of(chart: Chart, asked: ChartRequest, options: ChartOptions, x_name: str, columns: int) -> Figure:
    points = [_points(curve, options) for curve in chart.curves]
    drawn = any(own.line for own in points)
    # With the points that are not finite, so that the axis reaches a finding about them.
    reach = [along(c.series.between(*options.steps or (None, None)), c.shown.axis) for c in chart.curves]
    x = _scale([series.steps for series in reach], options.log_x, LEFT, RIGHT)
    if not x.log and 0 < x.low < x.high / 50:
        x = x._replace(low=0.0)
    y, y_note = _y_scale(points, asked, options.clip)
    traces = [_trace(chart, curve, own, x, y, columns) for curve, own in zip(chart.curves, points)]
    marks = _marks(chart, x)
    notes = [
        "no finite values" * (not drawn),
        "smoothed" * any(own.raw for own in points),
        "mean ± std" * any(own.band for own in points),
        "log y" * y.log,
        y_note,
        f"{MAX_MARKS} of {len(marks)} findings marked" * (len(marks) > MAX_MARKS),
    ]
    return Figure(
        chart.title,
        " · ".join(filter(None, notes)),
        x_name + " (log)" * x.log,
        x.ticks,
        y.ticks if drawn else [],
        traces,
        marks[:MAX_MARKS],
        chart.is_joint,
    )


def _points(curve: Curve, options: ChartOptions) -> _Points:
    def visible(series: Series) -> Series:
        return along(series.between(*options.steps or (None, None)), curve.shown.axis)

    weight = curve.weight(options.smoothing)
    line, raw = smoothed(curve.series, weight), curve.series.finite
    edges = [smoothed(edge, weight) for edge in getattr(curve.series, "band", ())]
    return _Points(visible(line), None if line is raw else visible(raw), [visible(edge) for edge in edges])


def _scale(parts: Sequence[Floats], log: bool, start: int, end: int) -> Scale:
    positive = [part[part > 0] for part in parts] if log else []
    log = any(map(len, positive))
    parts = [part for part in (positive if log else parts) if len(part)] or [np.zeros(1)]
    return Scale(float(min(p.min() for p in parts)), float(max(p.max() for p in parts)), log, start, end)


def _y_scale(points: Sequence[_Points], asked: ChartRequest, clip: bool) -> tuple[Scale, str]:
    lines = [series.values for own in points for series in (own.line, own.raw) if series]
    log = _needs_log(lines) if asked.log_y is None else asked.log_y
    # A band's lower edge may come arbitrarily near 0, or cross it.
    parts = lines + [edge.values for own in points for edge in own.band[int(log) :]]
    scale = _scale(parts, log, BOTTOM, TOP)
    limits, note = without_outliers(parts) if clip else (None, "")
    for low, high in (limits or AUTOMATIC, asked.y_range):
        if low is not None and (low > 0 or not scale.log):
            scale = scale._replace(low=low)
        if high is not None and high > scale.low:
            scale = scale._replace(high=high)
    return scale, "fixed y range" if asked.y_range != AUTOMATIC else note if limits else ""


def _needs_log(parts: Sequence[Floats]) -> bool:
    if not parts or min(part.min() for part in parts) < 0:
        return False
    sample = np.sort(np.concatenate([part[:: 1 + len(part) // 500] for part in parts]))
    largest = max(part.max() for part in parts)
    return bool(sample[len(sample) // 10] > 0 and largest / _LOG_RATIO > sample[len(sample) // 2])


def _trace(chart: Chart, curve: Curve, points: _Points, x: Scale, y: Scale, columns: int) -> Trace:
    gaps = x.place(along(curve.series, curve.shown.axis).nonfinite_steps)

    def thinned(series: Series) -> tuple[Floats, Floats]:
        across = x.place(series.steps)
        kept = extreme_places(across, series.values, columns)
        return across[kept], y.place(series.values[kept])

    def line(series: Series) -> str:
        across, up = thinned(series)
        has_gap = gaps.searchsorted(across[:-1], "right") < gaps.searchsorted(across[1:])
        return path_of(across, up, np.flatnonzero(has_gap) + 1)

    band = ""
    if points.band and all(points.band):
        (low_x, low_y), (high_x, high_y) = map(thinned, points.band)
        band = path_of(np.concatenate([low_x, high_x[::-1]]), np.concatenate([low_y, high_y[::-1]])) + "z"
    name = curve.shown.run.name
    if chart.is_joint:
        name = curve.metric + f" · {name}" * any(other.shown is not curve.shown for other in chart.curves)
    return Trace(name, curve.colour, line(points.line), line(points.raw) if points.raw else "", band)


def _marks(chart: Chart, x: Scale) -> list[AlarmSpan]:
    """The most severe first. Among several curves, findings about related metrics would mislead."""
    is_alone = len(chart.curves) == 1 and not chart.curves[0].shown.run.members
    found: dict[tuple[str, Finding], Curve] = {
        (curve.shown.run.name, alarm): curve
        for curve in chart.curves
        for alarm in curve.shown.alarms
        if alarm.start_step is not None
        and (alarm.metric in (None, curve.metric) or (is_alone and curve.metric in alarm.related))
    }
    marks: list[AlarmSpan] = []
    for (name, alarm), curve in sorted(found.items(), key=lambda item: -item[0][1].rank):
        start, end = (x_at_step(curve.shown.axis, s) for s in (alarm.start, alarm.end_step or alarm.start))
        if end >= x.low and (start <= x.high or alarm.metric is None):
            description = f"{name[:60]}: {alarm.kind} {span_text(alarm)}"
            label = _label(alarm.kind, x.at(start), marks)
            marks.append(AlarmSpan(x.at(start), x.at(end), alarm.severity, curve.colour, description, *label))
    return marks


def _label(text: str, at: int, earlier: Sequence[AlarmSpan]) -> tuple[str, int]:
    """The text if it overlaps no other label, and its middle."""
    reach = _LETTER_WIDTH * len(text) // 2
    at = max(reach, min(WIDTH - reach - 10, at))
    labelled = (mark for mark in earlier if mark.label)
    fits = all(abs(mark.label_at - at) > reach + _LETTER_WIDTH * len(mark.label) // 2 for mark in labelled)
    return text * fits, at
