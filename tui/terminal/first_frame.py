"""Paints the screen before Textual is imported, which takes as long as all that comes before."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from rich.color import ColorSystem

from rltui.text.lines import Line, encodable
from rltui.text.palette import rich_style, theme_for
from rltui.tui.panes.base import ScreenArea
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.terminal.restorer import ENTER_SCREEN, TerminalRestorer

# The palette has no colour beyond the 256.
_COLOURS = {"standard": ColorSystem.STANDARD, "256": ColorSystem.EIGHT_BIT, None: None}


def colour_system() -> str | None:
    """As Rich's console finds it for a terminal. Importing that would delay the first chart by 5%."""
    name = os.environ.get("TERM", "").lower()
    if name in ("dumb", "unknown") or os.environ.get("TTY_COMPATIBLE") == "0":
        return None
    has_all_colours = os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit")
    return "256" if has_all_colours or name.rpartition("-")[2] in ("256color", "kitty") else "standard"


class FirstFrames:
    def __init__(self, areas: Sequence[ScreenArea], restorer: TerminalRestorer) -> None:
        self._areas, self._restorer = areas, restorer
        self._colour_system = colour_system()
        self._painted: dict[tuple[int, int, str], Line] = {}  # by column, row and theme

    def paint(self, data: ScreenData) -> None:
        """Only the lines that changed."""
        theme = theme_for(data.view.theme, self._colour_system)
        lines = {
            (region.x, region.y + row, theme): line
            for area in self._areas
            if (region := data.layout.regions.get(area.area_id))
            for row, line in enumerate(area.lines_for(data))
        }
        frame = "".join(
            self._sequence(*place, line) for place, line in lines.items() if line != self._painted.get(place)
        )
        self._painted = lines
        if data.view.glyphs == "ascii":
            frame = encodable(frame, sys.stdout.encoding)
        if not self._restorer.has_screen:
            self._restorer.take_screen()
            frame = f"{ENTER_SCREEN}\x1b[?25l\x1b[?7l{frame}"
        print(frame, end="", flush=True)

    def _sequence(self, x: int, y: int, theme: str, line: Line) -> str:
        colours = _COLOURS[self._colour_system]
        spans = (rich_style(style, theme).render(text, color_system=colours) for text, style in line)
        return f"\x1b[{y + 1};{x + 1}H{''.join(spans)}"
