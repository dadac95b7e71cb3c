"""Textual's terminal driver, made to survive what SSH and tmux do."""

from __future__ import annotations

import codecs
import os
import re
import select
import sys
from typing import Any

from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from rltui.tui.first_frame import ENTER_SCREEN

# A terminal that tmux has just rebuilt can report the mouse in raw bytes, which would read as keys.
_OLD_MOUSE_REPORT = re.compile(rb"\x1b\[M...", re.DOTALL)
_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P][^\x07\x1b]*(?:\x07|\x1b\\)")
# The mouse, a paste's brackets, and the answers that Textual asked for.
_REPORT = re.compile(r"\x1b\[(?:<\d+;-?\d+;-?\d+[mM]|20[01]~|\?\d+;\d\$y|48;[\d;:]+t)")


def _known_only(found: re.Match[str]) -> str:
    """Textual would replay an unknown sequence as the keys that it is spelled with."""
    return found[0] if found[0] in ANSI_SEQUENCES_KEYS or _REPORT.fullmatch(found[0]) else ""


class SturdyDriver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._file = sys.__stdout__
        self._has_first_frame = True

    def write(self, data: str) -> None:
        if data == ENTER_SCREEN and self._has_first_frame:  # entering again would clear it
            self._has_first_frame = False
        else:
            super().write(data)

    def _enable_mouse_support(self) -> None:
        """Clicks and the wheel only: every movement would cross the link for nothing."""
        if self._mouse:
            self.write("\x1b[?1000h\x1b[?1006h")

    def run_input_thread(self) -> None:
        parser = XTermParser(self._debug)
        decode = codecs.getincrementaldecoder("utf-8")("ignore").decode
        while not self.exit_event.is_set():
            if select.select([self.fileno], [], [], 0.05)[0]:
                try:
                    data = os.read(self.fileno, 4096)
                except OSError:
                    data = b""
                if not data:
                    self._loop.call_soon_threadsafe(self._app.exit)
                    return
                if text := _SEQUENCE.sub(_known_only, decode(_OLD_MOUSE_REPORT.sub(b"", data))):
                    for message in parser.feed(text):
                        self.process_message(message)
            for message in parser.tick():
                self.process_message(message)
