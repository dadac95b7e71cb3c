"""Orders runs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from rltui.compare.columns import CursorWindow, RunColumn, direction_of, value_of
from rltui.metrics.headline import headline
from rltui.metrics.roles import roles_of
from rltui.model.run import Run
from rltui.text.name_patterns import natural_key

SORT_KEYS = ("best", "last", "name", "verdict", "state", "step", "updated")
STATES = ("live", "failed", "idle", "finished")


class Verdicts(NamedTuple):
    """Where verdicts come from: a command checks each run when asked, and the app in the background."""

    names: Sequence[str]  # the worst first
    of: Callable[[Run], str | None]  # None until the run has been checked


class Scores(NamedTuple):
    """A run's headline, signed so that higher is better. A stand-in has neither a role nor scores."""

    role: str = ""  # only runs that share it can be ranked against each other
    last: float | None = None
    best: float | None = None


def scores_of(run: Run) -> Scores:
    return run.memoize("scores", None, lambda: _scores(run))


def _scores(run: Run) -> Scores:
    summary = headline(run)
    if summary is None or summary.stand_in:
        return Scores()
    role, sign = roles_of(run).by_metric[summary.metric], summary.direction or 1
    last, best = (None if value is None else value * sign for value in (summary.last, summary.best))
    return Scores(summary.metric if role == "reward-part" else role, last, best)


def sort_runs(
    runs: Sequence[Run], key: str | RunColumn, reverse: bool, now: float, at: CursorWindow, verdicts: Verdicts
) -> list[Run]:
    """Best, newest, furthest or worst verdict first, unless reversed. Runs without the value come last."""
    by_name = sorted(runs, key=lambda run: natural_key(run.name), reverse=reverse and key == "name")
    if key == "name":
        return by_name
    if isinstance(key, RunColumn):
        return _sort_by_column(by_name, key, reverse, at)
    if key in ("best", "last"):
        return _sort_by_score(by_name, key, reverse)
    values: dict[str, Callable[[Run], float | None]] = {
        "verdict": lambda run: -verdicts.names.index(name) if (name := verdicts.of(run)) else None,
        "state": lambda run: -STATES.index(run.state(now)),
        "step": lambda run: run.last_step,
        "updated": lambda run: run.updated,
    }
    valued = [(values[key](run), run) for run in by_name]
    known = sorted((pair for pair in valued if pair[0] is not None), key=itemgetter(0), reverse=not reverse)
    return [run for _, run in known] + [run for value, run in valued if value is None]


def _sort_by_score(runs: list[Run], which: str, reverse: bool) -> list[Run]:
    """The runs of each role together, the most common role first."""
    by_role: dict[str, list[tuple[float, Run]]] = defaultdict(list)
    all_scores, unscored = list(map(scores_of, runs)), []
    for run, scores in zip(runs, all_scores):
        if (score := getattr(scores, which)) is None:
            unscored.append(run)
        else:
            by_role[scores.role].append((score, run))
    sizes = Counter([scores.role for scores in all_scores])
    roles = sorted(by_role, key=lambda role: (-sizes[role], role))
    ranked = (sorted(by_role[role], key=itemgetter(0), reverse=not reverse) for role in roles)
    return [run for pairs in ranked for _, run in pairs] + unscored


def _sort_by_column(runs: list[Run], column: RunColumn, reverse: bool, at: CursorWindow) -> list[Run]:
    """Numbers first (the best first, or ascending for a setting), then text, then runs with neither."""
    valued = [(value_of(run, column, at), run) for run in runs]
    numbers = [pair for pair in valued if isinstance(pair[0], int | float) and pair[0] == pair[0]]
    texts = [pair for pair in valued if not isinstance(pair[0], int | float | None)]
    numbers.sort(key=lambda pair: pair[0], reverse=(direction_of(runs, column) > 0) != reverse)
    texts.sort(key=lambda pair: natural_key(str(pair[0])), reverse=reverse)
    return list(dict.fromkeys([*(run for _, run in numbers + texts), *runs]))
