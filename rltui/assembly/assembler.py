"""Builds named runs from the histories of files, redoing only what has changed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rltui.assembly.checkpoints import CheckpointOwners, checkpoints_of
from rltui.assembly.configs import configs_beside, with_config
from rltui.assembly.evidence import doubtful_runs, why_not_a_run
from rltui.assembly.log_groups import LogGroup, LogPart, group_parts, name_without_worker
from rltui.assembly.merging import merged_history, on_run_steps
from rltui.assembly.naming import NameSource, name_runs
from rltui.assembly.run_matcher import RunLogs, RunMatcher
from rltui.assembly.sample_owners import SampleOwners
from rltui.model.file_account import FileAccount
from rltui.model.history import ROW_NUMBERS
from rltui.model.run import Checkpoint, ConsoleLog, LoadOptions, Run, RunLog
from rltui.model.run_info import RunInfo
from rltui.parsers.api import FileRelation, FileRole
from rltui.storage.trainer_folders import checkpoint_step, job_folder, launch_folder_of
from rltui.storage.walk import Folder

_INDEX = FileAccount("side-file", "it lists the run's checkpoints")


class _RunFiles(NamedTuple):
    """What depends on a run's paths alone. It is slow to work out, and new rows do not change it."""

    key: object
    files: tuple[Path, ...]
    configs: list[LogPart]
    accounts: dict[Path, FileAccount]
    name_source: NameSource


class Assembler:
    def __init__(self, folders: Mapping[Path, Folder], samples: SampleOwners) -> None:
        self.shows_samples = False  # as runs, because there are no other logs
        self._folders, self._samples = folders, samples
        self._groups: dict[Path, list[LogGroup]] = {}
        self._skipped_states: dict[Path, list[Path]] = {}
        self._configs: dict[str, list[LogPart]] = {}  # by folder
        self._invalid_folders: set[Path] = set()
        self._matcher = RunMatcher()
        self._rejected: dict[RunLogs, str] = {}  # with the reason, unless each log has its own
        self._checkpoints = CheckpointOwners(folders)
        self._saved: Mapping[str, list[Checkpoint]] = {}  # by run id, as the runs have them
        self._runs: dict[RunLogs, Run] = {}
        self._run_files: dict[str, _RunFiles] = {}  # by run id
        self._ids: dict[tuple[Path, str], str] = {}
        self._name_sources: list[NameSource] = []
        self._names: list[str] = []

    def update(self, folder: Path, parts: list[LogPart], skipped_states: list[Path]) -> None:
        """Replace what is known of a folder's logs."""
        configs = [
            part for part in parts if part.format.role is FileRole.CONFIG and part.history.info != RunInfo()
        ]
        parts = [part for part in parts if part.format.role is not FileRole.CONFIG]
        if configs != self._configs.get(str(folder), []) or bool(parts) != (folder in self._groups):
            self._configs[str(folder)] = configs
            self.invalidate(folder)
        if parts:
            self._groups[folder], self._skipped_states[folder] = group_parts(folder, parts), skipped_states
        elif folder in self._groups:
            del self._groups[folder], self._skipped_states[folder]

    def invalidate(self, folder: Path) -> None:
        """The runs in or just above this folder may have other configs or checkpoints now."""
        self._invalid_folders.update((folder, folder.parent))
        self._checkpoints.invalidate(folder)

    def has_runs(self, folder: Path) -> bool:
        return folder in self._groups or job_folder(folder) in self._groups

    def runs(self, options: LoadOptions) -> tuple[Run, ...]:
        matched = self._match()
        self._drop_invalid_runs()
        ids = self._identify(matched)
        self._run_files = {run_id: self._run_files[run_id] for run_id in ids}
        name_sources = [files.name_source for files in self._run_files.values()]
        if name_sources != self._name_sources:
            self._name_sources, self._names = name_sources, name_runs(name_sources)
        self._runs = {
            logs: self._runs.get(logs) or self._build(logs, run_id, name, options)
            for logs, run_id, name in zip(matched, ids, self._names)
        }
        files = {run.id: run.files for run in self._runs.values()}
        owned = self._samples.by_run(self._runs.values(), files)
        saved = self._checkpoints.by_run(self._runs.values(), files)
        runs: list[Run] = []
        for (logs, run), name in zip(self._runs.items(), self._names):
            samples = run.files if self.shows_samples else owned.get(run.id, ())
            is_same = run.name == name and (samples is run.sample_sources or samples == run.sample_sources)
            if not is_same or saved.get(run.id) != self._saved.get(run.id):
                checkpoints = checkpoints_of(run.history, saved.get(run.id, ()))
                run = self._runs[logs] = replace(
                    run, name=name, sample_sources=samples, checkpoints=checkpoints
                )
            runs += [run, *run.earlier_attempts] if options.all_attempts else [run]
        self._saved = saved
        return tuple(runs)

    def _match(self) -> list[RunLogs]:
        # In order of path, so that a close call does not depend on which folder was read first.
        groups = [group for folder in sorted(self._groups, key=str) for group in self._groups[folder]]
        matched = self._matcher.match([one for one in groups if one.format.role is not FileRole.SAMPLES])
        self._rejected = {
            logs: "" for logs in matched if logs not in self._runs and all(map(why_not_a_run, logs))
        }
        self._rejected |= doubtful_runs([logs for logs in matched if logs not in self._rejected])
        matched = [logs for logs in matched if logs not in self._rejected]
        samples = (one for one in groups if one.format.role is FileRole.SAMPLES and not why_not_a_run(one))
        sample_runs: list[RunLogs] = [] if matched else [(group,) for group in samples]
        self.shows_samples = bool(sample_runs)
        return matched or sample_runs

    def rejected_files(self) -> dict[Path, FileAccount]:
        """The logs that were read but are not runs, as of the last call of `runs`."""
        return {
            part.path: FileAccount(
                "table" if group.history.series else "skipped", why_not_a_run(group) or doubt
            )
            for logs, doubt in self._rejected.items()
            for group in logs
            for part in group.parts
        }

    def _drop_invalid_runs(self) -> None:
        folders, self._invalid_folders = self._invalid_folders, set()
        for logs in list(self._runs) if folders else ():
            if any(group.folder in folders or group.job_folder in folders for group in logs):
                del self._run_files[self._runs.pop(logs).id]

    def _identify(self, matched: list[RunLogs]) -> list[str]:
        """The runs' ids. Each of them then has its entry in `_run_files`."""
        built = [self._runs.get(logs) for logs in matched]
        taken = {run.id for run in built if run}
        ids = [run.id if run else self._choose_id(logs, taken) for logs, run in zip(matched, built)]
        for logs, run, run_id in zip(matched, built, ids):
            if not run:
                self._update_files(logs, run_id)
        return ids

    def _build(self, logs: RunLogs, run_id: str, name: str, options: LoadOptions) -> Run:
        _, files, configs, accounts, _ = self._run_files[run_id]
        history = with_config(merged_history(logs), configs)
        arrivals = [part.arrivals for group in logs for part in group.parts if part.arrivals]
        return Run(
            id=run_id,
            name=name,
            path=files[0]
            if len(files) == 1
            else logs[0].job_folder
            if len(logs) > 1 and not logs[1].is_copy
            else logs[0].folder,
            files=files,
            formats=tuple(dict.fromkeys(group.format.id for group in logs)),
            history=history,
            modified=max(group.modified for group in logs),
            checkpoints=checkpoints_of(history, self._saved.get(run_id, ())),
            file_accounts=accounts,
            logs=tuple(RunLog(one.path, _run_key(one), one.history) for group in logs for one in group.parts),
            arrivals=max(arrivals, key=lambda one: one.last_seen, default=None),
            consoles=_consoles(logs),
            chosen_roles=options.roles,
        )

    def _update_files(self, logs: RunLogs, run_id: str) -> None:
        first, paths = logs[0], [part.path for group in logs for part in group.parts]
        skipped, info = self._skipped_states[first.folder], first.history.info
        neighbours = [len(self._groups[group.folder]) for group in logs]
        key = (
            paths,
            skipped,
            neighbours,
            first.format.id,
            first.history.step_key,
            info.name,
            "output_dir" in info.config,
        )
        if run_id not in self._run_files or self._run_files[run_id].key != key:
            configs = (configs_beside(group, self._configs, self._groups, self._folders) for group in logs)
            in_checkpoints = first.format.files_in_folder is FileRelation.SNAPSHOTS and any(
                part.path.parent != first.folder for part in first.parts
            )
            originals = [part.path for group in logs if not group.is_copy for part in group.parts]
            found = next(filter(None, configs), [])
            is_alone = sum(other.format is first.format for other in self._groups[first.folder]) == 1
            self._run_files[run_id] = _RunFiles(
                key,
                tuple(dict.fromkeys(originals + skipped * in_checkpoints)),
                found,
                _file_accounts(logs, found, skipped * in_checkpoints),
                _name_source(first, in_checkpoints, is_alone),
            )

    def _choose_id(self, logs: RunLogs, taken: set[str]) -> str:
        """Prefers an id that one of the run's files had before, so that a selected run stays selected."""
        members = [(part.path, _run_key(part)) for group in logs for part in group.parts]
        known = [self._ids[member] for member in members if member in self._ids]
        if len(members) == len(known) == 1 and known[0] not in taken:
            taken.add(known[0])
            return known[0]
        new = [f"{path}#{run_key}" if run_key else str(path) for path, run_key in members]
        if checkpoint_step(members[-1][0].parent) is not None:
            new.insert(0, str(logs[0].folder))
        chosen = next((option for option in known + new if option not in taken), f"{new[0]}+{len(taken)}")
        taken.add(chosen)
        self._ids.update(dict.fromkeys(members, chosen))
        return chosen


def _run_key(part: LogPart) -> str:
    return part.run_key + f"#{part.launch}" * bool(part.launch)


def _consoles(logs: RunLogs) -> tuple[ConsoleLog, ...]:
    """W&B's copy of the console is used only if there is no other."""
    consoles = [group for group in logs if group.is_console]
    return tuple(
        ConsoleLog(
            one.path, one.parts[0].size, on_run_steps(one, logs).offsets, one.history.info.failure_offset
        )
        for one in [group for group in consoles if not group.is_console_copy] or consoles
    )


def _file_accounts(logs: RunLogs, configs: list[LogPart], skipped: list[Path]) -> dict[Path, FileAccount]:
    accounts = dict.fromkeys(
        skipped, FileAccount("side-file", "a later checkpoint's state holds the same history")
    )
    for part in configs:
        is_index = bool(part.history.info.saved_to)
        accounts[part.path] = _INDEX if is_index else FileAccount("config", "it holds the run's settings")
    for group in reversed(logs):
        if group.is_copy and not group.is_console:
            account = FileAccount("side-file", f"its values repeat those in {logs[0].path.name}")
        else:
            counted = "row" if group.history.step_key == ROW_NUMBERS else f"`{group.history.step_key}`"
            holds = f"metrics by {counted}" if group.history.series else "no metrics"
            account = FileAccount("log", f"{group.format.id} with {holds}")
        accounts.update((part.path, account) for part in group.parts)
    return accounts


def _name_source(group: LogGroup, in_checkpoints: bool, is_alone: bool) -> NameSource:
    logged, log_format = group.history.info.name or group.parts[0].run_key, group.format
    if wandb_folder := group.wandb_folder:
        run_id = wandb_folder.name.rpartition("-")[2]
        return NameSource(group.folder / run_id, "", logged, log_format.id, needs_parent=True)
    if log_format.files_in_folder is FileRelation.RELAUNCHES and not (
        is_alone and group.parts[0].is_trainer_launch
    ):
        return NameSource(launch_folder_of(group.path), "", logged, log_format.id)
    if log_format.files_in_folder is FileRelation.PARALLEL_WORKERS:
        return NameSource(group.folder, name_without_worker(group.path), logged, log_format.id)
    by_folder = in_checkpoints or log_format.named_by_folder or len(group.parts) > 1
    return NameSource(group.folder, "" if by_folder else group.path.name, logged, log_format.id)
