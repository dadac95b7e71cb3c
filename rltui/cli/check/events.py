"""For `check --follow`: which events go to `--notify`, and when a sweep has ended."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence

from rltui.cli.output import warn
from rltui.findings.finding import CheckResult
from rltui.model.run import LIVE_SECONDS, Run
from rltui.notify.events import Event, EventTracker
from rltui.text.numbers import duration

# Without --idle-timeout, the least and the most that a sweep's next run is waited for.
NEXT_RUN_SECONDS = (10.0, 1800.0)


class GuardEvents:
    def __init__(self, send: Callable[[Event], None]) -> None:
        self._send = send
        self._tracker = EventTracker()
        self._started = time.time()
        self._known: set[str] = set()

    def update(self, runs: Sequence[Run], results: Mapping[str, CheckResult]) -> None:
        now = time.time()
        current = [run for run in runs if run.connected is not False]
        old = [run for run in current if run.id not in self._known and self._is_old(run, now)]
        self._tracker.ignore_past(old, results, now)
        self._known.update(run.id for run in current)
        for event in self._tracker.update(runs, results, now):
            self._send(event)

    def _is_old(self, run: Run, now: float) -> bool:
        """A job that crashed just before the guard started is not."""
        is_running = run.state(now) == "live" or bool(run.job and run.job.running)
        return not is_running and run.modified < self._started - LIVE_SECONDS


class SweepEnd:
    """Between the runs of a sweep all have ended, for as long as the next takes to log its first row."""

    def __init__(self, idle_timeout: float | None) -> None:
        self._idle_timeout = idle_timeout
        self._started = time.monotonic()
        self._deadline: float | None = None

    def is_reached(self, runs: Sequence[Run], have_ended: bool) -> bool:
        if not have_ended:
            self._deadline = None
            return False
        if self._deadline is None:
            wait = self._wait_after(runs) if self._idle_timeout is None else self._idle_timeout
            self._deadline = time.monotonic() + wait
            warn(f"every run has ended; waiting {duration(wait)} for another to start")
        return time.monotonic() >= self._deadline

    def _wait_after(self, runs: Sequence[Run]) -> float:
        """A run seldom takes longer to start than to train."""
        clocks = (run.history.clock for run in runs)
        lengths = [float(clock.values[-1] - clock.values[0]) for clock in clocks if clock]
        least, most = NEXT_RUN_SECONDS
        return min(most, max(least, time.monotonic() - self._started, *lengths))
