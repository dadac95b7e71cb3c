"""What the logs have held so far, by folder. Only the folders that changed go to the assembler again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from rltui.assembly.assembler import Assembler
from rltui.assembly.sample_owners import SampleOwners
from rltui.loading.checkpoint_states import CheckpointStates
from rltui.loading.log_reader import LogReader
from rltui.model.catalog import FolderListing
from rltui.model.file_account import FileAccount
from rltui.model.numbered_files import NumberedFiles
from rltui.model.problem import Problem
from rltui.model.run import LoadOptions, Run
from rltui.parsers.api import FileRole
from rltui.parsers.samples.formats import WITHOUT_STEPS
from rltui.parsers.samples.paths import sample_folder_of
from rltui.storage.walk import Folder

_NO_ROWS = FileAccount("skipped", "it has no rows yet")
_WITHOUT_A_RUN: dict[FileRole | None, FileAccount] = {
    FileRole.CONFIG: FileAccount("skipped", "it holds settings, but lies beside no run"),
    FileRole.SAMPLES: FileAccount("table", "it holds prompts and completions that belong to no run"),
    FileRole.CONSOLE: FileAccount("skipped", "no metrics were found in it"),
}


class Assembled(NamedTuple):
    runs: tuple[Run, ...]
    problems: list[Problem]  # those inside files
    listings: Mapping[Path, FolderListing]
    unused_files: Mapping[Path, FileAccount]


class LogContents:
    def __init__(self, folders: Mapping[Path, Folder], states: CheckpointStates) -> None:
        self.changed = False  # since the last call of `assemble`
        self._folders, self._states = folders, states
        self._samples = SampleOwners()
        self._assembler = Assembler(folders, self._samples)
        self._by_folder: dict[Path, dict[Path, LogReader]] = defaultdict(dict)
        self._stale_folders: set[Path] = set()
        self._listings: dict[Path, FolderListing] | None = None
        self._unused: dict[Path, FileAccount] = {}
        self._problems: dict[Path, list[Problem]] = {}

    @property
    def shows_samples(self) -> bool:
        """As runs, because there are no other logs."""
        return self._assembler.shows_samples

    def take(self, log: LogReader, numbered: NumberedFiles | None) -> None:
        """After each read of a log. `numbered` are the unopened files that it stands for."""
        if (account := _unused_account(log)) != self._unused.get(log.path):
            self._unused.update({log.path: account}) if account else self._unused.pop(log.path)
            self.changed = True
        if log.changed:
            self._by_folder[_folder_of(log)][log.path] = log
            self.mark_stale(log)
            if log.role is FileRole.SAMPLES:
                self._samples.add(log.path, numbered, log.format is not WITHOUT_STEPS)
            else:
                self._samples.remove(log.path)

    def drop(self, log: LogReader) -> None:
        self._by_folder[_folder_of(log)].pop(log.path, None)
        self._problems.pop(log.path, None)
        self._unused.pop(log.path, None)
        self._samples.remove(log.path)
        self.mark_stale(log)

    def read_samples(self, log: LogReader) -> None:
        """Have a sample file's rewards read as a run's. It is then assembled with other files than before."""
        self._by_folder[log.folder].pop(log.path, None)
        log.read_samples()

    def mark_stale(self, log: LogReader) -> None:
        self._stale_folders.add(_folder_of(log))
        self.changed = True

    def note_new_listings(self, folders: Iterable[Path]) -> None:
        for folder in folders:
            self._stale_folders.update((folder, folder.parent))
            self._assembler.invalidate(folder)
        self._listings, self.changed = None, True

    def start_over(self) -> None:
        """For other options."""
        self._assembler = Assembler(self._folders, self._samples)
        self._stale_folders.update(self._by_folder)

    def assemble(self, options: LoadOptions) -> Assembled:
        for folder in self._stale_folders & self._by_folder.keys():
            self._update(folder, options.step_key)
        self._stale_folders.clear()
        self.changed = False
        if self._listings is None:
            self._listings = {path: folder.listing for path, folder in self._folders.items()}
        runs, rejected = self._assembler.runs(options), self._assembler.rejected_files()
        # Nobody needs to hear of the bad cells in a table that was set aside.
        set_aside = {path for path, account in rejected.items() if account.use == "table"}
        problems = [one for path, own in self._problems.items() if path not in set_aside for one in own]
        return Assembled(runs, problems, self._listings, self._unused | rejected)

    def _update(self, folder: Path, step_key: str | None) -> None:
        logs = sorted(self._by_folder[folder].values(), key=lambda log: log.path.parts)
        parts = [part for log in logs for part in log.parts(step_key)]
        self._assembler.update(folder, parts, self._states.skipped_in(folder))
        for log in logs:
            self._problems.pop(log.path, None)
            matters = log.role is not FileRole.CONFIG or self._assembler.has_runs(folder)
            if matters and (problems := log.problems()):
                self._problems[log.path] = problems


def _unused_account(log: LogReader) -> FileAccount | None:
    """What the file is unless a run takes it. None leaves that to the assembler."""
    is_empty = log.role is FileRole.METRICS and not log.row_count
    return log.rejection or (_NO_ROWS if is_empty else _WITHOUT_A_RUN.get(log.role))


def _folder_of(log: LogReader) -> Path:
    return sample_folder_of(log.path) if log.reads_samples else log.folder
