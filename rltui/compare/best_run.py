"""Finds the best run: by a held-out metric where the runs share one, else by the headline."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from rltui.compare.columns import RunColumn
from rltui.compare.ranking import scores_of
from rltui.metrics.headline import headline_metric, windowed
from rltui.metrics.roles import roles_of
from rltui.model.metric_names import canonical_name
from rltui.model.run import Run


class BestRun(NamedTuple):
    run_id: str  # not the run, which a cached result would keep in memory
    metric: str  # what it went by
    direction: int
    compared: int  # how many runs have that metric
    column: RunColumn | None = None  # shows the metric, where it is not the headline


def best_run(runs: Sequence[Run]) -> BestRun | None:
    """None unless at least two runs can be compared."""
    return _by_held_out(runs, "eval-score") or _by_held_out(runs, "eval-loss") or _by_headline(runs)


def _by_headline(runs: Sequence[Run]) -> BestRun | None:
    ranked = [(scores.best, scores.role, run) for run in runs if (scores := scores_of(run)).best is not None]
    if len(ranked) < 2 or len({role for _, role, _ in ranked}) > 1:
        return None
    _, _, best = max(ranked, key=itemgetter(0))
    metric = headline_metric(best) or ""
    return BestRun(best.id, metric, roles_of(best).direction(metric) or 1, len(ranked))


def _by_held_out(runs: Sequence[Run], role: str) -> BestRun | None:
    """By the metric of this role that most runs log, if at least half of them do and it tells them apart."""
    metrics = _most_shared(runs, role)
    scores = {
        run: summary.best * summary.direction
        for run, metric in metrics.items()
        if (summary := windowed(run, metric)).best is not None
    }
    if len(set(scores.values())) < 2:
        return None
    if 2 * len(scores) < sum(run in scores or scores_of(run).best is not None for run in runs):
        return None
    # Each kind of training has its own loss, under the same name.
    if role == "eval-loss" and len({roles_of(run).kind for run in scores}) > 1:
        return None
    best = max(scores, key=lambda run: (scores[run], scores_of(run).best or 0.0))
    is_headline = all(headline_metric(run) == metrics[run] for run in scores)
    metric = metrics[best]
    column = None if is_headline else RunColumn("best", metric)
    return BestRun(best.id, metric, roles_of(best).direction(metric), len(scores), column)


def _most_shared(runs: Sequence[Run], role: str) -> dict[Run, str]:
    """Each run's own spelling of that metric. Of equally common ones, the best match for the role."""
    spellings: dict[str, dict[Run, str]] = defaultdict(dict)
    for run in runs:
        for metric in roles_of(run).by_role.get(role, ()):
            spellings[canonical_name(metric)].setdefault(run, metric)
    return max(spellings.values(), key=len, default={})
