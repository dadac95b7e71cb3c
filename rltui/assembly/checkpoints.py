"""Finds the checkpoints on disk, and the run that saved each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from rltui.assembly.run_folders import RunFolders
from rltui.model.history import History
from rltui.model.run import Checkpoint, Run
from rltui.storage.trainer_folders import checkpoint_step
from rltui.storage.walk import Folder

MAX_INFERRED = 1000
_WEIGHTS = (".pt", ".pth", ".ckpt", ".safetensors", ".bin", ".zip", ".distcp", ".pkl", ".msgpack")
_NAMED_FOLDER = re.compile(
    r"(?:.*[-_.])?(?:checkpoint|ckpt|global_?step)[-_]?(\d{1,15})(?:_hf|_lora|_merged)?|epoch\d+epochstep\d+globalstep(\d{1,15})"
)
# Samples and evaluations are kept in such folders too, so these need another sign.
_STEP_FOLDER = re.compile(r"(?:.*[-_.])?(?:step|iter|iteration)[-_=]?(\d{1,15})(?:_hf)?")
_FILE = re.compile(r"(?:checkpoint|ckpt|step|iter|iteration|model)[-_=]?(\d{1,15})(?:_steps)?\.\w+$")
_CHECKPOINT_PARENT = re.compile(
    r"check_?points?|ckpts?|weights|models?|saves?|saved\w*|_?actor|policy|hf|adapters?|lora"
)
_OUTPUT_KEY = re.compile(
    r"(?:^|\.)(?:default_local_dir|(?:output|save|ckpt|checkpoint|save_checkpoint)_(?:dir|path)|save)$"
)


class CheckpointOwners:
    """Recomputes only when folders change or runs come and go, not when a run grows."""

    def __init__(self, folders: Mapping[Path, Folder]) -> None:
        self._folders = folders
        self._changed: set[Path] = set()
        self._saved: dict[Path, list[Checkpoint]] = {}  # by the folder that holds them
        self._logs: Mapping[str, tuple[Path, ...]] = {}
        self._owned: dict[str, list[Checkpoint]] = {}

    def invalidate(self, folder: Path) -> None:
        self._changed.add(folder)
        if _STEP_FOLDER.fullmatch(folder.name):  # its files decide whether it is a checkpoint
            self._changed.add(folder.parent)

    def by_run(
        self, runs: Iterable[Run], logs: Mapping[str, tuple[Path, ...]]
    ) -> Mapping[str, list[Checkpoint]]:
        """`logs` has each run's files, by its id."""
        if self._changed or logs != self._logs:
            for folder in self._changed:
                self._saved.pop(folder, None)
                if saved := list(self._checkpoints_in(folder)):
                    self._saved[folder] = saved
            self._changed, self._logs = set(), logs
            self._owned = self._assign(list(runs))
        return self._owned

    def _checkpoints_in(self, parent: Path) -> Iterator[Checkpoint]:
        if parent not in self._folders:
            return
        folders, files = self._folders[parent].listing
        for name in folders:
            found = _NAMED_FOLDER.fullmatch(name)
            if not found and (found := _STEP_FOLDER.fullmatch(name)):
                inside = self._folders[parent / name].listing.files if parent / name in self._folders else ()
                is_model = any(file.endswith(_WEIGHTS) or file.endswith("config.json") for file in inside)
                found = found if is_model or _CHECKPOINT_PARENT.search(parent.name.lower()) else None
            if found:
                yield Checkpoint(float(found[found.lastindex or 1]), parent / name)
        if checkpoint_step(parent) is None:
            for name in (name for name in files if name.endswith(_WEIGHTS[:4] + _WEIGHTS[5:6])):
                if found := _FILE.search(name):
                    yield Checkpoint(float(found[1]), parent / name)

    def _assign(self, runs: list[Run]) -> dict[str, list[Checkpoint]]:
        owned: dict[str, list[Checkpoint]] = defaultdict(list)
        holders: dict[Path, str] = {}
        for run in runs:  # its own logs may lie in checkpoints, whether or not their folder was opened
            for folder in (file.parent for file in run.files):
                if (step := checkpoint_step(folder)) is not None:
                    owned[run.id].append(Checkpoint(float(step), folder))
                    holders[folder.parent] = run.id
        if self._saved:
            folders, outputs = RunFolders(self._logs), _output_folders(runs)
            for parent, saved in sorted(self._saved.items(), key=lambda item: -len(item[0].parts)):
                for run_id in [holders[parent]] if parent in holders else _owners(parent, folders, outputs):
                    owned[run_id].extend(saved)
        return owned


def _output_folders(runs: list[Run]) -> dict[tuple[str, ...], set[str]]:
    """By the last parts of the folder that its config says it saves to, each run's id."""
    outputs: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for run in runs:
        for key, value in run.config.items():
            if isinstance(value, str) and _OUTPUT_KEY.search(key):
                parts = tuple(part for part in PurePosixPath(value).parts[-2:] if part != "..")
                outputs[parts].add(run.id)
                # The project may have been moved or renamed since; a name of its own still shows the folder.
                if parts and not _CHECKPOINT_PARENT.fullmatch(parts[-1].lower()):
                    outputs[parts[-1:]].add(run.id)
    return outputs


def _owners(parent: Path, folders: RunFolders, outputs: Mapping[tuple[str, ...], set[str]]) -> list[str]:
    nearby = folders.near(parent)
    between = parent.relative_to(nearby.folder).parts
    is_plain = all(
        _CHECKPOINT_PARENT.fullmatch(part.lower()) or part.startswith("output") for part in between
    )
    if is_plain and len(nearby.ids) == 1:
        return nearby.ids
    for folder in (parent, parent.parent):
        if len(ids := outputs.get(folder.parts[-2:]) or outputs.get(folder.parts[-1:], set())) == 1:
            return list(ids)
    return list(filter(None, [folders.named_in(str(parent), nearby)]))


def checkpoints_of(history: History, on_disk: Iterable[Checkpoint]) -> tuple[Checkpoint, ...]:
    """Those on disk; else those that an index lists; else the steps at which the log says that it saved."""
    info = history.info
    if found := {checkpoint.step: checkpoint for checkpoint in on_disk}:
        return tuple(found[step] for step in sorted(found))
    if info.saved_to:
        return tuple(Checkpoint(step, None, uri) for step, uri in sorted(info.saved_to.items()))
    every, last = info.save_every, info.saved_step
    if not every or not last or last / every > MAX_INFERRED:
        return ()
    return tuple(Checkpoint(every * count, None) for count in range(1, int(last // every) + 1))
