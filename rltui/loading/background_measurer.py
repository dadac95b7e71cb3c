"""Measures the runs' samples on a background thread, a chunk at a time, the shown runs first."""

from __future__ import annotations

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.model.history import History
from rltui.model.run import Run
from rltui.samples.sources import sources_of

if TYPE_CHECKING:
    from rltui.loading.run_measurer import Measured, RunMeasurer

# After bringing a run up to date again, pause for this many times as long as that took.
SHOWN_PAUSE, OTHER_PAUSE = 30, 600
# Samples may be written without a new row of metrics, so a shown run's files are looked at this often.
POLL_SECONDS = 2.0
# Work waits this long after a key, since another often follows.
KEY_SECONDS = 0.3
PUBLISH_SECONDS = 0.5


@dataclass
class _Job:
    measurer: RunMeasurer
    work: Iterator[float] | None = None  # while an update is under way
    history: weakref.ref[History] | None = None  # of the run when the last update began
    finished_at: float | None = None
    spent: float = 0.0

    def is_behind(self, run: Run) -> bool:
        return self.work is not None or (self.history and self.history()) is not run.history


class BackgroundMeasurer:
    def __init__(self, on_change: Callable[[], object]) -> None:
        self.measured: Mapping[str, Measured] = {}  # by run id
        # Called between pieces of work; returns when the screen has nothing to do.
        self.wait_for_idle: Callable[[], object] = lambda: None
        # Called once, before the first run that is not shown is measured.
        self.before_other_runs: Callable[[], object] = lambda: None
        self._on_change = on_change
        self._requested: tuple[Sequence[Run], Sequence[Run]] = ((), ())
        self._jobs: dict[str, _Job] = {}
        self._queued: Sequence[Run] = ()
        self._queue: deque[Run] = deque()  # those of `_queued` that are still to be measured a first time
        self._outdated: dict[str, Run] = {}  # by id: those that have grown, or whose update is under way
        self._changed: set[str] = set()  # the ids of the runs that were worked on since the last publishing
        self._paused_until = {SHOWN_PAUSE: 0.0, OTHER_PAUSE: 0.0}
        self._published: set[str] = set()
        self._key_at = 0.0
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._work, name="rltui-measurer", daemon=True)
        self._stopped = False

    def request(self, runs: Sequence[Run], shown: Sequence[Run]) -> None:
        if (runs, shown) != self._requested:
            self._requested = (runs, shown)
            self._wake.set()
            if self._thread.ident is None:
                self._thread.start()

    def has_measured(self, run: Run) -> bool:
        """Whether `measured` has all that there was to find when the run was first asked for."""
        return run.id in self._published or not sources_of(run).files

    def note_key(self) -> None:
        self._key_at = time.monotonic()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def _work(self) -> None:
        published_at, has_waited = 0.0, False
        while not self._stopped:
            self._wait_for_screen()  # looking through many runs would hold up a key's frame
            self._wake.clear()
            run, pause = self._next()
            if pause == OTHER_PAUSE and not has_waited:
                has_waited = True
                self.before_other_runs()
            elif run is not None:
                self._advance(run, pause)
            if run is None or pause == SHOWN_PAUSE or time.monotonic() - published_at > PUBLISH_SECONDS:
                self._publish()
                published_at = time.monotonic()
            if run is None:
                self._wake.wait(POLL_SECONDS / 2)

    def _next(self) -> tuple[Run | None, int]:
        """The run to work on, and its pause factor."""
        (runs, shown), now = self._requested, time.monotonic()
        if runs is not self._queued:
            self._start_on(runs)
        for group, pause in ((shown, SHOWN_PAUSE), (self._outdated.values(), OTHER_PAUSE)):
            if pause == OTHER_PAUSE and (run := self._first_unmeasured()):
                return run, pause
            stale = []
            for run in group:
                job = self._jobs.get(run.id)
                if job is None or job.work or job.finished_at is None:
                    if sources_of(run).files:
                        return run, pause
                elif now >= max(self._paused_until[pause], job.finished_at + POLL_SECONDS):
                    stale.append((job.finished_at, run))
            if stale:
                return min(stale, key=lambda pair: pair[0])[1], pause
        return None, 0

    def _start_on(self, runs: Sequence[Run]) -> None:
        """The only pass over all runs: with thousands of them, one for each key would hold up the next."""
        self._jobs = {run.id: self._jobs[run.id] for run in runs if run.id in self._jobs}
        self._queued, self._queue = runs, deque(run for run in runs if run.id not in self._jobs)
        self._outdated = {
            run.id: run for run in runs if (job := self._jobs.get(run.id)) and job.is_behind(run)
        }
        self._changed.update(self.measured.keys() - self._jobs.keys())
        self._published.intersection_update(self._jobs)

    def _first_unmeasured(self) -> Run | None:
        while self._queue:
            job = self._jobs.get(self._queue[0].id)
            if (job is None or job.finished_at is None) and sources_of(self._queue[0]).files:
                return self._queue[0]
            self._queue.popleft()
        return None

    def _wait_for_screen(self) -> None:
        self.wait_for_idle()
        while (left := self._key_at + KEY_SECONDS - time.monotonic()) > 0:
            time.sleep(left)

    def _advance(self, run: Run, pause: int) -> None:
        from rltui.loading.run_measurer import RunMeasurer

        job = self._jobs[run.id] = self._jobs.get(run.id) or _Job(RunMeasurer(run, self._wait_for_screen))
        if job.work is None:
            job.work, job.history, job.spent = job.measurer.update(run), weakref.ref(run.history), 0.0
        started = time.thread_time()
        is_done = next(job.work, None) is None
        job.spent += time.thread_time() - started
        if is_done:
            if job.finished_at is not None:
                self._paused_until[pause] = time.monotonic() + pause * job.spent
            job.work, job.finished_at = None, time.monotonic()
        if job.is_behind(run):
            self._outdated[run.id] = run
        else:
            self._outdated.pop(run.id, None)
        self._changed.add(run.id)

    def _publish(self) -> None:
        changed, self._changed = self._changed, set()
        jobs = {key: self._jobs[key] for key in changed if key in self._jobs}
        found = {
            key: one for key, job in jobs.items() if (one := job.measurer.measured).series or one.problems
        }
        if any(self.measured.get(key) != found.get(key) for key in changed):
            gone = changed - found.keys()
            self.measured = {key: one for key, one in {**self.measured, **found}.items() if key not in gone}
            self._on_change()
        self._published.update(key for key, job in jobs.items() if job.finished_at is not None)
