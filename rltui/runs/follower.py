"""Loads and follows a workspace in the background."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from queue import Empty, SimpleQueue

from rltui.runs.run import Catalog, Options
from rltui.runs.workspace import Workspace

SWEEP_SECONDS = 1.0
PUBLISH_SECONDS = 0.25
# Small logs are all read within this, and so appear in one frame.
FIRST_PUBLISH_SECONDS = 0.05
TURN_SECONDS = 0.004


class Follower:
    """Its thread is a daemon, so a hung mount holds back neither keys nor quitting."""

    def __init__(self, paths: Iterable[Path], options: Options) -> None:
        self._workspace = Workspace(paths, options)
        self.options = options
        self.catalog = Catalog()
        self.on_change: Callable[[], object] = lambda: None
        # Called between pieces of work; returns when the screen has nothing to do.
        self.give_way: Callable[[], object] = lambda: None
        self._orders: SimpleQueue[Callable[[Workspace], None]] = SimpleQueue()
        self._stopped = False
        self._has_news = threading.Event()
        self._thread = threading.Thread(target=self._work, name="rltui-follower", daemon=True)

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def first_news(self, seconds: float) -> Catalog:
        """Wait, no longer than this, until it is known whether there is anything to show."""
        self._has_news.wait(seconds)
        return self.catalog

    def stop(self) -> None:
        self._stopped = True
        self._orders.put(lambda workspace: None)
        self._workspace.close()

    def add_root(self, path: Path) -> None:
        self._orders.put(lambda workspace: workspace.add_root(path))

    def set_options(self, options: Options) -> None:
        self.options = options
        self._orders.put(lambda workspace: workspace.set_options(options))

    def _work(self) -> None:
        workspace = self._workspace
        next_publish = time.monotonic() + FIRST_PUBLISH_SECONDS
        next_sweep = time.monotonic() + SWEEP_SECONDS
        turn_ends = 0.0
        while not self._stopped:
            busy = workspace.advance()
            now = time.monotonic()
            if workspace.changed and (not busy or now >= next_publish):
                self.catalog = workspace.catalog()
                if self.catalog.runs or self.catalog.progress is None:
                    self._has_news.set()
                self.on_change()
                pause = PUBLISH_SECONDS if self.catalog.runs else FIRST_PUBLISH_SECONDS
                next_publish = time.monotonic() + max(pause, 5 * (time.monotonic() - now))
            if now >= next_sweep:
                workspace.sweep()
                next_sweep, next_publish = now + SWEEP_SECONDS, max(next_publish, now + PUBLISH_SECONDS)
            elif busy:
                if workspace.is_large:
                    self._has_news.set()
                if time.thread_time() > turn_ends:
                    self.give_way()
                    turn_ends = time.thread_time() + TURN_SECONDS
                self._obey(wait=0)
            else:
                self._obey(wait=next_sweep - now)

    def _obey(self, wait: float) -> None:
        if wait or not self._orders.empty():
            try:
                order = self._orders.get(timeout=wait)
            except Empty:
                return
            order(self._workspace)
