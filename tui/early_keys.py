"""Answers the keys that only change the view, while Textual is still being imported."""

from __future__ import annotations

import os
import re
import select
from contextlib import suppress

from rltui.tui import keymap
from rltui.tui.state.app_state import AppState
from rltui.tui.state.view import View
from rltui.tui.terminal.restorer import INPUT

_NAMES = {b" ": "space", b"\x1b[A": "up", b"\x1b[B": "down", b"\x1b[C": "right", b"\x1b[D": "left"}
_KEY = re.compile(rb"[ -~]|\x1b\[[A-D]")


def read_typed(wait: float, wake: int) -> bytes:
    """The pipe `wake` can end the wait. A terminal that has gone is left for the app to notice."""
    with suppress(OSError):
        if INPUT in select.select([INPUT, wake], [], [], wait)[0]:
            return os.read(INPUT, 4096)
    return b""


def apply_keys(state: AppState, typed: bytes) -> bytes:
    """Returns the input from the first key that needs the app, so that keys keep their order."""
    while state.data.catalog.runs and (key := _KEY.match(typed)):
        data = state.data.with_view(state.data.view.but(notice=""))
        view = keymap.act(data, _NAMES.get(key[0], key[0].decode()))
        if not isinstance(view, View) or view.runs.all_attempts != data.view.runs.all_attempts:
            break
        state.begin_action()
        state.set_view(view)
        typed = typed[key.end() :]
    return typed
