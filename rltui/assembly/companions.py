"""Finds logs that hold another part of a run: its evaluation, a second process, or its later steps."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

from rltui.assembly.launches import repeats_training, stride_of
from rltui.assembly.log_groups import LogGroup, name_without_worker
from rltui.assembly.value_agreement import shared_metrics
from rltui.model.history import ROW_NUMBERS
from rltui.model.metric_names import name_words
from rltui.parsers.api import FileRelation
from rltui.parsers.common.metric_words import Evidence, evidence_in
from rltui.storage.files import without_gz
from rltui.storage.trainer_folders import job_folder

MAX_PARTS = 8  # logs of one run in its folder
_HELD_OUT = {"eval": "eval", "evals": "eval", "evaluation": "eval", "evaluations": "eval", "test": "test"}
_HELD_OUT |= {"val": "val", "valid": "val", "validation": "val", "dev": "val"}
# Words in a file's name that say which part of a run it holds, not which run.
_PART_WORDS = frozenset(
    """train training trainer orchestrator actor learner rollout rollouts worker log logs logging metric
    metrics history progress stat stats statistics result results summary curve curves data scalars events
    monitor state step steps epoch epochs episode episodes iter iteration update updates batch per by all tag
    timing loss losses reward rewards acc accuracy""".split()  # noqa: SIM905
)


def later_parts(groups: Sequence[LogGroup]) -> Iterator[tuple[int, int]]:
    """Pairs of a log and one that takes up where it stopped, as a resumed job's new file does."""
    late = {index for index, group in enumerate(groups) if _starts_late(group)}
    by_place: dict[object, list[int]] = defaultdict(list)
    for index, group in enumerate(groups if late else ()):
        if group.history.series and group.history.step_key != ROW_NUMBERS and not group.is_console_copy:
            by_place[group.folder.parent, group.writer, group.parts[0].run_key].append(index)
    for indexes in (indexes for indexes in by_place.values() if len(indexes) > 1):
        for later in filter(late.__contains__, indexes):
            scores = {index: _nearness(groups[index], groups[later]) for index in indexes if index != later}
            best = sorted(filter(scores.get, scores), key=scores.__getitem__)[-2:]
            if best and (len(best) == 1 or scores[best[0]] != scores[best[1]]):
                yield best[-1], later


def _starts_late(group: LogGroup) -> bool:
    steps = group.history.steps
    return len(steps) > 1 and steps[0] > 1 and steps[0] > 2 * stride_of(group.history) + 1


def _nearness(earlier: LogGroup, later: LogGroup) -> tuple[float, ...]:
    """Empty unless `later` could continue `earlier`; larger for the likelier."""
    start, history = later.first_step or 0, earlier.history
    if (
        not (earlier.first_step or 0) + stride_of(history)
        < start
        <= history.steps[-1] + stride_of(later.history)
    ):
        return ()
    mine, theirs = set(_run_words(earlier)), set(_run_words(later))
    letters = [{word for word in words if word.isalpha()} for words in (mine, theirs)]
    if not (letters[0] <= letters[1] and repeats_training(later.history, history)):
        return ()
    shared_start = len(os.path.commonprefix([str(earlier.path), str(later.path)]))  # noqa: RUF071
    return len(mine & theirs), start > history.steps[-1], shared_start, earlier.first_step or 0


def companions(runs: Sequence[Sequence[LogGroup]]) -> Iterator[tuple[int, int, str]]:
    """A run, another that is really a part of it, and the prefix for that part's metrics."""
    placed = [
        (index, group, group.memoize("place", None, partial(_place_of, group)))
        for index, groups in enumerate(runs)
        for group in groups
        if group.history.series and not group.parts[0].named
    ]
    in_folder: dict[Path, set[int]] = defaultdict(set)
    for index, _, place in placed:
        in_folder[place].add(index)
    by_name: dict[object, dict[int, LogGroup]] = defaultdict(dict)
    for index, group, place in placed:
        if len(in_folder[place]) > 1:
            by_name[place, _run_words(group)].setdefault(index, group)
    for members in by_name.values():
        parts = sorted(members, key=lambda i: (bool(_split_of(members[i])), -len(members[i].history.steps)))
        if len(parts) == 1 and _split_of(only := members[parts[0]]) and not _run_words(only):
            # A bare `eval.jsonl` belongs to the only other run in its folder, whatever that is called.
            others = in_folder[_place_of(only)] - {parts[0]}
            parts = [*others, *parts] if len(others) == 1 else parts
        main = members.get(parts[0]) or runs[parts[0]][0]
        trained = [members[index] for index in parts[1:] if not _split_of(members[index])]
        if not any(_measure_the_same(main, other) for other in trained):
            for index in parts[1:]:
                if _steps_fit(main, members[index]):
                    yield parts[0], index, _split_of(members[index])
    yield from _parts_in_own_folder(runs, in_folder)
    yield from _nested_writers(runs)
    yield from _monitors_by_time(runs)
    yield from _exported_charts(runs)


def _parts_in_own_folder(
    runs: Sequence[Sequence[LogGroup]], in_folder: dict[Path, set[int]]
) -> Iterator[tuple[int, int, str]]:
    """Where a script writes the same file names into folder after folder, each folder is one run."""
    shared = {place: sorted(indexes) for place, indexes in in_folder.items() if 1 < len(indexes) <= MAX_PARTS}
    names = {(place, _name_of(runs[index][0])) for place, indexes in shared.items() for index in indexes}
    uses = Counter((place.parent, name) for place, name in names)
    for place, indexes in shared.items():
        logs = {index: runs[index][0] for index in indexes}
        is_repeated = all(
            uses[place.parent, _name_of(log)] > 1 and not log.parts[0].run_key for log in logs.values()
        )
        if is_repeated and not any(
            _split_of(one) == _split_of(other) and _measure_the_same(one, other)
            for one, other in combinations(logs.values(), 2)
        ):
            main, *parts = sorted(
                logs, key=lambda i: (bool(_split_of(logs[i])), -len(logs[i].history.series))
            )
            yield from ((main, i, _split_of(logs[i])) for i in parts if _steps_fit(logs[main], logs[i]))


def _monitors_by_time(runs: Sequence[Sequence[LogGroup]]) -> Iterator[tuple[int, int, str]]:
    """Stable-Baselines3's monitor may lie far from its events. Both stop at the same time and timestep."""
    alone = [(index, run[0]) for index, run in enumerate(runs) if len(run) == 1 and run[0].history.clock]
    monitors = [(index, log) for index, log in alone if log.by_timestep is not log.history]
    others = [(index, log) for index, log in alone if log.by_timestep is log.history] if monitors else []
    pairs = [(i, j) for j, monitor in monitors for i, log in others if _end_together(log, monitor)]
    uses = Counter(index for pair in pairs for index in pair)
    yield from ((main, part, "") for main, part in pairs if uses[main] == uses[part] == 1)


def _end_together(log: LogGroup, monitor: LogGroup) -> bool:
    mine, theirs = log.history.clock, monitor.by_timestep.clock
    if not (mine and theirs) or abs(mine.values[-1] - theirs.values[-1]) > 60:
        return False
    return bool(abs(mine.steps[-1] - theirs.steps[-1]) <= 0.05 * mine.steps[-1])


def _exported_charts(runs: Sequence[Sequence[LogGroup]]) -> Iterator[tuple[int, int, str]]:
    """TensorBoard exports a file for each chart. Those of one run were logged at the same times."""
    first_with: dict[object, int] = {}
    for index, (group, *others) in enumerate(runs):
        if (
            not others
            and len(group.history.series) == 1
            and (clock := group.history.clock)
            and len(clock) > 2
        ):
            key = (group.folder, len(clock), *clock.values[[0, -1]].round().tolist())
            main = first_with.setdefault(key, index)
            if main != index and set(group.history.series).isdisjoint(runs[main][0].history.series):
                yield main, index, ""


def _nested_writers(runs: Sequence[Sequence[LogGroup]]) -> Iterator[tuple[int, int, str]]:
    """TensorBoard's `add_scalars` writes each line of a chart to a folder of its own inside the run's."""
    events = {
        group.folder: (index, group)
        for index, groups in enumerate(runs)
        for group in groups
        if group.format.files_in_folder is FileRelation.RELAUNCHES
    }
    for folder, (index, group) in events.items():
        main, outer = next((events[up] for up in folder.parents[:3] if up in events), (index, group))
        if main != index and len(group.history.series) == 1 and _overlap_in_time(outer, group):
            words = [
                word for word in name_words(folder.name) if word not in name_words(*group.history.series)
            ]
            yield main, index, "_".join(word for word in words if word not in ("train", "training"))


def _overlap_in_time(outer: LogGroup, inner: LogGroup) -> bool:
    mine, theirs = outer.history.clock, inner.history.clock
    return not (mine and theirs) or bool(mine.values[0] - 60 <= theirs.values[0] <= mine.values[-1] + 60)


def _is_split_folder(folder: Path) -> bool:
    """Keras writes `train/` and `validation/` side by side."""
    return folder.name.lower() in ("train", "training", *_HELD_OUT)


def _place_of(group: LogGroup) -> Path:
    is_split = _is_split_folder(group.folder)
    return group.wandb_folder or (job_folder(group.folder.parent) if is_split else group.job_folder)


def _name_of(group: LogGroup) -> tuple[str, ...]:
    return group.memoize("name", None, lambda: _words_in_name(group))


def _words_in_name(group: LogGroup) -> tuple[str, ...]:
    stem = "" if group.format.named_by_folder else without_gz(group.path).stem
    if group.format.files_in_folder is FileRelation.PARALLEL_WORKERS:
        stem = name_without_worker(group.path)
    folder = group.folder.name if _is_split_folder(group.folder) else ""
    return name_words(f"{folder} {stem}")


def _split_of(group: LogGroup) -> str:
    words = _name_of(group)
    return "" if "train" in words else next((_HELD_OUT[word] for word in words if word in _HELD_OUT), "")


def _run_words(group: LogGroup) -> tuple[str, ...]:
    """The words in its name that identify the run. A file with one metric may be named after that."""
    series, part = group.history.series, group.parts[0]
    own = name_words(*series) if len(series) == 1 else ()
    if without_gz(group.path).stem in series:  # the metric took the file's name, which may name the run too
        own = tuple(word for word in own if evidence_in(word) >= Evidence.SCORE)
    words = [w for w in _name_of(group) if w not in _PART_WORDS and w not in _HELD_OUT and w not in own]
    return (*words, *filter(None, (part.run_key, group.history.info.job_id)))


def _measure_the_same(one: LogGroup, other: LogGroup) -> bool:
    return any(one.history.series[name].varies for name, _ in shared_metrics(one.history, other.history))


def _steps_fit(main: LogGroup, part: LogGroup) -> bool:
    mine, theirs = main.by_timestep, part.by_timestep
    if not len(mine.steps) or (mine.step_key == ROW_NUMBERS) != (theirs.step_key == ROW_NUMBERS):
        return len(mine.steps) == len(theirs.steps)
    lowest = 0 if _split_of(part) else 0.5 * mine.steps[-1]
    return bool(lowest <= theirs.steps[-1] <= 1.1 * mine.steps[-1] + 2 * stride_of(mine))
