"""Chooses the pairs of log groups that are compared: those of different formats that lie close together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from rltui.assembly.likely_pairs import likely_pairs
from rltui.assembly.log_groups import LogGroup

# Trackers and consoles write where the job was started, which may be this many folders above its output.
MAX_DISTANCE = 3
# Up to this many pairs in one place are all compared.
FEW_PAIRS = 100
FULL_AGREEMENT = 0.99


def scored_pairs(
    groups: Sequence[LogGroup], score_of: Callable[[int, int], float]
) -> Iterator[tuple[int, int, int, float]]:
    """The pairs with a score above zero, each with how many folders apart they are, and that score.

    A run has only one log from each writer that starts at a given step. So where there are many logs, the
    likely pairs are compared first, and a log that has found its console is not compared with the others.
    """
    if len({group.format.id for group in groups}) < 2:
        return
    places = _nearby_groups(groups)
    first_pairs = [_first_pairs(groups, list(distances), others) for distances, others in places]
    starts = [{(group.writer, group.first_step)} for group in groups]
    scores = {pair: score_of(*pair) for pairs in first_pairs for pair in pairs}
    for (one, other), score in scores.items():
        if score >= FULL_AGREEMENT:
            starts[one].add((groups[other].writer, groups[other].first_step))
            starts[other].add((groups[one].writer, groups[one].first_step))
    for (distances, others), pairs in zip(places, first_pairs):
        for (mine, ones), (theirs, rest) in product(
            _by_starts(distances, starts), _by_starts(others, starts)
        ):
            if mine.isdisjoint(theirs):
                pairs.update(product(ones, rest))
        for one, other in pairs:
            if score := scores[one, other] if (one, other) in scores else score_of(one, other):
                yield one, other, distances[one], score


def _nearby_groups(groups: Sequence[LogGroup]) -> list[tuple[dict[int, int], list[int]]]:
    """Groups of one format with their distances, and the groups of another format that they lie near."""
    by_folder: dict[Path, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, group in enumerate(groups):
        if len(group.history.steps):
            by_folder[group.job_folder][group.format.id].append(index)
    distances: dict[tuple[Path, str, str], dict[int, int]] = defaultdict(dict)
    for folder, by_format in by_folder.items():
        for distance, above in enumerate([folder, *folder.parents[:MAX_DISTANCE]]):
            for theirs, others in by_folder.get(above, {}).items():
                may_lie_above = groups[others[0]].format.may_lie_above_run
                for mine, indexes in by_format.items():
                    if mine != theirs and (may_lie_above if distance else mine < theirs):
                        distances[above, theirs, mine].update(dict.fromkeys(indexes, distance))
    return [(near, by_folder[above][theirs]) for (above, theirs, _), near in distances.items()]


def _first_pairs(groups: Sequence[LogGroup], ones: list[int], others: list[int]) -> set[tuple[int, int]]:
    if len(ones) * len(others) <= FEW_PAIRS:
        return set(product(ones, others))
    mine, theirs = ({index: groups[index].history for index in side} for side in (ones, others))
    if groups[others[0]].is_console:
        return {(one, other) for other, one in likely_pairs(theirs, mine)}
    return set(likely_pairs(mine, theirs))


def _by_starts(
    indexes: Iterable[int], starts: Sequence[Iterable[Hashable]]
) -> Iterable[tuple[frozenset[Hashable], list[int]]]:
    alike = defaultdict(list)
    for index in indexes:
        alike[frozenset(starts[index])].append(index)
    return alike.items()
