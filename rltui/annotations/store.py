"""The annotations' file. It is read and written in a thread, because a home folder on a network can hang."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from platformdirs import user_state_path

from rltui.model.problem import Problem
from rltui.storage.files import error_text, read_bytes, stamp_of
from rltui.storage.locked_file import rewrite_locked

if TYPE_CHECKING:
    from rltui.annotations.changes import AnnotationChange
    from rltui.annotations.stored import Annotations

HUNG_SECONDS = 2.0
_HUNG = "its file system is not responding"


class AnnotationStore:
    def __init__(self) -> None:
        self.path = user_state_path("rltui") / "annotations.json"
        self.annotations: Annotations = ()
        self.on_change: Callable[[], object] = lambda: None  # called from the store's thread
        self._fault: str | None = None
        self._stamp: object = None
        self._tasks: deque[Callable[[], None]] = deque()  # the first is running
        self._task_started = 0.0
        self._queue_changed = threading.Condition()

    @property
    def is_hung(self) -> bool:
        return bool(self._tasks) and time.monotonic() - self._task_started >= HUNG_SECONDS

    @property
    def problem(self) -> Problem | None:
        fault = _HUNG if self.is_hung else self._fault
        return Problem(self.path, f"tags, notes, names and joins cannot be read: {fault}") if fault else None

    @property
    def unsaved(self) -> int:
        """How many changes still wait to be written."""
        return sum(task != self._read for task in self._tasks.copy())

    def refresh(self) -> None:
        """Look for what another instance has written. Returns at once."""
        if not self._tasks:
            self._submit(self._read)

    def save(self, change: AnnotationChange, on_done: Callable[[str | None], object]) -> None:
        """Returns at once. `on_done` is given None, or why nothing was saved."""
        self._submit(partial(self._write, change, on_done))

    def wait(self, seconds: float) -> None:
        """Until nothing is left to read or write, but no longer than this."""
        with self._queue_changed:
            self._queue_changed.wait_for(lambda: not self._tasks, seconds)

    def _submit(self, task: Callable[[], None]) -> None:
        with self._queue_changed:
            if not self._tasks:
                self._task_started = time.monotonic()
            self._tasks.append(task)
            if len(self._tasks) == 1:
                threading.Thread(target=self._work, name="rltui-annotations", daemon=True).start()

    def _work(self) -> None:
        while True:
            self._tasks[0]()
            with self._queue_changed:
                self._tasks.popleft()
                self._task_started = time.monotonic()
                if not self._tasks:
                    self._queue_changed.notify_all()
                    return

    def _read(self) -> None:
        try:
            stamp = stamp_of(self.path)
        except OSError:  # a home folder that cannot be entered holds nothing of this user's either
            stamp = None
        if stamp != self._stamp:
            self._stamp = stamp
            self.annotations, self._fault = self._contents() if stamp else ((), None)
            self.on_change()

    def _contents(self) -> tuple[Annotations, str | None]:
        from rltui.annotations.stored import UnusableFile, decode

        try:
            return decode(read_bytes(self.path)), None
        except OSError as error:
            self._stamp = object()  # to try again at the next poll
            return self.annotations, error_text(error)
        except UnusableFile as error:
            return self.annotations, str(error)

    def _write(self, change: AnnotationChange, on_done: Callable[[str | None], object]) -> None:
        from rltui.annotations.changes import with_change
        from rltui.annotations.stored import decode, encode

        def rewritten(data: bytes | None) -> bytes:
            return encode(with_change(() if data is None else decode(data), change))

        try:
            rewrite_locked(self.path, rewritten)
        except Exception as error:  # whatever it is, the user must hear that the change was not kept
            on_done(error_text(error) if isinstance(error, OSError) else str(error))
        else:
            self._stamp = object()
            self._read()
            on_done(None)
