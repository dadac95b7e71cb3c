"""Looks among all metrics for one that jumped just before a run's first alarm."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from rltui.findings.analysis import RunAnalysis
from rltui.findings.finding import Finding
from rltui.findings.metric_changes import MetricChange, changes_around
from rltui.metrics.name_guess import words_of

# It must be this strong against the metric's own noise, this large, and at most this many logged steps early.
MIN_STRENGTH, MIN_FACTOR, MAX_LEAD = 8.0, 2.0, 15
_CONSEQUENCES = ("eval-score", "eval-loss", "policy-loss", "step-time", "throughput", "memory", "max-length")
_SIDE_FIGURE = re.compile(
    r"min|max|std|var|val|eval|test|time|timing|perf|system|best|loss|acc|accuracy|reward"
)


def first_move(analysis: RunAnalysis, alarms: Sequence[Finding]) -> MetricChange | None:
    """The alarms must start with the cause."""
    cause, steps = alarms[0], analysis.run.history.steps
    index = int(steps.searchsorted(cause.start))
    if index < 10 or cause.kind in ("plateau", "eval-gap", "format-reward", "zero-advantage", "crashed"):
        return None
    earliest = float(steps[max(5, index - MAX_LEAD)])
    if jump := _lr_jump(analysis, earliest, cause.start):
        return jump
    roles = analysis.roles.by_metric
    told = {roles.get(alarm.metric or "", alarm.metric) for alarm in alarms}
    candidates = [
        name
        for name in analysis.run.history.series
        if roles.get(name, name) not in (*told, *_CONSEQUENCES)
        and not any(map(_SIDE_FIGURE.fullmatch, words_of(name)))
    ]
    moves = [
        change
        for change in changes_around(analysis.run, cause.start, candidates)
        if earliest <= change.start_step < cause.start and _is_abnormal(analysis, change)
    ]
    return min(moves, key=lambda change: change.start_step, default=None)


def _is_abnormal(analysis: RunAnalysis, change: MetricChange) -> bool:
    sizes = sorted((abs(change.before), abs(change.after)))
    is_gradient = analysis.roles.by_metric.get(change.metric) == "grad-norm"
    direction = -1 if is_gradient else analysis.roles.direction(change.metric)
    is_better = direction * (change.after - change.before) > 0
    is_large = change.strength >= MIN_STRENGTH and not sizes[1] < MIN_FACTOR * sizes[0]
    return is_large and not is_better


def _lr_jump(analysis: RunAnalysis, low: float, high: float) -> MetricChange | None:
    """A schedule that restarts, or a resume with another lr."""
    if (metric := analysis.metric("lr")) is None:
        return None
    points = analysis.run.series[metric].per_step.between(low, high)
    before, after = points.values[:-1], points.values[1:]
    jumps = np.flatnonzero((before > 0) & (after / 3 >= before))
    if not len(jumps):
        return None
    at = int(jumps[0])
    return MetricChange(metric, float(before[at]), float(after[at]), float(points.steps[at + 1]), math.inf)
