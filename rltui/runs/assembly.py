"""Puts the histories of files together as named runs, redoing only what changed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rltui.runs.checkpoints import checkpoint_step, checkpoints_of, saved_in
from rltui.runs.log import Log
from rltui.runs.naming import Origin, name_runs
from rltui.runs.run import Checkpoint, Options, Run
from rltui.runs.strands import STATE_FORMAT, Piece, Strand, strands_in
from rltui.runs.walk import Folder

Job = tuple[Strand, ...]


class _Built(NamedTuple):
    run: Run
    origin: Origin
    attempts: tuple[Run, ...] = ()


class Assembly:
    def __init__(self, folders: Mapping[Path, Folder]) -> None:
        self._folders = folders
        self._strands: dict[Path, list[Strand]] = {}
        self._unread: dict[Path, list[Log]] = {}
        self._built: dict[Job, _Built] = {}
        self._ids: dict[tuple[Path, str], str] = {}
        self._names: tuple[list[Origin], list[str]] = ([], [])

    def update(self, home: Path, logs: Iterable[Log], unread: list[Log], options: Options) -> None:
        """Take in a job folder's logs. `unread` are older copies of its state file."""
        pieces = [
            Piece(log, stream, history)
            for log in logs
            for stream, history in log.histories(options.step_key).items()
        ]
        if pieces:
            self._strands[home], self._unread[home] = strands_in(home, pieces), unread
        elif home in self._strands:
            del self._strands[home], self._unread[home]

    def runs(self, options: Options) -> tuple[Run, ...]:
        jobs: list[Job] = [(strand,) for strands in self._strands.values() for strand in strands]
        taken = {self._built[job].run.id for job in jobs if job in self._built}
        self._built = {job: self._built.get(job) or self._build(job, taken, options) for job in jobs}
        origins = [built.origin for built in self._built.values()]
        if origins != self._names[0]:
            self._names = (origins, name_runs(origins))
        runs: list[Run] = []
        for (job, built), name in zip(self._built.items(), self._names[1]):
            if built.run.name != name:
                run = replace(built.run, name=name)
                built = self._built[job] = _Built(run, built.origin, _attempts_of(run))
            runs.append(built.run)
            if options.all_attempts:
                runs.extend(built.attempts)
        return tuple(runs)

    def _build(self, job: Job, taken: set[str], options: Options) -> _Built:
        lead = job[0]
        history = lead.history
        logs = [piece.log for strand in job for piece in strand.pieces]
        in_checkpoints = any(log.path.parent != lead.home for log in logs) and lead.format == STATE_FORMAT
        files = tuple(dict.fromkeys(log.path for log in logs + self._unread[lead.home] * in_checkpoints))
        first = lead.pieces[0]
        run = Run(
            id=self._identify(job, taken),
            name="",
            path=files[0] if len(files) == 1 else lead.home,
            files=files,
            formats=tuple(dict.fromkeys(strand.format for strand in job)),
            history=history,
            modified=max(log.modified for log in logs),
            checkpoints=checkpoints_of(history, self._checkpoints_on_disk(job, files)),
            growth=max((log.growth for log in logs if log.growth), key=lambda seen: seen[0], default=None),
            chosen_roles=options.roles,
        )
        file = "" if in_checkpoints else first.log.path.name
        return _Built(run, Origin(lead.home, file, history.facts.name or first.stream))

    def _checkpoints_on_disk(self, job: Job, files: tuple[Path, ...]) -> list[Checkpoint]:
        found = [
            Checkpoint(float(step), file.parent)
            for file in files
            if (step := checkpoint_step(file.parent)) is not None
        ]
        for strand in job:
            rivals = [other for other in self._strands[strand.home] if other.format == strand.format]
            if found or len(rivals) == 1:
                found.extend(saved_in(strand.home, self._folders))
        return found

    def _identify(self, job: Job, taken: set[str]) -> str:
        """The id that any of the job's files had before, so that a selected run stays selected."""
        members = [(piece.log.path, piece.stream) for strand in job for piece in strand.pieces]
        known = [self._ids[member] for member in members if member in self._ids]
        fresh = [f"{path}#{stream}" if stream else str(path) for path, stream in members]
        if checkpoint_step(members[-1][0].parent) is not None:
            fresh.insert(0, str(job[0].home))
        chosen = next((option for option in known + fresh if option not in taken), f"{fresh[0]}+{len(taken)}")
        taken.add(chosen)
        self._ids.update(dict.fromkeys(members, chosen))
        return chosen


def _attempts_of(run: Run) -> tuple[Run, ...]:
    return tuple(
        replace(
            run,
            id=f"{run.id}~{number}",
            name=f"{run.name}~{number}",
            history=history,
            checkpoints=(),
            growth=None,
            is_attempt=True,
        )
        for number, history in enumerate(run.history.attempts, 1)
    )
