"""Runs a loader in a background thread, and publishes its catalogs."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue

from rltui.loading.gc_settings import freeze_survivors
from rltui.loading.loader import Loader
from rltui.model.catalog import Catalog
from rltui.model.problem import Problem
from rltui.model.run import LoadOptions
from rltui.storage.hung_calls import Watchdog

POLL_SECONDS, SLOWEST_POLL_SECONDS = 1.0, 1.9
FOLLOWING_SHARE = 0.01  # of a core
PUBLISH_SECONDS = 0.25
# Small logs are all read within this, and so appear in one frame.
FIRST_PUBLISH_SECONDS = 0.05
TURN_SECONDS = 0.004
# The longest that the loader waits for the screen before it goes on.
LOADER_PAUSE_SECONDS = 0.03
MANY_RUNS = 200
HUNG = "the file system is not responding; this will be read when it does"


class Follower:
    """Its threads are daemons, so a hung mount blocks neither keys nor quitting."""

    def __init__(self, paths: Iterable[Path], options: LoadOptions) -> None:
        self._loader = Loader(paths, options)
        self.mirrors = self._loader.links.mirrors
        self.annotations = self._loader.annotations.store
        self._is_poll_requested = False
        self.options = options
        self.catalog = Catalog()
        self.on_change: Callable[[], object] = lambda: None
        # Called between pieces of work; returns when the screen has nothing to do.
        self.wait_for_idle: Callable[[], object] = lambda: None
        self._requests: SimpleQueue[Callable[[Loader], None]] = SimpleQueue()
        self._stopped = threading.Event()
        self._watchdog = Watchdog(self._work)
        self._hung = self._watchdog.hung  # as last published
        self._failure: Problem | None = None
        self._has_runs_or_finished = threading.Event()
        self._thread = threading.Thread(
            target=self._watchdog.watch, args=[self._stopped], name="rltui-watchdog", daemon=True
        )

    def start(self) -> None:
        if self._thread.ident is None:
            for mirror in self.mirrors:
                mirror.on_change = self._on_mirror_change
            self.annotations.on_change = self._wake
            self._thread.start()
            self._on_mirror_change()

    def _wake(self) -> None:
        self._requests.put(lambda loader: None)

    def _on_mirror_change(self) -> None:
        """Without waiting for the next poll, as the mirror's own has already taken its time."""
        if self.mirrors and not self._is_poll_requested:
            self._is_poll_requested = True
            self._requests.put(self._poll_now)

    def _poll_now(self, loader: Loader) -> None:
        self._is_poll_requested = False
        loader.start_poll()

    def wait_for_runs(self, seconds: float) -> Catalog:
        """Wait, no longer than this, until it is known whether there is anything to show."""
        self._has_runs_or_finished.wait(seconds)
        return self.catalog

    def stop(self) -> None:
        self._stopped.set()
        self._wake()
        self._loader.close()
        for mirror in self.mirrors:
            mirror.close()

    def add_root(self, path: Path) -> None:
        self._requests.put(lambda loader: loader.add_root(path))

    def open_table(self, path: Path) -> None:
        self._requests.put(lambda loader: loader.open_table(path))

    def set_options(self, options: LoadOptions) -> None:
        self.options = options
        self._requests.put(lambda loader: loader.set_options(options))

    def _work(self) -> None:
        while not self._stopped.is_set():
            try:
                self._follow()
            except Exception as error:
                self._report(error)
                self._stopped.wait(POLL_SECONDS)

    def _report(self, error: Exception) -> None:
        if not self._stopped.is_set():
            others = [problem for problem in self.catalog.problems if problem != self._failure]
            cause = f"rltui failed while following, so runs may be out of date: {error!r}"
            self._failure = Problem(next(iter(self._loader.roots), Path()), cause)
            self._publish(replace(self.catalog, problems=(self._failure, *others), progress=None))

    def _publish(self, catalog: Catalog) -> None:
        self.catalog = catalog
        if catalog.runs or (catalog.progress is None and not catalog.is_connecting):
            self._has_runs_or_finished.set()
        self.on_change()

    def _take_catalog(self) -> Catalog:
        self._loader.annotations.wait_for_first_read(FIRST_PUBLISH_SECONDS)
        catalog, self._hung = self._loader.catalog(), self._watchdog.hung
        own = [*filter(None, [self._failure]), *(Problem(Path(path), HUNG) for path in sorted(self._hung))]
        return replace(catalog, problems=(*own, *catalog.problems)) if own else catalog

    def _follow(self) -> None:
        loader = self._loader
        next_publish = time.monotonic() + FIRST_PUBLISH_SECONDS
        next_poll = time.monotonic() + POLL_SECONDS
        turn_ends = polled_at = 0.0
        is_first = True
        while not self._stopped.is_set():
            busy = loader.advance()
            now = time.monotonic()
            changed = loader.changed or loader.annotations.changed or self._watchdog.hung is not self._hung
            # Workers take long to start, so the first chart shows what was read before them.
            if changed and (not busy or now >= next_publish or (is_first and loader.has_workers)):
                is_first = False
                self._publish(self._take_catalog())
                next_publish = time.monotonic() + self._pause_after_publishing(time.monotonic() - now)
            if now >= next_poll:
                loader.start_poll()
                # Many live runs are polled less often, to leave the cores to them.
                spent, polled_at = time.thread_time() - polled_at, time.thread_time()
                next_poll = now + min(SLOWEST_POLL_SECONDS, max(POLL_SECONDS, spent / FOLLOWING_SHARE))
                next_publish = max(next_publish, now + PUBLISH_SECONDS)
            elif busy:
                if time.thread_time() > turn_ends:
                    if len(self.catalog.runs) >= MANY_RUNS and self.catalog.progress is not None:
                        freeze_survivors()
                    self.wait_for_idle()
                    turn_ends = time.thread_time() + TURN_SECONDS
                self._handle_request(wait=0)
            else:
                self._handle_request(wait=next_poll - now)

    def _pause_after_publishing(self, seconds: float) -> float:
        """In a load, most of that time went to new runs. To put those off would leave them all to the end."""
        if not self.catalog.runs:
            return max(FIRST_PUBLISH_SECONDS, 5 * seconds)
        return max(PUBLISH_SECONDS, seconds * (5 if self.catalog.progress is None else 2))

    def _handle_request(self, wait: float) -> None:
        if wait or not self._requests.empty():
            try:
                order = self._requests.get(timeout=wait)
            except Empty:
                return
            order(self._loader)
