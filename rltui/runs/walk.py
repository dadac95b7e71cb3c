"""Walks folders for files that may be logs, and notices when they change."""

from __future__ import annotations

import os
import re
import stat
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rltui.runs.crowds import Crowd, split_crowds
from rltui.runs.run import Listing, Problem

MAX_FILES = 500_000
CHECKPOINT = re.compile(r"(?:checkpoint|ckpt|global_step)[-_]?(\d+)")

_SKIPPED_FOLDERS = frozenset(
    {"__pycache__", "node_modules", "site-packages", "dist-packages", "lost+found", "conda-meta"}
    | {".git", ".hg", ".svn", ".cache", ".tox", ".nox", ".venv", ".idea", ".vscode", ".vscode-server"}
    | {".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".trash"}
    | {".conda", ".local", ".npm", ".cargo", ".rustup", ".pyenv", ".triton", ".nv", ".ssh"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
# Weights, media, archives and source code are never opened.
_SKIPPED_SUFFIXES = frozenset(
    """safetensors bin pt pth ckpt distcp pkl pickle npy npz h5 onnx gguf msgpack model tiktoken arrow
    png jpg jpeg gif webp svg pdf mp4 avi mov wav mp3 flac zip tar gz tgz bz2 xz zst 7z whl
    py pyc pyi ipynb sh c h cc cpp cu rs go js ts css html so o a jinja lock swp""".split()  # noqa: SIM905
)
# A folder's time can stay the same over changes within one tick of the file system's clock.
_CLOCK_TICK_SECONDS = 2.5


class Found(NamedTuple):
    path: Path
    modified: float
    size: int
    crowd: Crowd | None = None  # the files that this one speaks for


@dataclass
class Changes:
    added: list[Found] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # those whose listing changed


@dataclass
class Folder:
    path: Path
    stamp: tuple[int, int] | None = None
    modified: float = 0.0
    listing: Listing = field(default_factory=lambda: Listing((), ()))
    problem: Problem | None = None


class Walk:
    def __init__(self) -> None:
        self.folders: dict[Path, Folder] = {}
        self.unlisted: deque[Folder] = deque()
        self.problem_count = 0  # rises whenever a folder's problem changes
        self._owners: dict[tuple[int, int], Path] = {}
        self._file_count = 0

    def add(self, path: Path, is_link: bool = False) -> None:
        if path not in self.folders:
            folder = self.folders[path] = Folder(path)
            # Links come last, so that a run is known by its real name, not as `latest-run`.
            self.unlisted.append(folder) if is_link else self.unlisted.appendleft(folder)

    def visit(self, folder: Folder) -> Changes | None:
        """List the folder if it changed."""
        try:
            status = os.stat(folder.path)
            stamp = (status.st_mtime_ns, status.st_ctime_ns)
            if stamp == folder.stamp:
                return None
            folder.modified = status.st_mtime
            folder.stamp = stamp if abs(time.time() - status.st_ctime) > _CLOCK_TICK_SECONDS else None
            if not self._claim(folder, (status.st_dev, status.st_ino)):
                folder.stamp = None
                return self._apply(folder, [], None)
            with os.scandir(folder.path) as scan:
                return self._apply(folder, list(scan), None)
        except (FileNotFoundError, NotADirectoryError):
            return self._apply(folder, [], None)
        except OSError as error:
            return self._apply(folder, [], f"the folder cannot be read: {(error.strerror or '').lower()}")

    def _claim(self, folder: Folder, identity: tuple[int, int]) -> bool:
        """Each real folder is walked under one path only, which ends symlink loops."""
        owner = self._owners.get(identity)
        if owner is not None and owner != folder.path and owner in self.folders and _is(owner, identity):
            return False
        self._owners[identity] = folder.path
        return True

    def _apply(self, folder: Folder, entries: list[os.DirEntry[str]], cause: str | None) -> Changes | None:
        if folder.path.parent in self.folders and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
            entries = []
        if self._file_count - len(folder.listing.files) + len(entries) > MAX_FILES:
            entries, cause = [], f"passed over: a walk stops at {MAX_FILES:,} files; name a smaller folder"
        problem = Problem(folder.path, cause) if cause else None
        if problem != folder.problem:
            folder.problem = problem
            self.problem_count += 1
        folders = {entry.name: entry for entry in entries if _is_folder(entry)}
        files = {entry.name: entry for entry in entries if entry.name not in folders}
        if "meta.yaml" in files and "metrics" in folders:  # an MLflow run, which is read through that file
            folders = {}
        old, new = (
            folder.listing,
            Listing(tuple(sorted(folders.keys() - _SKIPPED_FOLDERS)), tuple(sorted(files))),
        )
        if new == old:
            return None
        folder.listing = new
        self._file_count += len(new.files) - len(old.files)
        changes = Changes(folders=[folder.path])
        changes.removed = [folder.path / name for name in set(old.files) - files.keys()]
        for name in set(old.folders) - set(new.folders):
            self._remove(folder.path / name, changes)
        for name in sorted(set(new.folders) - set(old.folders), reverse=True):
            self.add(folder.path / name, folders[name].is_symlink())
        in_checkpoint = CHECKPOINT.fullmatch(folder.path.name) is not None
        fresh = sorted(name for name in files.keys() - set(old.files) if _may_be_log(name, in_checkpoint))
        changes.added = list(self._found(folder.path, [files[name] for name in fresh]))
        return changes

    def _found(self, folder: Path, entries: list[os.DirEntry[str]]) -> Iterator[Found]:
        statuses = {entry.name: status for entry in entries if (status := self._status(entry))}
        for names, unopened in split_crowds({name: status.st_size for name, status in statuses.items()}):
            crowd = Crowd(folder, unopened) if unopened else None
            for name in names:
                yield Found(folder / name, statuses[name].st_mtime, statuses[name].st_size, crowd)

    def _status(self, entry: os.DirEntry[str]) -> os.stat_result | None:
        """None for what is no regular file, or is a link to one that is read anyway."""
        try:
            status = entry.stat()
            if entry.is_symlink() and Path(entry.path).resolve().parent in self.folders:
                return None
        except OSError:
            return None
        return status if stat.S_ISREG(status.st_mode) else None

    def _remove(self, path: Path, changes: Changes) -> None:
        folder = self.folders.pop(path, None)
        if folder is not None:
            self._file_count -= len(folder.listing.files)
            self.problem_count += folder.problem is not None
            changes.removed.extend(path / name for name in folder.listing.files)
            changes.folders.append(path)
            for name in folder.listing.folders:
                self._remove(path / name, changes)


def _is(path: Path, identity: tuple[int, int]) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False
    return (status.st_dev, status.st_ino) == identity


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _may_be_log(name: str, in_checkpoint: bool) -> bool:
    lower = name.lower()
    if lower.startswith("."):  # such as rsync's copy in progress
        return False
    if "tfevents" in lower:  # these end in a host name
        return True
    if lower.rpartition(".")[2] in _SKIPPED_SUFFIXES:
        return False
    # The rest of a checkpoint is the model's and the tokenizer's.
    return not in_checkpoint or any(word in lower for word in ("state", "log", "metric"))
