"""Starts the app, in the order that reaches the first chart soonest."""

from __future__ import annotations

import asyncio
import gc
import os
import selectors
import sys
import threading

from rltui.runs.follower import Follower
from rltui.tui.view import View

# Read by Textual when it is imported. Its frame timer would hold each repaint back by up to 16 ms.
_TEXTUAL_SETTINGS = {
    "TEXTUAL_FPS": "1000",
    "TEXTUAL_ANIMATIONS": "none",
    "TEXTUAL_DISABLE_KITTY_KEY": "1",
    "ESCDELAY": "50",
}


class _IdleSelector(selectors.DefaultSelector):
    """Tells other threads when the event loop has nothing to do.

    Python runs one thread at a time, so a loader that worked on regardless would slow every key.
    """

    def __init__(self) -> None:
        super().__init__()
        self.idle = threading.Event()

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is not None and timeout < 0.003:
            return super().select(timeout)
        self.idle.set()
        try:
            return super().select(timeout)
        finally:
            self.idle.clear()


def launch(follower: Follower, view: View, overlay_all: bool, mouse: bool) -> int:
    for name, value in _TEXTUAL_SETTINGS.items():
        os.environ.setdefault(name, value)
    selector = _IdleSelector()
    follower.give_way = lambda: selector.idle.wait(0.03)
    from rltui.tui.app import RltuiApp

    sys.setswitchinterval(0.001)
    app = RltuiApp(follower, view, overlay_all)
    gc.freeze()
    gc.enable()
    gc.set_threshold(50_000)
    app.run(mouse=mouse, loop=asyncio.SelectorEventLoop(selector))
    return app.return_code or 0
