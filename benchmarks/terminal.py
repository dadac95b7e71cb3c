"""Run a program in a real pseudo-terminal, type into it and read its screen.

    with Terminal([RLTUI, "runs"], size=(80, 24)) as terminal:
        terminal.wait_for(BRAILLE)
        terminal.press("j", "space")
        terminal.wait_for("step 500")

A thread stamps each read with its time. pyte is slow, so it sees the bytes only when the screen is
asked for, and the times that come back are those of the reads. Queries are answered at once, and a
read that holds nothing else does not count as a paint.
"""

import contextlib
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import pyte

from benchmarks import emulator
from benchmarks.emulator import Screen

RLTUI = str(Path(sys.executable).with_name("rltui"))
BRAILLE = re.compile("[\u2801-\u28ff]")
KEYS = {
    "space": " ",
    "enter": "\r",
    "esc": "\x1b",
    "tab": "\t",
    "shift+tab": "\x1b[Z",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    **{f"ctrl+{chr(96 + code)}": chr(code) for code in range(1, 27)},
}
# These describe the caller's terminal, not this one.
_NOT_INHERITED = {"COLUMNS", "LINES", "COLORTERM", "COLORFGBG", "NO_COLOR", "TERM_PROGRAM", "TMUX"}
_LONGEST_PAINT = 1 << 16

Condition = str | re.Pattern[str] | Callable[[str], object]


def fresh_home(folder: Path) -> dict[str, str]:
    """An environment in which the app finds no saved view or cache, and leaves the user's alone."""
    return {f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("STATE", "CACHE", "CONFIG")}


class Terminal:
    """Sizes are (columns, rows), times are `time.perf_counter()`, and `env` adds to the caller's."""

    def __init__(
        self,
        argv: Sequence[str | Path],
        size: tuple[int, int] = (160, 45),
        env: Mapping[str, str] | None = None,
        *,
        cwd: Path | None = None,
        light: bool = False,
    ) -> None:
        self.colours = emulator.LIGHT if light else emulator.DARK
        self.output = bytearray()
        self._argv = argv
        self._cwd = cwd
        inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        self._env = {**inherited, "TERM": "xterm-256color", **(env or {})}
        self._screen = Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._screen_lock = threading.RLock()
        self._unseen: deque[tuple[float, bytes]] = deque()
        self._since_move = b""
        self._in_frame = False
        self._closing = False
        self._reader = threading.Thread(target=self._read, daemon=True)

    def __enter__(self) -> "Terminal":
        self._master, slave = os.openpty()
        self._set_size(self._screen.columns, self._screen.lines)
        self.started = self.last_read = self._shown_at = time.perf_counter()
        try:
            self.process = subprocess.Popen(
                self._argv,
                stdin=slave,
                stdout=slave,
                stderr=slave,
                env=self._env,
                cwd=self._cwd,
                start_new_session=True,
                # Without a controlling terminal there is no SIGWINCH, no ctrl+c and no /dev/tty.
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
        except OSError:
            os.close(self._master)
            raise
        finally:
            os.close(slave)
        self._reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._closing = True
        self._reader.join()
        os.close(self._master)

    @property
    def bytes_written(self) -> int:
        """How much the program has written so far."""
        return len(self.output)

    @property
    def screen(self) -> Screen:
        """The screen as of now; `screen.buffer[y][x]` has a cell's colours."""
        for _ in range(len(self._unseen)):
            self._show_next()
        return self._screen

    @property
    def text(self) -> str:
        return self.screen.text

    def send(self, data: bytes | str) -> float:
        """Type `data` and return the time at which it was sent."""
        raw = data.encode() if isinstance(data, str) else data
        sent = time.perf_counter()
        os.write(self._master, raw)
        return sent

    def press(self, *keys: str, quiet: float = 0.2) -> None:
        """Press each key (a name in KEYS, or text), and let its repaint end before the next."""
        for key in keys:
            self.send(KEYS.get(key, key))
            self.settle(quiet)

    def resize(self, columns: int, rows: int) -> None:
        with self._screen_lock:
            self.screen.resize(rows, columns)
        self._set_size(columns, rows)

    def settle(self, quiet: float = 0.2, timeout: float = 10) -> bool:
        """Wait until nothing has been written for `quiet` seconds; false if that never happened."""
        begun = time.perf_counter()
        while (left := max(begun, self.last_read) + quiet - time.perf_counter()) > 0:
            if time.perf_counter() > begun + timeout:
                return False
            time.sleep(left)
        return True

    def wait_for(self, condition: Condition, timeout: float = 20, *, quiet: float = 0) -> float:
        """Wait for a substring, pattern or predicate of the text; return the time of the read that met it.

        With `quiet`, pyte runs only in pauses of that length, so that it takes no CPU from what is timed.
        """
        deadline = time.perf_counter() + timeout
        while True:
            if quiet:
                self.settle(quiet, deadline - time.perf_counter())
            ended = not self._reader.is_alive()
            if self._meets(condition):
                return self._shown_at
            for _ in range(len(self._unseen)):
                self._show_next()
                if self._meets(condition):
                    return self._shown_at
            if ended or time.perf_counter() > deadline:
                cause = "the program ended" if ended else f"{timeout:g} s passed"
                raise TimeoutError(f"{cause} before the screen showed {condition!r}:\n{self.text}")
            time.sleep(0.01)

    def replay(self) -> Iterator[tuple[float, str]]:
        """The time and text of each whole frame that has not been looked at yet."""
        for _ in range(len(self._unseen)):
            self._show_next()
            if not self._in_frame:
                yield self._shown_at, self._screen.text

    def wait_exit(self, timeout: float = 10) -> int:
        """Wait for the program to end and its output to be read; return its exit status."""
        status = self.process.wait(timeout)
        self._reader.join(timeout)
        return status

    def _meets(self, condition: Condition) -> bool:
        text = self._screen.text
        if isinstance(condition, str):
            return condition in text
        return bool(condition.search(text) if isinstance(condition, re.Pattern) else condition(text))

    def _set_size(self, columns: int, rows: int) -> None:
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def _show_next(self) -> None:
        with self._screen_lock:
            if self._unseen:
                self._shown_at, data = self._unseen.popleft()
                self._stream.feed(emulator.drawable(data))
                start, end = data.rfind(emulator.FRAME_START), data.rfind(emulator.FRAME_END)
                if start != end:
                    self._in_frame = start > end

    def _read(self) -> None:
        held = b""
        # Linux reports the program's end as EIO, and macOS as an empty read.
        with contextlib.suppress(OSError):
            while not self._closing:
                if not select.select([self._master], [], [], 0.05)[0]:
                    continue
                if not (data := os.read(self._master, 1 << 16)):
                    return
                now = time.perf_counter()
                self.output += data
                whole, held = emulator.split_unfinished(held + data)
                self._take(whole, now)

    def _take(self, data: bytes, now: float) -> None:
        start = 0
        for query in emulator.QUERY.finditer(data):
            self._keep(data[start : query.start()], now)
            start = query.end()
            if query.group() == emulator.CURSOR_QUERY:
                # Bringing the real screen up to date would take as long as a slow link.
                self.send(emulator.cursor_report(self._since_move, self._screen.columns, self._screen.lines))
            else:
                self.send(emulator.answer(query.group(), self.colours))
        self._keep(data[start:], now)

    def _keep(self, data: bytes, now: float) -> None:
        if data:
            self._unseen.append((now, data))
            self._since_move = emulator.since_last_move(self._since_move[-_LONGEST_PAINT:] + data)
            self.last_read = now


def is_loaded(text: str) -> bool:
    """Whether rltui has read everything and drawn a chart."""
    return "loading" not in text.partition("\n")[0] and BRAILLE.search(text) is not None
