"""The app's background work: it is told what is on screen, and its results go into the state."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from rltui.findings.background import BackgroundChecker
from rltui.jobs.box_monitor import BoxMonitor
from rltui.jobs.monitor import JobMonitor
from rltui.loading.background_measurer import BackgroundMeasurer
from rltui.loading.follower import Follower
from rltui.loading.measured_runs import with_measures
from rltui.tui.state.app_state import AppState
from rltui.tui.state.background_import import BackgroundImport
from rltui.tui.state.fetcher import TabFetcher
from rltui.tui.state.jobs import JobRunner
from rltui.tui.state.run_events import RunEvents
from rltui.tui.state.run_list import members_of
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.search import with_search_curves
from rltui.tui.tabs.box import run_on_shown_box
from rltui.tui.tabs.registry import current_tab

if TYPE_CHECKING:
    from rltui.annotations.changes import AnnotationChange
    from rltui.notify.command import NotifyCommand
    from rltui.notify.events import Event


class Services:
    """No method waits. Any thread may call `on_change`, or `on_notice` with a text and whether it rings."""

    def __init__(
        self,
        follower: Follower,
        notifier: NotifyCommand | None,
        on_change: Callable[[], object],
        on_notice: Callable[[str, bool], object],
    ) -> None:
        self.follower, self._notifier = follower, notifier
        self._on_change, self._on_notice = on_change, on_notice
        self.measurer = BackgroundMeasurer(on_change)
        self.events = RunEvents(self._announce)
        self._checker = BackgroundChecker()
        self._job_monitor = JobMonitor(on_change)
        self._box_monitor = BoxMonitor(on_change)
        self._fetcher = TabFetcher(on_change)
        self._jobs = JobRunner(on_change, follower.wait_for_idle)
        self._pandas = BackgroundImport("pandas", on_change)

    def start(self) -> None:
        self.follower.on_change = self._checker.on_change = self._on_change
        self._checker.on_reports = self.events.update
        self._checker.wait_for_idle = self.follower.wait_for_idle
        self.measurer.wait_for_idle = self._jobs.wait_for_idle
        self.measurer.before_other_runs = self._checker.wait_for_first_checks
        if self._notifier:
            self._notifier.show_failure = lambda message: self._on_notice(message, False)
        self.follower.start()
        self._checker.start()

    def stop(self) -> None:
        for service in (self.follower, self._checker, self.measurer, self._fetcher, self._jobs):
            service.stop()
        self._box_monitor.show(self.follower.catalog, None)
        if self._notifier:
            self._notifier.show_failure = None

    def update(self, state: AppState) -> None:
        """With the latest catalog and results."""
        loaded, job_result = self.follower.catalog, self._jobs.latest
        state.update(
            job_result=job_result, boxes=self._box_monitor.histories, has_pandas=self._pandas.is_done
        )
        catalog = with_measures(self._job_monitor.with_jobs(loaded), self.measurer.measured)
        state.set_catalog(
            with_search_curves(catalog, job_result), self._checker.reports, self._fetcher.fetched
        )
        self._job_monitor.request(loaded)

    def request(self, data: ScreenData) -> None:
        """Asks for what the screen needs, now that it shows this."""
        catalog, tab = data.catalog, current_tab(data.view)
        if data.view.runs.all_attempts != (options := self.follower.options).all_attempts:
            self.follower.set_options(replace(options, all_attempts=data.view.runs.all_attempts))
        if data.view.runs.group_by:
            self._pandas.start()
        self._fetcher.ask(tab.request(data))
        self._jobs.ask(tab.job(data))
        self.events.note_opened(catalog)
        self._box_monitor.show(catalog, run_on_shown_box(data))
        self._checker.request(catalog.runs, data.shown_runs, catalog.progress is not None)
        if catalog.progress is None:
            self.measurer.request(catalog.runs, members_of(*data.shown_runs))

    def annotate(self, change: AnnotationChange, notice: str) -> None:
        """The notice is shown once the change is saved."""
        self.follower.annotations.save(change, partial(self._report_saving, notice))

    def _report_saving(self, notice: str, fault: str | None) -> None:
        failure = f"not saved in {self.follower.annotations.path.name}: {fault}"
        self._on_notice(failure if fault else notice, bool(fault))

    def run_in_background(self, work: Callable[[], str]) -> None:
        threading.Thread(target=self._work, args=(work,), daemon=True).start()

    def _work(self, work: Callable[[], str]) -> None:
        try:
            notice = work()
        except Exception as error:  # the app goes on
            notice = f"failed: {type(error).__name__}: {error}"
        self._on_notice(notice, False)

    def _announce(self, events: list[Event]) -> None:
        if self._notifier:
            for event in events:
                self._notifier.send(event)
        more = f", and {len(events) - 1} more" * (len(events) > 1)
        self._on_notice(events[0].summary + more, True)
