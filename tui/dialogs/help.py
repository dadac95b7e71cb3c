"""The help page, made from the key table."""

from __future__ import annotations

from rich.segment import Segment
from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from rltui.charts.plot import MARKS
from rltui.text.lines import Line, fit
from rltui.text.palette import rich_style
from rltui.tui.dialogs.base import Dialog, add_border
from rltui.tui.keymap import SECTIONS
from rltui.tui.panes.hints import KeyHint

COLUMN_WIDTH, MAX_WIDTH = 39, 128
_SCROLL_KEYS = {
    "scroll_down": ("j", "down"),
    "scroll_up": ("k", "up"),
    "page_down": ("pagedown", "space"),
    "page_up": ("pageup",),
    "scroll_home": ("g", "home"),
    "scroll_end": ("G", "end"),
}


class _Lines(Widget):
    """Textual's `Static` would take longer to wrap and style them than a key may."""

    def __init__(self, lines: list[Line], theme: str) -> None:
        super().__init__()
        self._lines, self._theme = lines, theme
        self.styles.height = len(lines)

    def render_lines(self, crop: Region) -> list[Strip]:
        lines = self._lines[crop.y : crop.bottom]
        rows = ([Segment(text, rich_style(style, self._theme)) for text, style in line] for line in lines)
        return [Strip(row).crop_extend(crop.x, crop.right, None) for row in rows]


class HelpDialog(Dialog):
    DEFAULT_CSS = f"HelpDialog VerticalScroll {{ max-width: {MAX_WIDTH}; height: auto; max-height: 100%; }}"

    def compose(self) -> ComposeResult:
        self._width = self.app.size.width
        lines = help_lines(max(1, min(MAX_WIDTH, self._width) - 2))
        page = VerticalScroll(_Lines(lines, self.colours))
        add_border(page, "Keys", [KeyHint("j/k", "scroll"), KeyHint("esc", "close")], self.colours)
        yield page

    async def on_resize(self) -> None:
        if self.app.size.width != self._width:
            await self.recompose()

    async def on_key(self, event: events.Key) -> None:
        """Any key that does not scroll closes the help."""
        event.stop()
        if action := next((action for action, keys in _SCROLL_KEYS.items() if event.key in keys), None):
            await self.query_one(VerticalScroll).run_action(action)
        else:
            self.query_one(VerticalScroll).scroll_home(animate=False, immediate=True)
            self.dismiss()


def help_lines(width: int) -> list[Line]:
    blocks: list[list[Line]] = [
        [
            [(f" {title}", "bold")],
            *([(f" {key.label:>11} ", "accent"), (key.description, "")] for key in keys),
            [],
        ]
        for title, keys in SECTIONS.items()
    ]
    signs = [[(f" {sign:>11} ", style), (kind, "")] for kind, (sign, style) in MARKS.items()]
    best = [(f" {'★':>11} ", "good"), ("the best run", "")]
    ended = [(f" {'(1.5)':>11} ", ""), ("last value of an ended run", "")]
    blocks.append([[(" Marks", "bold")], *signs, best, ended, []])
    columns: list[list[Line]] = [[] for _ in range(max(1, width // COLUMN_WIDTH))]
    for block in blocks:
        min(columns, key=len).extend(block)
    return [
        [
            span
            for column in columns
            for span in fit(column[row] if row < len(column) else [], width // len(columns))
        ]
        for row in range(max(map(len, columns)) - 1)
    ]
