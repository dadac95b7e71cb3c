"""Textual's terminal driver, made to survive what SSH and tmux do."""

from __future__ import annotations

import os
import select
import signal
import sys
import termios
import time
from contextlib import suppress
from typing import Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from rltui.text.palette import BACKGROUND_QUERY, theme_from_answer
from rltui.tui.terminal import pacing
from rltui.tui.terminal.input_filter import ESCAPE, InputFilter
from rltui.tui.terminal.restorer import ENTER_SCREEN, TerminalRestorer, is_in_foreground

# How long the rest of a sequence is waited for. A lone escape is then the Esc key.
ESCAPE_SECONDS, SEQUENCE_SECONDS = 0.05, 0.5
# With no key for a while, this thread only wakes to see whether the app has ended.
RESTING_SECONDS = 0.3


class ThemeDetected(Message):
    """The terminal has reported its background colour."""

    def __init__(self, theme: str) -> None:
        super().__init__()
        self.theme = theme


class TerminalDriver(LinuxDriver):
    def __init__(
        self,
        *arguments: Any,
        restorer: TerminalRestorer,
        pacer: pacing.OutputPacer,
        typed: bytes,
        **options: Any,
    ) -> None:
        super().__init__(*arguments, **options)
        self._file = sys.__stdout__
        self._restorer, self._pacer, self._typed = restorer, pacer, typed
        self._is_first_start = True
        self._app_modes: list[Any] | None = None  # None while the terminal is not the app's

    def write(self, data: str) -> None:
        if data == ENTER_SCREEN and self._is_first_start:  # entering again would clear the first frame
            return
        super().write(self._pacer.paced(data) if self._app_modes else data)

    def start_application_mode(self) -> None:
        if not self._is_first_start:
            self._restorer.take_screen()
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.attrs_before = self._restorer.modes
        with suppress(termios.error):
            self._app_modes = termios.tcgetattr(self.fileno)
        if self._is_first_start:
            super().write(self._pacer.paced(BACKGROUND_QUERY, ask=True))
        self._is_first_start = False

    def disable_input(self) -> None:
        self._app_modes = None
        self._pacer.wait_for_answers()
        super().disable_input()

    def close(self) -> None:
        super().close()
        self._restorer.has_screen = False

    def _enable_mouse_support(self) -> None:
        """Clicks and the wheel only: every movement would cross the link for nothing."""
        if self._mouse:
            self.write("\x1b[?1000h\x1b[?1006h")

    def _query_in_band_window_resize(self) -> None:
        """Not asked: Textual would go on to set modes that it never resets, and to ignore SIGWINCH."""

    def _sigtstp_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._suspend)

    def _sigcont_application(self, *_: object) -> None:
        if self._app_modes:
            self._loop.call_soon_threadsafe(self._restore_after_stop)

    def _suspend(self) -> None:
        """Stops the whole job. Unlike SIGSTOP, SIGTSTP does nothing where no shell could resume it."""
        if not self._app_modes:
            return
        self.suspend_application_mode()
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(os.getpgrp(), signal.SIGTSTP)
        _wait_for_foreground()
        signal.signal(signal.SIGTSTP, handler)
        self.resume_application_mode()

    def _restore_after_stop(self) -> None:
        """After a SIGSTOP, a shell may have set its own modes and written over the screen."""
        _wait_for_foreground()
        if self._app_modes:
            with suppress(termios.error):
                termios.tcsetattr(self.fileno, termios.TCSANOW, self._app_modes)
            self.write(f"{ENTER_SCREEN}\x1b[?25l\x1b[?7l\x1b[?2004h")
            self._enable_mouse_support()
            signal.raise_signal(signal.SIGWINCH)

    def run_input_thread(self) -> None:
        parser, input_filter = XTermParser(self._debug), InputFilter(sys.stdin.encoding, self._take_answer)
        last_read = 0.0
        while not self.exit_event.is_set():
            is_resting = time.monotonic() > last_read + 2 * SEQUENCE_SECONDS
            wait = RESTING_SECONDS if is_resting else ESCAPE_SECONDS
            if self._typed or select.select([self.fileno], [], [], wait)[0]:
                if not (data := self._read()):
                    os.kill(os.getpid(), signal.SIGHUP)  # a link can drop without one
                    return
                last_read = time.monotonic()
                for message in parser.feed(keys) if (keys := input_filter.keys_in(data)) else ():
                    self.process_message(message)
            elif input_filter.unfinished == ESCAPE:
                input_filter.unfinished = b""
                self.process_message(events.Key("escape", "\x1b"))
            elif time.monotonic() > last_read + SEQUENCE_SECONDS:
                input_filter.unfinished = b""
            for message in parser.tick():
                self.process_message(message)

    def _read(self) -> bytes:
        if typed := self._typed:
            self._typed = b""
            return typed
        try:
            return os.read(self.fileno, 4096)
        except OSError:
            return b""

    def _take_answer(self, sequence: str) -> None:
        if sequence == pacing.ANSWER:
            self._pacer.take_answer()
        elif theme := theme_from_answer(sequence):
            self._app.post_message(ThemeDetected(theme))


def _wait_for_foreground() -> None:
    while not is_in_foreground():
        time.sleep(0.05)  # `kill %1` continues a job so that it can end
        if not is_in_foreground():
            os.killpg(os.getpgrp(), signal.SIGTTIN)
