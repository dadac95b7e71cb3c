"""Finds the log groups that record the same run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path

from rltui.assembly.companions import companions, later_parts
from rltui.assembly.copies import CopyFinder
from rltui.assembly.log_groups import LogGroup
from rltui.assembly.nearby_pairs import scored_pairs
from rltui.assembly.value_agreement import (
    CONSOLE_TOLERANCE,
    EXACT_TOLERANCE,
    PRINTED_SLACK,
    agreement,
    is_running_mean,
    on_epoch_ends,
    on_steps_of,
    shared_metrics,
)
from rltui.model.history import ROW_NUMBERS

RunLogs = tuple[LogGroup, ...]  # all that records one run, the highest priority first
SAME_TIME_SECONDS = 5
EARLIEST_DATE = 1e9  # a smaller time counts from the start of the run

_Clusters = dict[int, list[int]]  # by a group's index, the indexes of its run's groups


class RunMatcher:
    """Compares two groups again only when the version of one has changed."""

    def __init__(self) -> None:
        self._scores: dict[tuple[Hashable, Hashable], float] = {}
        self._versions: list[Hashable] = []
        self._clusters: list[list[int]] = []
        self._additions: dict[int, tuple[bool, str]] = {}  # by index: whether it is a copy, and its prefix
        self._copies = CopyFinder()

    def match(self, groups: Sequence[LogGroup]) -> list[RunLogs]:
        versions = [group.version for group in groups]
        if versions != self._versions:
            self._versions, self._clusters = versions, self._cluster(groups)
        additions = self._additions
        return [
            tuple(
                groups[i].as_addition(i + 1, *additions[i]) if i in additions else groups[i] for i in cluster
            )
            for cluster in self._clusters
        ]

    def _cluster(self, groups: Sequence[LogGroup]) -> list[list[int]]:
        clusters = {index: [index] for index in range(len(groups))}
        self._additions = {}
        for one, other in [*self._agreeing_pairs(groups), *later_parts(groups)]:
            _join(clusters, groups, one, other)
        _attach_consoles(clusters, groups)
        for one, other in self._copies.pairs(groups):
            if clusters[one] is clusters[other]:
                continue
            copy, main = sorted((clusters[one], clusters[other]), key=lambda run: _completeness(groups, run))
            if not any(_are_other_launches(groups[a], groups[b]) for a in main for b in copy):
                self._add(clusters, main, copy, True, "")
        runs = self._in_order(clusters, groups)
        for run, part, prefix in companions([[groups[index] for index in run] for run in runs]):
            self._add(clusters, clusters[runs[run][0]], clusters[runs[part][0]], False, prefix)
        return self._in_order(clusters, groups)

    def _agreeing_pairs(self, groups: Sequence[LogGroup]) -> list[tuple[int, int]]:
        """Groups of different formats that lie close together and agree in their values, the best first."""
        scores: dict[tuple[Hashable, Hashable], float] = {}
        matches = []

        def score_of(one: int, other: int) -> float:
            key = (groups[one].version, groups[other].version)
            scores[key] = self._scores[key] if key in self._scores else _score(groups[one], groups[other])
            return round(scores[key], 3)

        for one, other, distance, score in scored_pairs(groups, score_of):
            seconds_apart = abs(groups[one].modified - groups[other].modified)
            matches.append((-score, distance, seconds_apart, one, other))
        self._scores = scores
        return [(one, other) for *_, one, other in sorted(matches)]

    def _add(
        self, clusters: _Clusters, main: list[int], added: list[int], is_copy: bool, prefix: str
    ) -> None:
        if main is not added:
            for index in added:
                was_copy, own_prefix = self._additions.get(index, (False, ""))
                self._additions[index] = (is_copy or was_copy, own_prefix or prefix)
            _merge(clusters, main, added)

    def _in_order(self, clusters: _Clusters, groups: Sequence[LogGroup]) -> list[list[int]]:
        def order(index: int) -> tuple[object, ...]:
            group = groups[index]
            position = (group.is_console_copy, group.first_step or 0, group.parts[0].started)
            return index in self._additions, -group.format.priority, position

        unique = {id(cluster): cluster for cluster in clusters.values()}.values()
        return [sorted(cluster, key=order) if len(cluster) > 1 else cluster for cluster in unique]


def _completeness(groups: Sequence[LogGroup], cluster: list[int]) -> tuple[object, ...]:
    """The original of two copies has steps, was written by the trainer, and has more in it."""
    return max(
        (
            group.history.step_key != ROW_NUMBERS,
            group.format.written_by_trainer,
            not group.parts[0].run_key,
            len(group.history.steps),
            len(group.history.series),
            len(cluster),
            group.format.priority,
            -len(str(group.path)),  # so that a tie does not depend on which was read first
            group.path,
        )
        for group in (groups[index] for index in cluster)
    )


def _score(one: LogGroup, other: LogGroup) -> float:
    """Up to 1 for two records of the same run; 0 for different runs."""
    one, other = sorted((one, other), key=lambda group: -group.format.priority)
    if one.is_of_other_wandb_run(other) or _are_other_launches(one, other):
        return 0.0
    if not other.is_console:
        return (
            0.0 if _start_differently(one, other) else agreement(one.history, other.history, EXACT_TOLERANCE)
        )
    has_steps = other.history.step_key != ROW_NUMBERS
    if one.first_step == other.first_step and has_steps and _start_differently(one, other):
        return 0.0
    # A console's steps are counted or inferred, so the same values in the same order are enough.
    score = agreement(one.history, other.history, CONSOLE_TOLERANCE)
    return score or float(on_steps_of(one.history, other.history) is not None)


def _are_other_launches(one: LogGroup, other: LogGroup) -> bool:
    """Equal values do not make one run of two logs that the trainer wrote at different times."""
    if not all(
        log.history.clock and log.format.written_by_trainer and not log.is_console for log in (one, other)
    ):
        return False
    earlier, later = sorted((one, other), key=lambda log: log.parts[0].started)
    clock, start = earlier.history.clock, later.parts[0].started
    if not clock or clock.values[0] < EARLIEST_DATE or (later.first_step or 0) > (earlier.first_step or 0):
        return False
    # A clock that was written as local time is off by whole half hours.
    apart = start - clock.values[0]
    is_time_zone = 900 < apart < 15 * 3600 and abs((apart + 900) % 1800 - 900) < SAME_TIME_SECONDS
    margin = 0 if one.format is other.format else 60  # two writers may not stamp a row at the same moment
    return bool(start - clock.values[-1] > margin and not is_time_zone)


def _start_differently(one: LogGroup, other: LogGroup) -> bool:
    """A quick way to rule out most of the many pairs in a large sweep."""
    different = same = 0
    for key, (step, value) in one.first_points.items():
        their_step, their_value = other.first_points.get(key, (None, 0.0))
        if step == their_step:
            is_far = abs(value - their_value) > PRINTED_SLACK + CONSOLE_TOLERANCE * abs(value)
            different, same = different + is_far, same + (not is_far)
    return different > same


def _join(clusters: _Clusters, groups: Sequence[LogGroup], one: int, other: int) -> None:
    """A run has two groups from one writer only if the second continues the first."""
    mine, theirs = clusters[one], clusters[other]
    if mine is not theirs and not any(
        (groups[a].writer == groups[b].writer and groups[a].first_step == groups[b].first_step)
        or _are_other_launches(groups[a], groups[b])
        for a in mine
        for b in theirs
    ):
        _merge(clusters, mine, theirs)


def _merge(clusters: _Clusters, main: list[int], added: list[int]) -> None:
    main.extend(added)
    clusters.update(dict.fromkeys(added, main))


def _attach_consoles(clusters: _Clusters, groups: Sequence[LogGroup]) -> None:
    """A console with no values to compare, or only running means, belongs to the only run in its folder."""
    alone = [index for index, group in enumerate(groups) if group.is_console and len(clusters[index]) == 1]
    by_folder: dict[Path, list[int]] = defaultdict(list)
    for index, group in enumerate(groups if alone else ()):
        if not group.is_console:
            by_folder[group.wandb_folder or group.job_folder].append(index)
    for index in alone:
        console = groups[index]
        near = by_folder.get(console.wandb_folder or console.job_folder, [])
        is_one_run = len({id(clusters[other]) for other in near}) == 1
        if is_one_run and (console.is_console_copy or _may_be_console_of(console, groups[near[0]])):
            _merge(clusters, clusters[near[0]], clusters[index])


def _may_be_console_of(console: LogGroup, group: LogGroup) -> bool:
    mine, theirs = console.history, group.history
    if not len(mine.steps):
        return not mine.info.outcome or console.modified >= group.modified - SAME_TIME_SECONDS
    if not len(theirs.steps):
        return False
    if shared_metrics(mine, theirs):
        return is_running_mean(mine, theirs)
    if on_epoch_ends(theirs, mine):
        return True
    if mine.step_key == ROW_NUMBERS:
        return False
    return bool(abs(mine.steps[-1] - theirs.steps[-1]) <= max(2, theirs.steps[-1] / 10))
