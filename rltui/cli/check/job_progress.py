"""For `check --follow`: which runs have moved since it started, and which failures really ended a job."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from rltui.jobs.monitor import JobMonitor
from rltui.model.catalog import Catalog
from rltui.model.job import Job
from rltui.model.last_row import LastRow
from rltui.model.run import LIVE_GAPS, LIVE_SECONDS, Run

# A printed failure is an old one if the log has been silent for this long when watching starts.
OLD_FAILURE_SECONDS = 600.0


class NewRuns:
    """Tells the runs that appeared or gained rows from those that were there at the start."""

    def __init__(self, at_start: Sequence[Run]) -> None:
        self._started = time.time()
        self._at_start = {run.id: (run.modified, LastRow.of(run)) for run in at_start}

    def is_new(self, run: Run) -> bool:
        if run.id not in self._at_start:
            # An old run that was moved keeps its time. A file server's clock may be a little behind.
            return run.modified > self._started - LIVE_SECONDS
        # A relaunch's first output lands beside the old rows, whose findings must not count.
        modified, last_row = self._at_start[run.id]
        return run.modified != modified and not last_row.is_last_in(run)


class GuardJobs:
    """Gives runs their jobs. A guard inside a Slurm job passes over those that ended before it started."""

    def __init__(self) -> None:
        self._monitor = JobMonitor(core_share=0.05)
        self._own = os.environ.get("SLURM_JOB_ID")
        self._seen_running: set[str | None] = {None, self._own}

    def added_to(self, catalog: Catalog) -> Catalog:
        linked = self._monitor.polled(catalog)
        self._seen_running.update(run.job.slurm_id for run in linked.runs if run.job and not run.job.exited)
        runs = [
            catalog.by_id[run.id] if run.job and run.job.slurm_id not in self._seen_running else run
            for run in linked.runs
        ]
        return replace(linked, runs=tuple(runs)) if self._own else linked


def may_go_on(run: Run, is_recent: bool) -> bool:
    """A caught traceback reads like a fatal one, and a start-up or evaluation may be silent for long."""
    info, job = run.history.info, run.job or Job()
    is_old = not (is_recent or job.running or job.is_queued) and is_silent(run, OLD_FAILURE_SECONDS)
    return info.outcome == "failed" and bool(info.may_go_on) and not (is_old or job.exited)


def is_silent(run: Run, seconds: float) -> bool:
    """Whether none of its logs was written for this long, nor for several of its usual gaps."""
    return (run.offline_since or time.time()) - run.modified >= max(seconds, LIVE_GAPS * (run.usual_gap or 0))


def without_failure(run: Run) -> Run:
    info = replace_fields(run.history.info, outcome=None, reason=None, failure_offset=None)
    return run.memoize("without-failure", None, lambda: replace(run, history=replace(run.history, info=info)))
