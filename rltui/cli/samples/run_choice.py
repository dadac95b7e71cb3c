"""Finds the samples that `rltui samples` was asked for."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from rltui.cli.options import RunSource
from rltui.cli.output import as_typed, fail, warn
from rltui.cli.reading import read_runs
from rltui.loading.loader import Loader
from rltui.model.run import Run
from rltui.parsers.api import FileRole, NotALog, UnreadableFile
from rltui.parsers.registry import detect
from rltui.storage.trainer_folders import job_folder, log_folder_of
from rltui.text.name_patterns import suggestion

# The folder above a log may be a whole disk.
SEARCH_SECONDS = 5.0


def is_sample_file(path: Path) -> bool:
    try:
        return detect(path).role is FileRole.SAMPLES
    except (OSError, NotALog, UnreadableFile):
        return False


def chosen_run(source: RunSource, name: str | None) -> Run:
    """The run with this name; else the only run, or the only one that has sample files."""
    runs = read_runs(source).runs
    if name is not None:
        named = [run for run in runs if run.name == name] or [run for run in runs if name in run.names]
        if not named:
            fail(f"no run is named {name!r}{suggestion(name, [run.name for run in runs])}")
        runs = (named[0],)
    if len(runs) == 1:
        return runs[0] if runs[0].sample_files else _with_samples_beside(runs[0], source)
    with_samples = [run for run in runs if run.sample_files]
    if len(with_samples) != 1:
        fail(f"found {len(runs)} runs; choose one with --run NAME: {_names(with_samples or runs)}")
    warn(f"of {len(runs)} runs, only {with_samples[0].name} has sample files")
    return with_samples[0]


def _names(runs: Sequence[Run]) -> str:
    return ", ".join(repr(run.name) for run in runs[:5]) + ", …" * (len(runs) > 5)


def _with_samples_beside(run: Run, source: RunSource) -> Run:
    """The path may be that of the log alone, while the samples lie elsewhere in the job's folder."""
    folder = job_folder(log_folder_of(run.files[0]))
    if run.host or any(folder.is_relative_to(path.absolute()) for path in source.paths):
        return run
    loader, deadline = Loader([folder], source.options, final=True), time.monotonic() + SEARCH_SECONDS
    try:
        while loader.advance():
            if time.monotonic() > deadline:
                warn(f"{as_typed(folder)} is too large to search for samples; open it, and add --run NAME")
                return run
        same = [other for other in loader.catalog().runs if run.files[0] in other.files]
        return next((other for other in same if other.id == run.id or len(same) == 1), run)
    finally:
        loader.close()
