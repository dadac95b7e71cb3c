"""Checks runs on a background thread as they change, using a small share of a core."""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from rltui.findings.finding import CheckResult
from rltui.findings.past_alarms import with_past_alarms
from rltui.model.formulas import Formulas
from rltui.model.history import History
from rltui.model.run import Checkpoint, Run
from rltui.model.series import Series
from rltui.model.text_measures import CHARS

# After re-checking a run, pause for this many times as long as the check took.
SHOWN_PAUSE, QUIET_PAUSE, OTHER_PAUSE = 50, 100, 600
# A check of a run with no newer row than this is likely to hold for a while, and so is worth more.
QUIET_SECONDS = 4.0
# While checks go on, their results are shown this often, and less so where there are thousands of runs.
PUBLISH_SECONDS, PUBLISH_SECONDS_PER_RUN = 0.5, 0.0002
# A request comes with a key's frame, which is sent first: looking through many runs would hold it up.
FRAME_SECONDS = 0.02
# Stalls, and runs that have gone, are noticed this often.
IDLE_SECONDS = 5.0
FIRST_CHECKS_SECONDS = 1.0
# A check reads most of a run's columns. Those that are mapped from disk are let go after this many runs.
RELEASE_RUNS = 128

CheckResults = Mapping[str, CheckResult]  # by run id


def with_clock_findings(result: CheckResult, run: Run, now: float) -> CheckResult:
    """Adds the findings that depend on the clock or the box, and so cannot be cached."""
    if not (run.arrivals or run.job or run.disk_shortage):
        return result
    from rltui.findings.rules.crash_and_stall import stalled
    from rltui.findings.rules.disk import disk_full
    from rltui.findings.rules.time_limit import time_limit

    timed = (stalled(run, now) or time_limit(run, now)) if run.arrivals or run.job else None
    for due in filter(None, (timed, disk_full(run))):
        incident = max((finding.incident for finding in result.findings), default=0) + 1
        result = result._replace(findings=(*result.findings, replace(due, incident=incident)))
    return result


class _Checked(NamedTuple):
    # Weak, because minutes can pass before the next check, and an old history can be large.
    history: weakref.ref[History]
    checkpoints: tuple[Checkpoint, ...]
    measures: Series | None  # one of them, since they are replaced together
    formulas: Formulas
    result: CheckResult
    time: float
    step_count: int

    def is_current(self, run: Run) -> bool:
        is_same_text = self.measures is run.derived.get(CHARS)
        return self.history() is run.history and self.checkpoints == run.checkpoints and is_same_text


class BackgroundChecker:
    def __init__(self) -> None:
        self.reports: CheckResults = {}
        self.on_change: Callable[[], object] = lambda: None
        # Called in the thread each time that the reports are gathered, changed or not, except while loading.
        self.on_reports: Callable[[Sequence[Run], CheckResults], object] = lambda runs, reports: None
        # Called between runs; returns when the screen has nothing to do.
        self.wait_for_idle: Callable[[], object] = lambda: None
        self._requested: tuple[Sequence[Run], Sequence[Run], bool] = ((), (), False)
        self._checked: dict[str, _Checked] = {}
        self._unchecked: Iterator[Run] = iter(())  # of the requested runs, each looked at once
        self._scanned: Sequence[Run] = ()
        self._maybe_stale: Sequence[Run] = ()  # of those; a key must not start a search through all
        self._paused_until = dict.fromkeys((SHOWN_PAUSE, QUIET_PAUSE, OTHER_PAUSE), 0.0)
        self._wake = threading.Event()
        self._has_checked_all = threading.Event()
        self._stopped = False

    def start(self) -> None:
        threading.Thread(target=self._work, name="rltui-checker", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def wait_for_first_checks(self) -> None:
        """For other work that would slow them. With thousands of runs, it does not wait for all."""
        self._has_checked_all.wait(FIRST_CHECKS_SECONDS)

    def request(self, runs: Sequence[Run], shown: Sequence[Run], loading: bool) -> None:
        """Shown runs are checked first. While loading, they are checked once and the others wait."""
        if (runs, shown, loading) != self._requested:
            self._requested = (runs, shown, loading)
            self._wake.set()

    def _work(self) -> None:
        published_at, has_changes = 0.0, False
        short_of_disk: list[str] = []
        while not self._stopped:
            self._wake.clear()
            run, pause, wait = self._next()
            if run is not None:
                self.wait_for_idle()
                has_changes = self._check(run, pause) or has_changes
            elif (short := [one.id for one in self._requested[0] if one.disk_shortage]) != short_of_disk:
                short_of_disk, has_changes = short, True
            quiet = time.monotonic() - published_at
            is_due = quiet > PUBLISH_SECONDS + PUBLISH_SECONDS_PER_RUN * len(self._requested[0])
            if (has_changes and (run is None or is_due)) or quiet > IDLE_SECONDS:
                self._publish()
                published_at, has_changes = time.monotonic(), False
            if run is None:
                if self._scanned:
                    self._has_checked_all.set()
                self._wake.wait(wait)
                time.sleep(FRAME_SECONDS)

    def _check(self, run: Run, pause: int) -> bool:
        """Returns whether the run's result has changed."""
        from rltui.findings.checker import check_run

        started = time.thread_time()
        before = self._checked.get(run.id)
        result = with_past_alarms(check_run(run), before.result if before else None, run.last_step)
        self._checked[run.id] = _Checked(
            weakref.ref(run.history),
            run.checkpoints,
            run.derived.get(CHARS),
            run.formulas,
            result,
            time.monotonic(),
            len(run.history.steps),
        )
        if before is None and not len(self._checked) % RELEASE_RUNS:
            from rltui.storage.mapped_arrays import release_pages

            release_pages()
        if pause:
            self._paused_until[pause] = time.monotonic() + pause * (time.thread_time() - started)
        return before is None or before.result != result

    def _next(self) -> tuple[Run | None, int, float]:
        """The run to check now and its pause factor; or None, and how many seconds to wait."""
        runs, shown, loading = self._requested
        others = () if loading else runs
        if others and not self._scanned and not self._has_checked_all.is_set():
            # What was found in the first part of a log, while it was loading, is no past alarm.
            for run in self._stale(others):
                del self._checked[run.id]
        if others is not self._scanned:
            self._scanned, self._unchecked = others, filter(self._needs_first_check, others)
            self._maybe_stale = others
        stale_shown = self._stale(() if loading else shown)
        is_shown_due = stale_shown and time.monotonic() >= self._paused_until[SHOWN_PAUSE]
        unchecked = chain(filter(self._needs_first_check, shown), () if is_shown_due else self._unchecked)
        if (first := next(unchecked, None)) is not None:
            return first, 0, 0
        now, stale = time.time(), self._stale(self._maybe_stale)
        self._maybe_stale = stale
        quiet = [run for run in stale if run.quiet_for(now) > QUIET_SECONDS]
        wait = QUIET_SECONDS if stale else IDLE_SECONDS
        for group, pause in ((stale_shown, SHOWN_PAUSE), (quiet, QUIET_PAUSE), (stale, OTHER_PAUSE)):
            left = self._paused_until[pause] - time.monotonic()
            if group and left <= 0:
                return min(group, key=lambda run: self._checked[run.id].time), pause, 0
            wait = min(wait, left) if group else wait
        return None, 0, wait

    def _stale(self, runs: Sequence[Run]) -> list[Run]:
        return [run for run in runs if (checked := self._checked.get(run.id)) and not checked.is_current(run)]

    def _needs_first_check(self, run: Run) -> bool:
        checked = self._checked.get(run.id)
        if checked is None or checked.formulas != run.formulas:
            return True
        # A young run's verdict soon changes, and a run doubles only a few times.
        if len(run.history.steps) > 2 * checked.step_count and not self._requested[2]:
            return True
        return checked.measures is None and CHARS in run.derived

    def _publish(self) -> None:
        now, (runs, _, loading) = time.time(), self._requested
        self._checked = {run.id: self._checked[run.id] for run in runs if run.id in self._checked}
        reports = {
            run.id: with_clock_findings(self._checked[run.id].result, run, now)
            for run in runs
            if run.id in self._checked
        }
        if reports != self.reports:
            self.reports = reports
            self.on_change()
        if not loading:
            self.on_reports(runs, reports)
