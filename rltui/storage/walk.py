"""Walks folders for files that may be logs, and notices when they change."""

from __future__ import annotations

import os
import re
import stat
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rltui.model.catalog import FolderListing
from rltui.model.numbered_files import NumberedFiles
from rltui.model.problem import Problem
from rltui.storage.files import error_text
from rltui.storage.hung_calls import PathHung, guarded_call
from rltui.storage.trainer_folders import CHECKPOINT

MAX_FILES = 500_000

SKIPPED_FOLDERS = frozenset(
    {"__pycache__", "node_modules", "site-packages", "dist-packages", "lost+found", "conda-meta"}
    | {".git", ".hg", ".svn", ".cache", ".tox", ".nox", ".venv", ".idea", ".vscode", ".vscode-server"}
    | {".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".trash"}
    | {".conda", ".local", ".npm", ".cargo", ".rustup", ".pyenv", ".triton", ".nv", ".ssh"}
)
ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_CHECKPOINT_LOG = re.compile(
    r"state|log|metric|tfevents|history|progress|\.(?:csv|jsonl|out)$", re.IGNORECASE
)
MIN_NUMBERED_FILES = 16
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
# Each console or event file is another launch's, so its neighbours say nothing about it.
_ALWAYS_OPENED = re.compile(r"\.(?:log|out|err)(?:\.gz)?$|tfevents")
# A folder's time can stay the same over changes within one tick of the file system's clock.
_CLOCK_TICK_SECONDS = 2.5


class FoundFile(NamedTuple):
    path: Path
    modified: float
    size: int
    unopened: NumberedFiles | None = None  # like-named files, to be opened only if this one is a log


@dataclass
class FolderChanges:
    added: list[FoundFile] = field(default_factory=list)
    removed: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # those whose listing changed


class _Scan(NamedTuple):
    status: os.stat_result
    entries: list[os.DirEntry[str]]
    is_settled: bool


@dataclass(eq=False)
class Folder:
    path: Path
    stamp: tuple[int, int] | None = None
    modified: float = 0.0
    listing: FolderListing = field(default_factory=lambda: FolderListing((), ()))
    is_gone: bool = False
    is_link: bool = False
    not_regular: frozenset[str] = frozenset()  # named like logs, but not regular files when last listed
    scan: _Scan | None = None  # kept until it is applied, as one of its entries may hang


class Walk:
    def __init__(self, may_be_log: Callable[[str], bool]) -> None:
        self.folders: dict[Path, Folder] = {}
        self.unlisted: deque[Folder] = deque()
        self.problems: dict[Path, Problem] = {}
        # Runs and checkpoints mostly have the same names in them.
        self._is_wanted = lru_cache(maxsize=8192)(
            lambda name, in_checkpoint: not is_hidden(name, in_checkpoint) and may_be_log(name)
        )
        self._owners: dict[tuple[int, int], Path] = {}
        self._file_count = 0

    def add(self, path: Path, is_link: bool = False) -> None:
        if path not in self.folders:
            folder = self.folders[path] = Folder(path, is_link=is_link)
            # Links come last, so that a run is known by its real name, not as `latest-run`.
            self.unlisted.append(folder) if is_link else self.unlisted.appendleft(folder)

    def visit(self, folder: Folder) -> FolderChanges | None:
        """List the folder if it changed."""
        try:
            scan = folder.scan = folder.scan or guarded_call(str(folder.path), _scan, folder)
        except PathHung:
            return None
        except OSError as error:
            folder.stamp, folder.is_gone = None, isinstance(error, FileNotFoundError | NotADirectoryError)
            cause = f"the folder cannot be read: {error_text(error)}"
            return self._apply(folder, [], None if folder.is_gone else cause)
        if scan is None:
            return None
        is_first = self._is_first_path(folder, (scan.status.st_dev, scan.status.st_ino))
        folder.stamp = _stamp(scan.status) if is_first and scan.is_settled else None
        changes = self._apply(folder, scan.entries if is_first else [], None)
        folder.scan, folder.modified, folder.is_gone = None, scan.status.st_mtime, False
        return changes

    def _is_first_path(self, folder: Folder, identity: tuple[int, int]) -> bool:
        """Each real folder is walked under one path only, which ends symlink loops."""
        # A link such as `latest-run` may be pointed at a new folder before that folder has been seen.
        if folder.is_link and folder.path.resolve().parent in self.folders:
            return False
        owner = self._owners.get(identity)
        if (
            owner is not None
            and owner != folder.path
            and owner in self.folders
            and _has_identity(owner, identity)
        ):
            return False
        self._owners[identity] = folder.path
        return True

    def _apply(
        self, folder: Folder, entries: list[os.DirEntry[str]], cause: str | None
    ) -> FolderChanges | None:
        if folder.path.parent in self.folders and any(entry.name in ENVIRONMENT_MARKS for entry in entries):
            entries = []
        if self._file_count - len(folder.listing.files) + len(entries) > MAX_FILES:
            entries, cause = [], f"skipped: the search stops at {MAX_FILES:,} files; name a smaller folder"
        self.problems.pop(folder.path, None)
        if cause:
            self.problems[folder.path] = Problem(folder.path, cause)
        folders = {entry.name: entry for entry in entries if _is_folder(entry, folder)}
        files = {entry.name: entry for entry in entries if entry.name not in folders}
        if "meta.yaml" in files and "metrics" in folders:  # an MLflow run, which is read through that file
            folders = {}
        old, new = (
            folder.listing,
            FolderListing(tuple(sorted(folders.keys() - SKIPPED_FOLDERS)), tuple(sorted(files))),
        )
        known = set(old.files) - folder.not_regular
        lost = {name for name in known if name not in files or _is_special(files[name])}
        if new == old and not folder.not_regular and not lost:
            return None
        in_checkpoint = CHECKPOINT.fullmatch(folder.path.name) is not None
        unseen = files.keys() - (known - lost)
        fresh = sorted([name for name in unseen if self._is_wanted(name, in_checkpoint)])
        statuses = {name: status for name in fresh if (status := self._status(files[name], folder))}
        # Nothing below can hang, so a listing is taken in whole or not at all.
        folder.not_regular = frozenset((fresh - statuses.keys()) | (lost & files.keys()))
        if new == old and not statuses and not lost:
            return None
        folder.listing = new
        self._file_count += len(new.files) - len(old.files)
        changes = FolderChanges(list(_files_to_open(folder.path, statuses)), folders=[folder.path])
        changes.removed = [folder.path / name for name in lost]
        for name in set(old.folders) - set(new.folders):
            self.remove(folder.path / name, changes)
        for name in sorted(set(new.folders) - set(old.folders), reverse=True):
            self.add(folder.path / name, folders[name].is_symlink())
        return changes

    def _status(self, entry: os.DirEntry[str], folder: Folder) -> os.stat_result | None:
        """None if it is not a regular file, or is a link to one that is read anyway."""
        try:
            status, target = guarded_call(entry.path, _stat_and_target, entry)
        except (OSError, PathHung) as error:
            if isinstance(error, PermissionError):  # a link into a folder that cannot be entered
                self.problems[folder.path] = Problem(Path(entry.path), f"cannot be read: {error_text(error)}")
            folder.stamp = None  # it may answer later, with no change to the folder
            return None
        is_read_anyway = target is not None and target.parent in self.folders
        return status if stat.S_ISREG(status.st_mode) and not is_read_anyway else None

    def remove(self, path: Path, changes: FolderChanges) -> None:
        folder = self.folders.pop(path, None)
        if folder is not None:
            self._file_count -= len(folder.listing.files)
            self.problems.pop(path, None)
            changes.removed.extend(path / name for name in folder.listing.files)
            changes.folders.append(path)
            for name in folder.listing.folders:
                self.remove(path / name, changes)


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_mtime_ns, status.st_ctime_ns


def _scan(folder: Folder) -> _Scan | None:
    """None if it has not changed."""
    status = os.stat(f"{folder.path}/.")  # fails for a folder that can be listed but not entered
    if _stamp(status) == folder.stamp:
        return None
    is_settled = abs(time.time() - status.st_ctime) > _CLOCK_TICK_SECONDS
    with os.scandir(folder.path) as entries:
        return _Scan(status, list(entries), is_settled)


def _stat_and_target(entry: os.DirEntry[str]) -> tuple[os.stat_result, Path | None]:
    return entry.stat(), Path(entry.path).resolve() if entry.is_symlink() else None


def _files_to_open(folder: Path, statuses: dict[str, os.stat_result]) -> Iterator[FoundFile]:
    """Of many numbered files, open the first, last and largest; the others only if one of those is a log."""
    by_pattern: dict[str, list[str]] = defaultdict(list)
    for name, status in statuses.items():
        # An empty file may become anything, so it is followed by itself.
        by_pattern[name.translate(_WITHOUT_DIGITS) if status.st_size else f"/{name}"].append(name)
    for pattern, names in by_pattern.items():
        unopened = None
        if len(names) >= MIN_NUMBERED_FILES and not _ALWAYS_OPENED.search(pattern):
            probes = sorted({names[0], names[-1], max(names, key=lambda name: statuses[name].st_size)})
            others = {n: (statuses[n].st_mtime, statuses[n].st_size) for n in names if n not in probes}
            names, unopened = probes, NumberedFiles(folder, others)
        for name in names:
            yield FoundFile(folder / name, statuses[name].st_mtime, statuses[name].st_size, unopened)


def _has_identity(path: Path, identity: tuple[int, int]) -> bool:
    try:
        status = guarded_call(str(path), os.stat, path)
    except PathHung:
        return True
    except OSError:
        return False
    return (status.st_dev, status.st_ino) == identity


def _is_special(entry: os.DirEntry[str]) -> bool:
    return not (entry.is_symlink() or entry.is_file())


def _is_folder(entry: os.DirEntry[str], folder: Folder) -> bool:
    try:
        return guarded_call(entry.path, os.DirEntry.is_dir, entry) if entry.is_symlink() else entry.is_dir()
    except (OSError, PathHung):
        folder.stamp = None
        return False


def is_hidden(name: str, in_checkpoint: bool) -> bool:
    """Dot files, such as rsync's copy in progress, and a checkpoint's model and tokenizer files."""
    return name.startswith(".") or (in_checkpoint and not _CHECKPOINT_LOG.search(name))
