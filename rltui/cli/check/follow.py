"""Watches runs for `rltui check --follow`."""

from __future__ import annotations

import gc
import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rltui.cli.check.events import GuardEvents, SweepEnd
from rltui.cli.check.job_progress import GuardJobs, NewRuns, is_silent, may_go_on, without_failure
from rltui.cli.check.links import LinkReports
from rltui.cli.formulas import FollowedFormulas
from rltui.cli.options import RunSource
from rltui.cli.output import as_typed, warn
from rltui.cli.where import FollowedFilter, matching_with_measures
from rltui.findings.background import with_clock_findings
from rltui.findings.checker import check_run
from rltui.findings.finding import ALERT, SEVERITIES, CheckResult, Finding
from rltui.findings.past_alarms import with_past_alarms
from rltui.findings.rules.crash_and_stall import STALL_SECONDS
from rltui.findings.rules.disk import DISK_FULL
from rltui.findings.rules.time_limit import TIME_LIMIT
from rltui.loading.follower import POLL_SECONDS
from rltui.loading.loader import Loader
from rltui.loading.measured_runs import CatalogMeasurer
from rltui.metrics.derived import measures_used, with_formulas
from rltui.model.catalog import Catalog
from rltui.model.run import LIVE_SECONDS, Run
from rltui.notify.events import Event
from rltui.storage.files import stamp_of
from rltui.text.name_patterns import natural_key

# Without --idle-timeout, how long to wait for a job to go on after a printed failure.
FAILURE_WAIT_SECONDS = 3600.0


def stopping_findings(result: CheckResult, level: int) -> list[Finding]:
    """Those for which `check --follow` exits 1. A job that is short of time or disk is still healthy."""
    ongoing = [finding for finding in result.findings if finding.ongoing and finding.rank >= level]
    return [finding for finding in ongoing if finding.kind not in (TIME_LIMIT, DISK_FULL)]


def must_stop(run: Run, level: int) -> bool:
    findings = stopping_findings(_result(run), level)
    # A long evaluation logs no row either, but it prints.
    return any(finding.kind != "stalled" or is_silent(run, STALL_SECONDS) for finding in findings)


class RunWatcher:
    def __init__(
        self,
        source: RunSource,
        measurer: CatalogMeasurer,
        level: int,
        idle_timeout: float | None,
        announce: Callable[[Run, Finding], None],
        wait_for_new: bool,
        run_filter: FollowedFilter,
        notify: Callable[[Event], None] | None,
    ) -> None:
        self.catalog = Catalog()
        self.results: dict[str, CheckResult] = {}
        self._loader = Loader(source.paths, source.options)
        self._links = LinkReports()
        self._formulas = source.options.formulas
        self._followed_formulas = FollowedFormulas(self._formulas)
        self._steps_at_start: dict[str, float] | None = None  # by run id
        self._measurer = measurer
        self._level = level
        self._idle_timeout = idle_timeout
        self._announce = announce
        self._wait_for_new = wait_for_new
        self._filter = run_filter
        self._events = GuardEvents(notify) if notify else None
        self._sweep_end = SweepEnd(idle_timeout) if level >= len(SEVERITIES) else None
        self._new_runs: NewRuns | None = None
        self._jobs = GuardJobs()
        self._unconfirmed: set[str] = set()  # the runs whose job may go on after a printed failure
        self._once_unconfirmed: set[str] = set()
        self._reported: set[tuple[object, ...]] = set()
        self._seen_live: set[str] = set()
        self._starting: set[Path] = set()  # new W&B files that hold no metrics yet

    def watch(self) -> bool:
        """Returns True for an ongoing finding, and False once the runs finish or the idle timeout passes."""
        gc.enable()
        changed_at, state = time.monotonic(), None
        while True:
            started = time.monotonic()
            deciding = self._check()
            if any(must_stop(run, self._level) or self._has_new_alert(run) for run in deciding):
                return True
            if not self._links.down and self._is_over(deciding):
                break
            if state != (state := [(run.id, run.modified, run.last_step) for run in self.catalog.runs]):
                changed_at = time.monotonic()
            if self._idle_timeout is not None and time.monotonic() - changed_at >= self._idle_timeout:
                self._links.fail_if_down()
                warn(f"{'nothing new' if deciding else 'no run appeared'} in {self._idle_timeout:g} s")
                break
            time.sleep(max(POLL_SECONDS, min(10, 5 * (time.monotonic() - started))))
            self._loader.start_poll()
        # The job did not go on after its printed failure.
        self._notify(self._judged(self.catalog.runs))
        self._followed_formulas.finish()
        return False

    def _has_new_alert(self, run: Run) -> bool:
        """One that fired while the guard watched counts, even if it was over by the next poll."""
        since = (self._steps_at_start or {}).get(run.id, -math.inf)
        alerts = (one for one in _result(run).alarms if one.kind == ALERT and one.rank >= self._level)
        return any((alert.end_step or 0) > since for alert in alerts)

    def _note_steps(self, runs: tuple[Run, ...]) -> None:
        """A job that goes back to a checkpoint trains those steps anew."""
        steps = {run.id: run.last_step for run in runs if run.last_step is not None}
        before = steps if self._steps_at_start is None else self._steps_at_start
        self._steps_at_start = {key: min(step, steps.get(key, step)) for key, step in before.items()}

    def _matching(self, catalog: Catalog) -> Catalog:
        """With measures and derived metrics, which the filter may name."""
        where, matching, measure = self._filter.where, self._filter.matching, self._measurer.measure
        if measures_used(self._formulas.derived):
            catalog = with_formulas(measure(catalog), self._formulas)
            return replace(catalog, runs=tuple(matching(catalog.runs)))
        return matching_with_measures(with_formulas(catalog, self._formulas), where, matching, measure)

    def _is_over(self, deciding: list[Run]) -> bool:
        if self._sweep_end and self._seen_live:
            have_ended = bool(deciding) and all(self._has_ended(run) or _was_killed(run) for run in deciding)
            # One that was already silent when the watch began decides nothing, but is part of the sweep.
            is_running = any(r.job and r.job.running and not self._has_ended(r) for r in self.catalog.runs)
            return self._sweep_end.is_reached(deciding, have_ended and not is_running)
        return bool(deciding) and all(map(self._has_ended, deciding))

    def _notify(self, runs: tuple[Run, ...]) -> None:
        if self._events:
            # A sweep's run that dies before its first row leaves only a console, which is not judged.
            ids = {run.id for run in runs}
            runs += tuple(run for run in self.catalog.runs if run.id not in ids and _has_died(run))
            self._events.update(runs, {run.id: _result(run) for run in runs})

    def _has_ended(self, run: Run) -> bool:
        if run.state(time.time()) in ("finished", "failed"):
            return True
        has_own_limit = self._idle_timeout is not None
        return run.id in self._unconfirmed and not has_own_limit and is_silent(run, FAILURE_WAIT_SECONDS)

    def _check(self) -> list[Run]:
        """Check the runs that changed, and return the runs that decide the outcome."""
        catalog, now = self._loader.read_all(), time.time()
        self._links.update(catalog)
        runs = tuple(sorted(catalog.runs, key=lambda run: natural_key(run.name)))
        self._note_steps(runs)
        self._new_runs = self._new_runs or NewRuns(runs)
        self._seen_live.update(r.id for r in runs if r.id not in self._seen_live and self._is_live(r, now))
        # Only now: a relaunch that holds an old run's log does not make the old rows count.
        runs = tuple(map(self._jobs.added_to(catalog).by_id.__getitem__, (run.id for run in runs)))
        if self._wait_for_new:
            runs = tuple(run for run in runs if run.id in self._seen_live)
        self.catalog = self._matching(replace(catalog, runs=runs))
        self._followed_formulas.check(self.catalog.runs)
        left_out = {run.id for run in runs}.difference(self.catalog.by_id)
        self._seen_live -= left_out
        if not self._wait_for_new:
            self._track_starting_jobs(catalog, now)
        runs = self.catalog.runs
        self.results = {
            run.id: with_past_alarms(_result(run), self.results.get(run.id), run.last_step) for run in runs
        }
        if (self._starting or not runs) and self._first_time("waiting"):
            warn(f"waiting for a run to {'match --where' if left_out else 'start'}")
        for problem in self.catalog.problems:
            is_missing_root = problem.path in catalog.roots and not catalog.runs
            is_told = is_missing_root or problem.path in self._links.down
            if not is_told and self._first_time(problem.path, problem.cause):
                warn(f"{as_typed(problem.path)}: {problem.message}")
        runs = self._without_unconfirmed_failures(self._judged(runs))
        self._notify(runs)
        for run in runs:
            for finding in _result(run).alarms:
                if self._first_time(run.id, finding.kind, finding.metric, finding.severity, finding.alert):
                    self._announce(run, finding)
        # Last week's failure in the same folder must not cancel tonight's job.
        if not self._seen_live and self._starting:
            return []
        current = self._seen_live or self._once_unconfirmed or {run.id for run in runs}
        return [run for run in runs if run.id in current and not run.is_attempt]

    def _judged(self, runs: tuple[Run, ...]) -> tuple[Run, ...]:
        if any(run.id in self._seen_live and run.last_step is not None for run in runs):
            # A console without rows may be that of a job that logs them elsewhere, and did train.
            runs = tuple(run for run in runs if run.last_step is not None or not run.consoles)
        return runs

    def _is_live(self, run: Run, now: float) -> bool:
        """A job that was cancelled a minute ago still looks live, so --wait-for-new asks for more."""
        assert self._new_runs is not None
        return self._new_runs.is_new(run) or (not self._wait_for_new and run.state(now) == "live")

    def _without_unconfirmed_failures(self, runs: tuple[Run, ...]) -> tuple[Run, ...]:
        recent = self._seen_live | self._once_unconfirmed
        self._unconfirmed = {run.id for run in runs if may_go_on(run, run.id in recent)}
        self._once_unconfirmed |= self._unconfirmed
        for run in runs:
            if run.id in self._unconfirmed and self._first_time(run.id, "error", run.history.info.reason):
                warn(f"{run.name}: the log ends with an error; waiting to see whether the job goes on")
        return tuple(without_failure(run) if run.id in self._unconfirmed else run for run in runs)

    def _track_starting_jobs(self, catalog: Catalog, now: float) -> None:
        """W&B writes in blocks, so a job's file can stay empty for minutes after it starts."""
        self._seen_live.update(run.id for run in catalog.runs if not self._starting.isdisjoint(run.files))
        empty = set() if self._seen_live else _wandb_files_without_a_run(catalog)
        self._starting = {path for path in empty if path in self._starting or _is_new(path, now)}

    def _first_time(self, *what: object) -> bool:
        is_first = what not in self._reported
        self._reported.add(what)
        return is_first


def _wandb_files_without_a_run(catalog: Catalog) -> set[Path]:
    found = {
        folder / name
        for folder, listing in catalog.folders.items()
        for name in listing.files
        if name.endswith(".wandb")
    }
    found.update(root for root in catalog.roots if root.suffix == ".wandb")
    return found.difference(*(run.files for run in catalog.runs), *(r.file_accounts for r in catalog.runs))


def _was_killed(run: Run) -> bool:
    """It left no record of its end, and has had the time to be reported as stalled."""
    return bool(run.job and run.job.exited) and is_silent(run, STALL_SECONDS)


def _has_died(run: Run) -> bool:
    info = run.history.info
    return info.outcome == "failed" and (not info.may_go_on or bool(run.job and run.job.exited))


def _is_new(path: Path, now: float) -> bool:
    try:
        return now - stamp_of(path).modified < LIVE_SECONDS
    except OSError:
        return False


def _result(run: Run) -> CheckResult:
    return with_clock_findings(check_run(run), run, time.time())
