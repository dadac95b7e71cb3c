"""Starts the app, in the order that reaches the first chart soonest."""

from __future__ import annotations

import os
import shutil
import sys
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.loading.follower import LOADER_PAUSE_SECONDS, Follower
from rltui.loading.gc_settings import resume_collection
from rltui.tui.early_keys import apply_keys, read_typed
from rltui.tui.panes.areas import make_areas
from rltui.tui.state.app_state import AppState
from rltui.tui.state.background_import import BackgroundImport
from rltui.tui.state.saved_view import SavedView, ViewFile
from rltui.tui.state.view import View
from rltui.tui.terminal.first_frame import FirstFrames
from rltui.tui.terminal.idle_signal import IdleSelector
from rltui.tui.terminal.restorer import CLEANUP_SECONDS, TerminalRestorer

if TYPE_CHECKING:
    from rltui.notify.command import NotifyCommand

# Read by Textual when it is imported. Its frame timer would hold each repaint back by up to 16 ms.
_TEXTUAL_SETTINGS = {
    "TEXTUAL_FPS": "1000",
    "TEXTUAL_ANIMATIONS": "none",
    "TEXTUAL_DISABLE_KITTY_KEY": "1",
    "ESCDELAY": "50",
}
# While Textual is imported, new runs are looked for this often.
IMPORT_POLL_SECONDS = 0.04
# The longest that the start waits for the saved view.
VIEW_LOAD_SECONDS = 1.0


def launch(
    follower: Follower,
    view: View,
    paths: Sequence[Path],
    restorer: TerminalRestorer,
    mouse: bool,
    fresh: bool,
    notifier: NotifyCommand | None = None,
) -> int:
    for name, value in _TEXTUAL_SETTINGS.items():
        os.environ.setdefault(name, value)
    for name in ("COLUMNS", "LINES"):  # they would override the real size, also after a resize
        os.environ.pop(name, None)
    sys.setswitchinterval(0.001)
    selector = IdleSelector()
    follower.wait_for_idle = lambda: selector.idle.wait(LOADER_PAUSE_SECONDS)
    view_file, saved = _load_view(paths)
    state = AppState(view, len(paths) > 1, None if fresh else saved)
    state.set_catalog(follower.catalog)
    restorer.cleanups.append(partial(state.save_view, view_file, CLEANUP_SECONDS))
    areas = make_areas()
    typed = _import_app(state, follower, FirstFrames(areas, restorer))
    import asyncio

    from rltui.tui.app import RltuiApp

    app = RltuiApp(follower, state, areas, view_file, restorer, notifier, typed)
    resume_collection()
    app.run(mouse=mouse, loop=asyncio.SelectorEventLoop(selector))
    return 2 if app.return_code else 0


def _import_app(state: AppState, follower: Follower, frames: FirstFrames) -> bytes:
    """Shows the first charts and answers keys meanwhile. Returns the input that is left for the app."""
    state.update(size=tuple(shutil.get_terminal_size()))
    frames.paint(painted := state.data)
    typed, catalog = b"", None
    ended, ending = os.pipe()
    app_import = BackgroundImport("rltui.tui.app", partial(os.close, ending))
    app_import.start()
    while not app_import.is_done:
        typed += read_typed(IMPORT_POLL_SECONDS, ended)
        # More rows for charts that already show can wait: drawing them would delay the keys.
        if follower.catalog is not catalog and (not state.data.page or follower.catalog.progress is None):
            state.set_catalog(catalog := follower.catalog)
        typed = apply_keys(state, typed)
        if state.data is not painted:
            frames.paint(painted := state.data)
    os.close(ended)
    return typed


def _load_view(paths: Sequence[Path]) -> tuple[ViewFile | None, SavedView | None]:
    """In a thread, as a home directory can hang. A view that was not read is not overwritten either."""
    found: list[tuple[ViewFile, SavedView | None]] = []

    def read() -> None:
        view_file = ViewFile(paths)
        found.append((view_file, view_file.load()))

    reading = threading.Thread(target=read, daemon=True)
    reading.start()
    reading.join(VIEW_LOAD_SECONDS)
    return found[0] if found else (None, None)
