"""Paints the first screen before Textual is imported, which takes as long as all that comes before."""

from __future__ import annotations

import shutil
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import COLOR_SYSTEMS, Console

from rltui.charts.palette import style_of, theme_for
from rltui.charts.text import to_ascii
from rltui.tui.stage import Stage

ENTER_SCREEN = "\x1b[?1049h"
# Undoes every mode that rltui or Textual sets.
LEAVE_SCREEN = "\x1b[m\x1b[?1000l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?2048l\x1b[?7h\x1b[?1049l\x1b[?25h"


@contextmanager
def first_frame(stage: Stage) -> Iterator[None]:
    """Shows the frame, and keeps what is typed meanwhile from being echoed over it."""
    stage.resize(*shutil.get_terminal_size())
    frame = _sequence(stage)
    modes = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    try:
        print(f"{ENTER_SCREEN}\x1b[?25l\x1b[?7l{frame}", end="", flush=True)
        yield
    except BaseException:
        with suppress(OSError):
            print(LEAVE_SCREEN, end="", flush=True)
        raise
    finally:
        with suppress(termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSANOW, modes)


def _sequence(stage: Stage) -> str:
    system, view = Console().color_system, stage.scene.view
    theme, colours = theme_for(view.theme, system), COLOR_SYSTEMS.get(system or "")
    sequence = "".join(
        f"\x1b[{region.y + row + 1};{region.x + 1}H"
        + "".join(style_of(ink, theme).render(text, color_system=colours) for text, ink in line)
        for _, region, lines in stage.drawn()
        if region
        for row, line in enumerate(lines)
    )
    return to_ascii(sequence) if view.glyphs == "ascii" else sequence
