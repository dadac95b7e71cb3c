"""When new rows are drawn during a load, so that drawing them delays neither the load nor the keys."""

from __future__ import annotations

import time

TYPING_SECONDS = 0.4
# After drawing them, pause for this many times as long as that took. It matters with thousands of runs.
LOADING_PAUSE = 8


class UpdatePacing:
    def __init__(self) -> None:
        self.last_key = 0.0
        self._started: float | None = None  # in processor time, of the update that is not drawn yet
        self._paused_until = 0.0

    @property
    def is_typing(self) -> bool:
        return time.monotonic() - self.last_key <= TYPING_SECONDS

    @property
    def pause_left(self) -> float:
        return max(0.0, self._paused_until - time.monotonic())

    def note_key(self) -> None:
        self.last_key = time.monotonic()

    def note_update(self) -> None:
        self._started = time.thread_time()

    def note_drawing(self) -> None:
        if self._started is not None:
            self._paused_until = time.monotonic() + LOADING_PAUSE * (time.thread_time() - self._started)
            self._started = None
