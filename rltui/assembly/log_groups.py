"""Groups the files of one format that record the same run."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rltui.assembly.combine_histories import (
    interleave_workers,
    join_launches,
    union,
    with_system_metrics,
)
from rltui.assembly.launches import first_step_of, is_new_run, stride_of
from rltui.assembly.value_agreement import renumbered
from rltui.model.history import History
from rltui.model.memo import Memoizing
from rltui.model.metric_names import canonical_name, name_words
from rltui.model.remote_path import host_of
from rltui.model.run import RowArrivals
from rltui.model.series import LazySeries
from rltui.parsers.api import SYSTEM, FileRelation, FileRole, LogFormat
from rltui.storage.trainer_folders import is_launch_folder, job_folder, launch_folder_of, wandb_run_folder

FIRST_POINTS = 12
MIN_STEP_FILES = 3
_WORKER_WORD = re.compile(r"(?:env|worker|rank|proc|mon|monitor|csv|gz)?\d*")
_JOINS = {FileRelation.PARALLEL_WORKERS: interleave_workers, FileRelation.SHARDS: union}


class LogPart(NamedTuple):
    """The history of one run in one file."""

    path: Path
    format: LogFormat
    run_key: str
    history: History
    modified: float
    size: int
    times_read: int  # rises when the file is rewritten
    arrivals: RowArrivals | None
    named: bool  # the user asked for this file
    launch: int  # counts the runs that were launched one after another into this file

    @property
    def started(self) -> float:
        return float(self.history.clock.values[0]) if self.history.clock else self.modified

    @property
    def is_trainer_launch(self) -> bool:
        """Whether it is in one of the folders that Hugging Face starts in `runs/` at each launch."""
        return is_launch_folder(launch_folder_of(self.path)) and "output_dir" in self.history.info.config


@dataclass(frozen=True, eq=False)
class LogGroup(Memoizing):
    """The files of one format that record one run, and their joined history."""

    folder: Path
    parts: tuple[LogPart, ...]  # the one that names the run comes first
    history: History
    # Nonzero for a group that only adds to a run which other files record: a copy, or another part of it.
    addition: int = 0
    is_copy: bool = False

    def as_addition(self, number: int, is_copy: bool, prefix: str) -> LogGroup:
        """`prefix` goes before its metrics' names. Cached, since runs are cached by their groups."""

        def build() -> LogGroup:
            series = self.history.series
            names = {n if not prefix or prefix in name_words(n) else f"{prefix}/{n}": n for n in series}
            history = replace(self.history, series=LazySeries(names, lambda name: series[names[name]]))
            return replace(self, history=history, addition=number, is_copy=is_copy)

        return self.memoize("addition", (number, is_copy, prefix), build)

    @cached_property
    def format(self) -> LogFormat:
        return self.parts[0].format

    @property
    def path(self) -> Path:
        return self.parts[0].path

    @property
    def modified(self) -> float:
        return max(part.modified for part in self.parts)

    @cached_property
    def wandb_folder(self) -> Path | None:
        return wandb_run_folder(self.path)

    @cached_property
    def job_folder(self) -> Path:
        return job_folder(self.folder)

    @cached_property
    def host(self) -> str | None:
        return host_of(self.path)

    @cached_property
    def clock_start(self) -> float | None:
        first = self.parts[0]
        return first.started if first.history.clock and math.isfinite(first.started) else None

    @cached_property
    def first_step(self) -> float | None:
        return first_step_of(self.history) if len(self.history.steps) else None

    @cached_property
    def by_timestep(self) -> History:
        """Stable-Baselines3's monitor counts episodes, and its other logs count the episodes' timesteps."""
        history = self.history
        is_monitor = self.format.files_in_folder is FileRelation.PARALLEL_WORKERS and "l" in history.series
        if not is_monitor or not (lengths := history.series["l"].per_step):
            return history
        return renumbered(history, lengths.steps, np.cumsum(lengths.values.clip(0, 1e9)), "timesteps")

    @cached_property
    def is_console(self) -> bool:
        return self.format.role is FileRole.CONSOLE

    @cached_property
    def is_console_copy(self) -> bool:
        """W&B keeps its own copy of the console, which a run may have as well as the original."""
        return self.is_console and self.wandb_folder is not None

    @cached_property
    def _wandb_folders(self) -> set[Path]:
        return set(filter(None, (wandb_run_folder(part.path) for part in self.parts)))

    def is_of_other_wandb_run(self, other: LogGroup) -> bool:
        mine, theirs = self._wandb_folders, other._wandb_folders
        return bool(mine and theirs) and mine.isdisjoint(theirs)

    @cached_property
    def writer(self) -> tuple[str, bool, int]:
        return self.format.id, self.is_console_copy, self.addition

    @cached_property
    def version(self) -> Hashable:
        """Changes with each of the first steps, then less and less often, and when a file is rewritten."""
        count, history = len(self.history.steps), self.history
        files = tuple((str(part.path), part.run_key, part.launch, part.times_read) for part in self.parts)
        return files, count if count < 64 else -count.bit_length(), history.resumes, history.info.outcome

    @cached_property
    def first_points(self) -> dict[str, tuple[float, float]]:
        series = self.history.series
        return {
            canonical_name(name): (float(series[name].steps[0]), float(series[name].values[0]))
            for name in sorted(series, key=canonical_name)[:FIRST_POINTS]
        }


def group_parts(folder: Path, parts: list[LogPart]) -> list[LogGroup]:
    by_key: dict[tuple[str, object], list[LogPart]] = defaultdict(list)
    for part in parts:
        if part.run_key != SYSTEM:
            by_key[part.format.id, _group_key(part)].append(part)
    groups = []
    for members in by_key.values():
        relation = members[0].format.files_in_folder
        if relation is FileRelation.SNAPSHOTS:
            groups.extend(_group_snapshots(folder, members))
            continue
        members.sort(key=lambda part: part.started)
        for run in _split_launches(members) if relation is FileRelation.RELAUNCHES else [members]:
            history = _JOINS.get(relation, join_launches)([part.history for part in run])
            groups.append(LogGroup(folder, tuple(run), history))
    groups = _join_step_files(groups) if len(groups) >= MIN_STEP_FILES else groups
    for part in parts:
        if part.run_key == SYSTEM:
            groups = [_with_system_part(group, part) for group in groups]
    return groups


def _group_key(part: LogPart) -> object:
    """What the parts of one group have in common, besides their format."""
    relation = part.format.files_in_folder
    if relation is FileRelation.SEPARATE_RUNS:
        return part.history.info.job_id or (part.path, part.run_key, part.launch)
    if relation is FileRelation.RELAUNCHES:
        launch = launch_folder_of(part.path)
        return launch.parent if part.is_trainer_launch else launch
    return name_without_worker(part.path) if relation is FileRelation.PARALLEL_WORKERS else None


def name_without_worker(path: Path) -> str:
    """`0.monitor.csv` and `env_1.monitor.csv` are workers of one run; `monitor_baseline.csv` is a run."""
    words = re.split(r"[\W_]+", path.name.lower())
    return "_".join(word for word in words if not _WORKER_WORD.fullmatch(word))


def _split_launches(parts: list[LogPart]) -> list[list[LogPart]]:
    runs = [parts[:1]]
    for part in parts[1:]:
        so_far = join_launches([one.history for one in runs[-1]])
        if is_new_run(so_far, part.history, [one.history for one in parts]):
            runs.append([part])
        elif place := _resumed_place(runs[-1], so_far, part):
            runs[-1:] = [runs[-1][place:], [*runs[-1][:place], part]]
        else:
            runs[-1].append(part)
    return runs


def _resumed_place(run: list[LogPart], so_far: History, part: LogPart) -> int:
    """How many launches `part` resumes, if those after them started over and never got as far; else 0."""
    if not (part.history.series and so_far.attempts):
        return 0
    checkpoint = first_step_of(part.history) - stride_of(part.history)
    reached = [place for place, one in enumerate(run, 1) if (one.history.steps[-1:] >= checkpoint).any()]
    return reached[-1] if reached and so_far.steps[-1] < checkpoint else 0


def _join_step_files(groups: list[LogGroup]) -> list[LogGroup]:
    """Numbered files that each hold one step are one log."""
    by_name: dict[object, list[LogGroup]] = defaultdict(list)
    for group in groups:
        is_one_step = (
            len(group.parts) == len(group.history.steps) == 1 and not group.format.written_by_trainer
        )
        name = (group.format.id, re.sub(r"\d+", "", group.path.name), group.parts[0].run_key)
        by_name[name if is_one_step else group].append(group)
    joined = []
    for members in by_name.values():
        if len({group.first_step for group in members}) >= max(MIN_STEP_FILES, len(members) // 2):
            parts = tuple(group.parts[0] for group in members)
            members = [LogGroup(members[0].folder, parts, union([part.history for part in parts]))]
        joined += members
    return joined


def _with_system_part(group: LogGroup, system: LogPart) -> LogGroup:
    """System metrics belong to the run in their own file or, if they have a file to themselves, beside it."""
    is_beside = group.format is system.format and group.path.parent == system.path.parent
    if any(part.path == system.path for part in group.parts) or (is_beside and not group.history.info.job_id):
        history = with_system_metrics(group.history, system.history)
        return replace(group, parts=(*group.parts, system), history=history)
    return group


def _group_snapshots(folder: Path, parts: list[LogPart]) -> list[LogGroup]:
    """Snapshots are of one attempt if the shorter histories are the start of the longest."""
    attempts: list[list[LogPart]] = []
    for part in sorted(parts, key=_length, reverse=True):
        same = next(
            (one for one in attempts if _first_difference(part.history, one[0].history) is None), None
        )
        attempts.append([part]) if same is None else same.append(part)
    # Checkpoints that disagree are still one run: it was rolled back, or started again.
    saved = [one for one in attempts if any(part.path.parent != folder for part in one)]
    groups = [LogGroup(folder, tuple(one), one[0].history) for one in attempts if one not in saved]
    if saved:
        saved.sort(key=lambda one: max(part.modified for part in one))
        *earlier, history = (one[0].history for one in saved)
        if earlier:
            resumes = {_first_difference(history, other) for other in earlier}
            history = replace(
                history,
                resumes=tuple(sorted({*history.resumes, *(step for step in resumes if step is not None)})),
                attempts=(*earlier, *history.attempts),
            )
        groups.append(LogGroup(folder, tuple(part for one in saved[::-1] for part in one), history))
    return groups


def _length(part: LogPart) -> tuple[float, bool, int]:
    history = part.history
    last = float(history.steps[-1]) if len(history.steps) else -1.0
    return last, history.info.outcome is not None, len(history.info.summary)


def _first_difference(one: History, other: History) -> float | None:
    """The first step at which two histories differ; None if one is the start of the other."""
    if not len(one.steps) or not len(other.steps):
        return None
    end = min(one.steps[-1], other.steps[-1])
    shared = [name for name in one.series if name in other.series]
    steps = [] if shared else [float(one.steps[0])]
    for name in shared:
        mine, theirs = one.series[name].between(None, end), other.series[name].between(None, end)
        count = min(len(mine), len(theirs))
        a, b = mine.values[:count], theirs.values[:count]
        differs = (mine.steps[:count] != theirs.steps[:count]) | ((a != b) & ~(np.isnan(a) & np.isnan(b)))
        if differs.any():
            steps.append(float(mine.steps[differs.argmax()]))
    return min(steps, default=None)
