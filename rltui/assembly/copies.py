"""Finds logs that hold the same measured values, wherever they lie: copies, exports and renamed files."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, count, pairwise
from typing import NamedTuple

import numpy as np

from rltui.assembly.launches import settings_differ
from rltui.assembly.log_groups import LogGroup
from rltui.assembly.value_agreement import CONSOLE_TOLERANCE, EXACT_TOLERANCE, SCHEDULE, are_close
from rltui.model.metric_names import canonical_name
from rltui.model.series import Floats, Series
from rltui.parsers.api import FileRelation

MIN_FINGERPRINTED, MAX_FINGERPRINTED = 3, 10  # metrics of each log
# A fingerprint is a metric's first few distinct values, so that a start of zeros identifies nothing.
FINGERPRINT_VALUES = 4
SEARCHED_POINTS = 200
SHORT_POINTS = 8
# Runs with one seed begin alike. Among more than this many, nobody copied anything.
MAX_ALIKE = 40
COMPARED_METRICS = 40
SAME_START_SECONDS = 1.0
_NAMED_AS_COPY = re.compile(
    r"(?:step|epoch|ckpt|checkpoint|iter)[-_]?\d|copy|backup|partial|latest|final|\(\d\)"
)
_LIKELY_EVERYWHERE = re.compile("reward|loss|score|return")


class _Fingerprinted(NamedTuple):
    """One version of a group."""

    number: int  # quicker to hash than the version
    metrics: dict[str, str]  # by fingerprint
    answers: dict[int, bool]  # by an earlier number: whether the two are copies
    tried: set[tuple[int, str, str]]  # an earlier number, and the two metrics that could not tell


class CopyFinder:
    """Looks again only at the fingerprints of the groups that came, went or have a new version."""

    def __init__(self) -> None:
        self._known: dict[Hashable, _Fingerprinted] = {}  # by version
        self._numbers = count()
        self._holders: dict[str, dict[int, str]] = {}  # by fingerprint and number, the metric that has it
        self._copies: dict[
            str, list[tuple[int, int]]
        ] = {}  # by fingerprint, the numbers that it proved equal

    def pairs(self, groups: Sequence[LogGroup]) -> list[tuple[int, int]]:
        indexes = _possible_copies(groups)
        return [(indexes[one], indexes[other]) for one, other in self._pairs([groups[i] for i in indexes])]

    def _pairs(self, groups: Sequence[LogGroup]) -> list[tuple[int, int]]:
        before = self._known
        changed: set[str] = set()
        known = [before.pop(group.version, None) for group in groups]
        for gone in before.values():
            changed.update(self._remove(gone))
        present = [one or self._add(group, changed) for one, group in zip(known, groups)]
        self._known = {group.version: one for group, one in zip(groups, present)}
        places = {one.number: place for place, one in enumerate(present)}

        def is_copy(earlier: int, mine: str, later: int, theirs: str) -> bool:
            _, _, answers, tried = present[places[later]]
            if earlier not in answers and (key := (earlier, mine, theirs)) not in tried:
                (one, mine), (other, theirs) = sorted([(places[earlier], mine), (places[later], theirs)])
                if (answer := _is_copy(groups[one], mine, groups[other], theirs)) is None:
                    tried.add(key)
                else:
                    answers[earlier] = answer
            return answers.get(earlier, False)

        for fingerprint in changed:
            self._copies.pop(fingerprint, None)
            holders = self._holders.get(fingerprint, {})
            tried = combinations(holders.items(), 2) if len(holders) <= MAX_ALIKE else ()
            if copies := [(one[0], other[0]) for one, other in tried if is_copy(*one, *other)]:
                self._copies[fingerprint] = copies
        found = ((places[one], places[other]) for copies in self._copies.values() for one, other in copies)
        return sorted({(min(pair), max(pair)) for pair in found})

    def _add(self, group: LogGroup, changed: set[str]) -> _Fingerprinted:
        added = _Fingerprinted(next(self._numbers), dict(reversed(list(_prints(group)))), {}, set())
        for fingerprint, metric in added.metrics.items():
            if fingerprint in self._holders:
                changed.add(fingerprint)
            self._holders.setdefault(fingerprint, {})[added.number] = metric
        return added

    def _remove(self, gone: _Fingerprinted) -> Iterable[str]:
        for fingerprint in gone.metrics:
            del self._holders[fingerprint][gone.number]
            if not self._holders[fingerprint]:
                del self._holders[fingerprint]
        return gone.metrics


def _possible_copies(groups: Sequence[LogGroup]) -> Sequence[int]:
    """In a sweep of one format, the clocks alone show most logs to be separate launches."""
    clocks = (group.clock_start for group in groups)
    starts = [(start, index) for index, start in enumerate(clocks) if start is not None]
    if len(starts) < len(groups) or any(group.format is not groups[0].format for group in groups):
        return range(len(groups))
    close = ((a[1], b[1]) for a, b in pairwise(sorted(starts)) if b[0] - a[0] <= SAME_START_SECONDS)
    return sorted({index for pair in close for index in pair})


@lru_cache(maxsize=256)
def _fingerprinted_metrics(all_names: tuple[str, ...]) -> list[str]:
    names = [name for name in all_names if not SCHEDULE.search(canonical_name(name))]
    names.sort(
        key=lambda name: (not _LIKELY_EVERYWHERE.search(name.lower()), len(canonical_name(name)), name)
    )
    likely = sum(bool(_LIKELY_EVERYWHERE.search(name.lower())) for name in names[:MAX_FINGERPRINTED])
    return names[: max(MIN_FINGERPRINTED, likely)]


def _prints(group: LogGroup) -> Iterator[tuple[str, str]]:
    for name in _fingerprinted_metrics(tuple(group.history.series)):
        series = group.history.series[name].per_step
        values = series.values
        if len(values) >= SHORT_POINTS and math.isfinite(last := values.item(-1)) and last % 1:
            # For a copy that has only some of the steps.
            yield f"{series.steps.item(-1):.0f}: {last * 1.00003:.4g}", name
        # From the end too, for a copy that lacks the steps before a resume.
        for end in (values, values[::-1]) if len(values) > 2 * FINGERPRINT_VALUES else (values,):
            yield from ((fingerprint, name) for fingerprint in _prints_of(end))


def _prints_of(values: Floats) -> Iterator[str]:
    first = values[:FINGERPRINT_VALUES].tolist()
    if len(set(first)) < FINGERPRINT_VALUES or not all(map(math.isfinite, first)):
        first = list(dict.fromkeys(filter(math.isfinite, values[:SEARCHED_POINTS].tolist())))
        del first[FINGERPRINT_VALUES:]
    if len(values) < SHORT_POINTS and len(first) > 1 and _have_many_digits(first[:2]):
        yield f"{first[0]:.4g} {first[1]:.4g}"
    if len(first) == FINGERPRINT_VALUES and any(value % 1 for value in first):
        # Through four decimals, as many writers round; the nudge keeps float32 and float64 on one side.
        yield " ".join([f"{(round(value, 4) or value) * 1.00003:.2g}" for value in first])


def _is_copy(one: LogGroup, metric: str, other: LogGroup, their_metric: str) -> bool | None:
    """None if these two metrics cannot tell, as when they are too smooth to prove anything."""
    a, b = one.history, other.history
    if _are_separate_launches(one, other):
        return False
    mine, theirs = a.series[metric], b.series[their_metric]
    is_exact = all(log.format.written_by_trainer and not log.is_console for log in (one, other))
    tolerance = EXACT_TOLERANCE if is_exact else CONSOLE_TOLERANCE
    if not (
        _looks_measured(min(mine, theirs, key=len).finite.values) and _same_values(mine, theirs, tolerance)
    ):
        return None
    # The same seed gives the same first rewards; other metrics then tell the runs apart.
    spelled = {canonical_name(name): name for name in b.series}
    shared = [(name, spelled[key]) for name in a.series if (key := canonical_name(name)) in spelled]
    return all(
        _same_values(a.series[x], b.series[y], tolerance)
        for x, y in shared[:COMPARED_METRICS]
        if not SCHEDULE.search(canonical_name(x))
    )


def _are_separate_launches(one: LogGroup, other: LogGroup) -> bool:
    """Two launches give equal values if they have one seed and differ in nothing that matters."""
    is_same_format, start, their_start = one.format is other.format, one.clock_start, other.clock_start
    apart = 0 if start is None or their_start is None else abs(start - their_start)
    if is_same_format and apart > SAME_START_SECONDS:
        return True
    if one.is_of_other_wandb_run(other) or one.host != other.host:
        return True
    if not is_same_format:
        return False
    mine, theirs = one.parts[0], other.parts[0]
    if settings_differ(one.history, other.history):
        return True
    if mine.path == theirs.path or (mine.named and theirs.named):
        return True
    differing = [f"{a} {b}" for a, b in zip(mine.path.parts, theirs.path.parts) if a != b]
    are_siblings = len(mine.path.parts) == len(theirs.path.parts) and len(differing) == 1
    is_snapshot = one.format.files_in_folder is FileRelation.SNAPSHOTS
    return are_siblings and not (is_snapshot or _NAMED_AS_COPY.search(differing[0].lower()))


def _same_values(one: Series, other: Series, tolerance: float) -> bool:
    """In order from the start, with a few rows missing, or else at the steps that both have."""
    one, other = one.per_step, other.per_step
    size = min(len(one), len(other))
    if not size or _all_close(one.values[:size], other.values[:size], tolerance):
        return True
    if _is_contained(*sorted((one.values, other.values), key=len)):
        return True
    steps, mine, theirs = np.intersect1d(one.steps, other.steps, assume_unique=True, return_indices=True)
    return 2 * len(steps) > min(len(one), len(other)) and _all_close(
        one.values[mine], other.values[theirs], tolerance
    )


def _is_contained(part: Floats, whole: Floats) -> bool:
    """Only values that seldom repeat can show this."""
    seldom_repeat = len(part) >= SHORT_POINTS and len(np.unique(whole)) > 0.7 * len(whole)
    return seldom_repeat and bool(np.isin(part, whole).mean() >= 0.98)


def _all_close(one: Floats, other: Floats, tolerance: float) -> bool:
    return bool(are_close(one, other, tolerance).mean() >= 0.98)


def _have_many_digits(values: list[float]) -> bool:
    return all(float(f"{value:.6g}") != value for value in values)


def _looks_measured(values: Floats) -> bool:
    """A smooth curve may be a schedule, which different runs share. Noise is one run's own."""
    bends = np.diff(values[:SEARCHED_POINTS] / 8, 2)
    bends = bends[np.abs(bends) > 1e-6 * np.abs(values[:SEARCHED_POINTS]).max(initial=0)]
    turns = np.count_nonzero(np.diff(np.sign(bends)))
    return bool(
        turns >= 2 or (len(values) < SHORT_POINTS and (turns or _have_many_digits(values[:2].tolist())))
    )
