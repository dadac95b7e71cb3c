"""Starts the app, in the order that reaches the first chart soonest."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from rltui.runs.follower import Follower
from rltui.tui.first_frame import first_frame
from rltui.tui.idle import IdleSelector
from rltui.tui.memory import ViewFile
from rltui.tui.stage import Stage
from rltui.tui.view import View

# Read by Textual when it is imported. Its frame timer would hold each repaint back by up to 16 ms.
_TEXTUAL_SETTINGS = {
    "TEXTUAL_FPS": "1000",
    "TEXTUAL_ANIMATIONS": "none",
    "TEXTUAL_DISABLE_KITTY_KEY": "1",
    "ESCDELAY": "50",
}


# The longest that the loader gives way to the screen before its next turn.
GIVE_WAY_SECONDS = 0.03


def launch(follower: Follower, view: View, paths: Sequence[Path], mouse: bool, fresh: bool) -> int:
    for name, value in _TEXTUAL_SETTINGS.items():
        os.environ.setdefault(name, value)
    sys.setswitchinterval(0.001)
    selector = IdleSelector()
    follower.give_way = lambda: selector.idle.wait(GIVE_WAY_SECONDS)
    view_file = ViewFile(paths)
    memory = view_file.load()
    stage = Stage(view, len(paths) > 1, None if fresh else memory)
    stage.take(follower.catalog)
    with first_frame(stage):
        import asyncio

        from rltui.tui.app import RltuiApp

        app = RltuiApp(follower, stage, view_file)
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    app.run(mouse=mouse, loop=asyncio.SelectorEventLoop(selector))
    return app.return_code or 0
