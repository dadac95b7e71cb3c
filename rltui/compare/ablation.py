"""The ablation table: each group's mean and deviation across its runs, at a step that all have reached."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rltui.compare.group_keys import Group, split_runs, value_identity
from rltui.compare.welch import SampleMean, p_value
from rltui.metrics.equivalents import equivalent_metric, shared_role
from rltui.metrics.headline import headline, headline_window
from rltui.metrics.roles import roles_of
from rltui.metrics.vocabulary import ROLES
from rltui.model.run import Run
from rltui.model.series import Series

SIGNIFICANCE = 0.05


class Measure(NamedTuple):
    metric: str
    role: str | None  # matches other trainers' names for the metric

    def name_in(self, run: Run) -> str | None:
        return equivalent_metric(run, self.metric, self.role)


class RunLevel(NamedTuple):
    run: Run
    value: float  # the mean of the headline window that ends at the table's step
    points: int  # in that window
    span: float  # the steps from its first point to the table's step
    last_step: float  # of the metric


class AblationRow(NamedTuple):
    group: Group
    metric: str | None
    direction: int
    levels: tuple[RunLevel, ...]  # of the runs that count
    estimate: SampleMean
    is_comparable: bool  # it has the table's metric, not one of its own
    is_baseline: bool = False
    difference: float | None = None  # from its baseline's mean
    p_value: float | None = None  # None if either side has one run

    @property
    def is_within_noise(self) -> bool | None:
        return None if self.p_value is None else self.p_value >= SIGNIFICANCE

    @property
    def score(self) -> float | None:
        """The mean, signed so that higher is better."""
        mean = self.estimate.mean
        return mean * (self.direction or 1) if mean is not None and self.is_comparable else None


class AblationTable(NamedTuple):
    keys: tuple[str, ...]
    metric: str | None
    step: float | None
    rows: tuple[AblationRow, ...]

    @property
    def best(self) -> AblationRow | None:
        """None unless two groups can be ranked. Groups with different baselines are not rivals."""
        if sum(row.is_baseline for row in self.rows) > 1:
            return None
        ranked = [row for row in self.rows if row.score is not None and row.direction]
        return max(ranked, key=lambda row: row.score or 0.0) if len(ranked) > 1 else None


def ablation_table(
    runs: Sequence[Run],
    keys: Sequence[str],
    baseline: Mapping[str, Any] | None = None,
    metric: str | None = None,
) -> AblationTable:
    """Groups the runs by `keys`, and compares them on `metric`: a name or a role, by default the headline.

    `baseline` has a value for some or all of the keys. Each group is compared with the one that has those
    values and its own for the other keys, so each environment can have its own baseline.
    """
    groups = split_runs(runs, keys)
    common = _named_measure(metric, runs) if metric else _usual_headline(runs)
    measures = [
        common if metric or (common and any(map(common.name_in, group.runs))) else _usual_headline(group.runs)
        for group in groups
    ]
    curves = [_curves(group, measure) for group, measure in zip(groups, measures)]
    step = min((float(series.steps[-1]) for own in curves for series in own.values()), default=None)
    levels = [_levels(own, step) for own in curves]
    rows = [
        AblationRow(group, *_metric_of(group, measure), own, estimate, measure == common)
        for group, measure, own, estimate in zip(groups, measures, levels, _estimates(levels))
    ]
    rows = _with_differences(rows, keys, baseline) if baseline else rows
    return AblationTable(tuple(keys), common and common.metric, step, tuple(rows))


def best_first(rows: Sequence[AblationRow], reverse: bool = False) -> list[AblationRow]:
    """Groups that cannot be ranked come last either way."""
    return sorted(rows, key=lambda row: (row.score is None, (row.score or 0.0) * (1 if reverse else -1)))


def _named_measure(name: str, runs: Sequence[Run]) -> Measure:
    if owner := next((run for run in runs if name in run.series), None):
        # One run's only test score need not be the same test as another's.
        role = shared_role(owner, name)
        return Measure(name, None if role in ("eval-score", "eval-loss") else role)
    role = name.lower().replace("_", "-")
    typed = Measure(name, role if role in ROLES else None)
    return typed._replace(metric=next(filter(None, map(typed.name_in, runs)), name))


def _usual_headline(runs: Sequence[Run]) -> Measure | None:
    """The headline that most runs have. A stand-in counts only if there is nothing else."""
    summaries = [summary for summary in map(headline, runs) if summary]
    names = Counter(s.metric for s in summaries if not s.stand_in) or Counter(s.metric for s in summaries)
    return _named_measure(max(sorted(names), key=names.__getitem__), runs) if names else None


def _metric_of(group: Group, measure: Measure | None) -> tuple[str | None, int]:
    """The group's own name for it, and its direction."""
    for run in group.runs:
        if measure and (name := measure.name_in(run)):
            return name, roles_of(run).direction(name)
    return None, 0


def _curves(group: Group, measure: Measure | None) -> dict[Run, Series]:
    """An earlier attempt is not another seed."""
    named = ((run, measure and measure.name_in(run)) for run in group.runs if not run.is_attempt)
    return {run: series for run, name in named if name and len(series := run.series[name].per_step)}


def _levels(curves: Mapping[Run, Series], step: float | None) -> tuple[RunLevel, ...]:
    levels = []
    for run, series in curves.items():
        if step is not None and (end := series.span(None, step).stop):
            points = headline_window(end)
            value = float((series.values[end - points : end] / points).sum())
            span = step - float(series.steps[end - points])
            levels.append(RunLevel(run, value, points, span, float(series.steps[-1])))
    return tuple(levels)


def _estimates(levels: Sequence[Sequence[RunLevel]]) -> list[SampleMean]:
    import pandas as pd

    groups = [place for place, own in enumerate(levels) for _ in own]
    values = pd.Series([level.value for own in levels for level in own], index=groups, dtype=float)
    by_group = values.groupby(level=0)
    means, deviations = by_group.mean().to_dict(), by_group.std().to_dict()
    return [
        SampleMean(len(own), means.get(place), None if math.isnan(std) else std)
        for place, own in enumerate(levels)
        for std in [deviations.get(place, math.nan)]
    ]


def _with_differences(
    rows: Sequence[AblationRow], keys: Sequence[str], baseline: Mapping[str, Any]
) -> list[AblationRow]:
    by_values = {tuple(map(value_identity, row.group.values)): row for row in rows}

    def compared(row: AblationRow) -> AblationRow:
        wanted = (baseline.get(key, own) for key, own in zip(keys, row.group.values))
        base = by_values.get(tuple(map(value_identity, wanted)))
        if base is None or base is row:
            return row._replace(is_baseline=base is row)
        mean, base_mean = row.estimate.mean, base.estimate.mean
        is_same_metric = row.metric == base.metric or (row.is_comparable and base.is_comparable)
        if mean is None or base_mean is None or not is_same_metric:
            return row
        return row._replace(difference=mean - base_mean, p_value=p_value(row.estimate, base.estimate))

    return list(map(compared, rows))
