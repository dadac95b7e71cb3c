"""Compares the values of two histories, to tell whether they record the same run."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import islice

import numpy as np
import numpy.typing as npt

from rltui.model.history import ROW_NUMBERS, History
from rltui.model.metric_names import canonical_name
from rltui.model.series import Floats, LazySeries, Series

COMPARED_METRICS = 9
COMPARED_POINTS = 200
AVERAGED_POINTS = 10
# Schedules and counters are the same in every run of a sweep, so they prove nothing.
SCHEDULE = re.compile(r"epoch|learning_rate|_lr$|step$|time|progress|percent|total_|num_|iteration|^_")
# A console prints three or four digits; events hold float32.
CONSOLE_TOLERANCE, EXACT_TOLERANCE = 6e-3, 1e-5
PRINTED_SLACK = 0.006  # or only two decimals


def shared_metrics(one: History, other: History) -> list[tuple[str, str]]:
    """The metrics that both have and that could tell two runs apart, each as its name in either."""
    theirs = {canonical_name(name): name for name in other.series}
    pairs = [(name, theirs[key]) for name in one.series if (key := canonical_name(name)) in theirs]
    distinctive = [pair for pair in pairs if not SCHEDULE.search(canonical_name(pair[0]))]
    varying = (pair for pair in distinctive if one.series[pair[0]].varies or other.series[pair[1]].varies)
    return list(islice(varying, COMPARED_METRICS)) or distinctive[:COMPARED_METRICS]


def agreement(one: History, other: History, tolerance: float) -> float:
    """How well they agree at shared steps, up to 1; 0 if they are different runs, or share no point."""
    compared = [_compare(one.series[a], other.series[b], tolerance) for a, b in shared_metrics(one, other)]
    if not any(len(steps) for steps, _ in compared):
        return 0.0
    places = np.unique(np.concatenate([steps for steps, _ in compared]), return_inverse=True)[1]
    shares = np.bincount(places, np.concatenate([same for _, same in compared])) / np.bincount(places)
    agrees = shares > 2 / 3
    # An attempt that a resume replaced agrees only up to the checkpoint.
    leading = len(agrees) if agrees.all() else int(agrees.argmin())
    is_same = agrees.mean() >= 0.9 or (leading >= 2 and 2 * leading >= len(agrees))
    return float(shares.mean()) if is_same else 0.0


def is_running_mean(printed: History, logged: History) -> bool:
    """Whether the printed values lie among the last few that were logged, without being the last."""
    is_among, is_last = [], []
    for mine, theirs in shared_metrics(printed, logged):
        means, raw = _head(printed.series[mine]), logged.series[theirs]
        ends = np.searchsorted(raw.steps, means.steps[:COMPARED_POINTS], side="right")
        recent = raw.values[(ends[ends > 0, None] - np.arange(1, AVERAGED_POINTS + 1)).clip(0)] / 2
        values = means.values[:COMPARED_POINTS][ends > 0] / 2
        slack = 1e-4 + CONSOLE_TOLERANCE * np.abs(values)
        is_among += ((recent.min(axis=1) - slack <= values) & (values <= recent.max(axis=1) + slack)).tolist()
        is_last += (np.abs(recent[:, 0] - values) <= slack).tolist()
    return len(is_among) >= AVERAGED_POINTS and bool(np.mean(is_among) >= 0.98 and np.mean(is_last) < 0.9)


def _compare(one: Series, other: Series, tolerance: float) -> tuple[Floats, npt.NDArray[np.bool_]]:
    start = max(one.steps[0], other.steps[0])
    one, other = (_head(series.between(start, None)) for series in (one, other))
    steps, mine, theirs = np.intersect1d(one.steps, other.steps, assume_unique=True, return_indices=True)
    return steps, are_close(one.values[mine], other.values[theirs], tolerance)


def _head(series: Series) -> Series:
    count = 50 * COMPARED_POINTS  # the other may have logged far less often
    return Series(series.steps[:count], series.values[:count]).per_step


def are_close(one: Floats, other: Floats, tolerance: float) -> npt.NDArray[np.bool_]:
    slack = max(_rounding(one[:COMPARED_POINTS]), _rounding(other[:COMPARED_POINTS]))
    close: npt.NDArray[np.bool_] = np.abs(one / 2 - other / 2) <= (slack + tolerance * np.abs(one)) / 2
    return close


def _rounding(values: Floats) -> float:
    """Half of the last decimal place, if a writer rounded these values to a few."""
    small = values[np.abs(values) < 1e6]
    if (np.abs(small.round(8) - small) > 1e-15 * np.abs(small)).any():
        return 0.0
    # One or two decimals may be exact, as a reward of 0.25 is, unless the values are far larger than that.
    size = np.median(np.abs(small)) if len(small) and (small % 1).any() else 0
    tried = (places for places in (1, 2, 3, 4, 6, 8) if places > 2 or size >= 20 * 10.0**-places)
    return next((0.51 * 10.0**-places for places in tried if (small.round(places) == small).all()), 0.0)


def on_steps_of(lead: History, counted: History) -> History | None:
    """Give `counted`, which has only row numbers, the steps at which `lead` logged the same values."""
    pairs = [(lead.series[a].per_step, counted.series[b].per_step) for a, b in shared_metrics(lead, counted)]
    known, rows = max(
        pairs, key=lambda pair: (len(pair[1]), len(np.unique(pair[1].values))), default=(None, None)
    )
    if not known or not rows:
        return None
    for start in np.flatnonzero(
        are_close(known.values, np.full(len(known), rows.values[0]), CONSOLE_TOLERANCE)
    )[:20]:
        count = min(len(known) - start, len(rows))
        if (count > 1 or len(known) == 1) and are_close(
            known.values[start:][:count], rows.values[:count], CONSOLE_TOLERANCE
        ).all():
            stride = known.steps[-1] - known.steps[-2] if len(known) > 1 else known.steps[0]
            onward = known.steps[start + count - 1] + stride * np.arange(1, len(rows) - count + 1)
            return renumbered(
                counted, rows.steps, np.concatenate([known.steps[start:][:count], onward]), lead.step_key
            )
    return None


def on_epoch_ends(lead: History, summaries: History) -> History | None:
    """Give `summaries`, which counts only epochs, the step at which `lead` ended each of them."""
    if "epoch" not in lead.series:
        return None
    if summaries.step_key == "epoch":
        rows, epochs = summaries.steps, summaries.steps
    elif summaries.step_key == ROW_NUMBERS and "epoch" in summaries.series:
        rows, epochs = summaries.series["epoch"].steps, summaries.series["epoch"].values
    else:
        return None
    known = lead.series["epoch"].finite
    ends = known.steps[np.diff(np.ceil(known.values), append=np.inf) != 0]
    distinct, places = np.unique(epochs, return_inverse=True)
    # The last epoch may be under way.
    if not len(distinct) or len(ends) - len(distinct) not in (0, 1):
        return None
    moved = renumbered(summaries, rows, ends[places], lead.step_key)
    return replace(moved, steps=np.unique(moved.steps))


def renumbered(history: History, rows: Floats, steps: Floats, key: str) -> History:
    def moved(series: Series) -> Series:
        return Series(steps[(rows.searchsorted(series.steps, "right") - 1).clip(min=0)], series.values)

    return replace(
        history,
        series=LazySeries(history.series, lambda name: moved(history.series[name])),
        steps=steps,
        step_key=key,
        clock=moved(history.clock) if history.clock else None,
        offsets=moved(history.offsets) if history.offsets else None,
    )
