"""Sends the terminal only the cells that changed.

Textual rewrites a dirty widget from its left edge, which over SSH is most of the screen for each key.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from rich.color import ColorSystem
from rich.console import COLOR_SYSTEMS, Console
from rich.segment import Segment
from rich.style import Style
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.geometry import Region
from textual.strip import Strip

from rltui.text.lines import Line, encodable
from rltui.text.palette import rich_style
from rltui.tui.terminal.cells import RESET, Piece, TerminalCells

PlacedLine = tuple[int, int, Line]  # with its row and column on the screen


class Repaint(CompositorUpdate):
    def __init__(self, sequence: str) -> None:
        self._sequence = sequence

    def render_segments(self, console: Console) -> str:
        return self._sequence


class Repainter:
    def __init__(self, colour_system: str | None, ascii_only: bool, encoding: str) -> None:
        self._colours = COLOR_SYSTEMS.get(colour_system or "", ColorSystem.STANDARD)
        self._ascii_only = ascii_only
        self._encoding = encoding
        self._screen_region: Region | None = None
        self._cells = TerminalCells()
        # By row. Opening a dialog repaints the whole screen several times, mostly with the same rows.
        self._last_painted: dict[int, tuple[int, list[Segment]]] = {}
        self._number_of = lru_cache(maxsize=1024)(self._style_number)
        self._number_of_named = lru_cache(maxsize=1024)(lambda *named: self._number_of(rich_style(*named)))

    def repaint_all_soon(self) -> None:
        """After a resize or a suspend, the terminal may hold anything."""
        self._screen_region = None

    @property
    def knows_screen(self) -> bool:
        return self._screen_region is not None

    def changes(self, update: LayoutUpdate | ChopsUpdate) -> Repaint | None:
        if isinstance(update, LayoutUpdate) and update.region != self._screen_region:
            self._screen_region = update.region
            self._cells.forget()
            self._last_painted.clear()
        pieces = []
        for y, x, strip in _strips(update):
            if self._last_painted.get(y) != (x, segments := list(strip)):
                self._last_painted[y] = x, segments
                pieces.append((y, x, [(text, self._number_of(style)) for text, style, _ in segments]))
        return self._repaint(pieces)

    def changes_of_lines(self, lines: Iterable[PlacedLine], theme: str) -> Repaint | None:
        pieces = []
        for y, x, line in lines:
            self._last_painted.pop(y, None)
            pieces.append((y, x, [(text, self._number_of_named(style, theme)) for text, style in line]))
        return self._repaint(pieces)

    def _repaint(self, pieces: list[Piece]) -> Repaint | None:
        if self._ascii_only:
            pieces = [
                (y, x, [(encodable(text, self._encoding), style) for text, style in spans])
                for y, x, spans in pieces
            ]
        sequence = self._cells.write(pieces)
        return Repaint(sequence) if sequence else None

    def _style_number(self, style: Style | None) -> int:
        return self._cells.style_number(*_style_code(style or Style.null(), self._colours))


def _strips(update: LayoutUpdate | ChopsUpdate) -> Iterator[tuple[int, int, Strip]]:
    if isinstance(update, LayoutUpdate):
        for y, line in enumerate(update.strips, update.region.y):
            yield y, update.region.x, Strip.join(line)
        return
    for y, left, right in update.spans:
        for end, (x, strip) in zip(update.chop_ends[y], update.chops[y].items()):
            if strip is not None and x < right and end > left:
                yield y, x, strip


def _style_code(style: Style, colours: ColorSystem) -> tuple[str, bool]:
    """The escape sequence that sets a style, and whether a blank cell shows it."""
    # Textual's widgets name the default colours, which the reset at the start sets anyway.
    colour, background = (own if own and not own.is_default else None for own in (style.color, style.bgcolor))
    plain = style.without_color + Style.from_color(colour, background)
    codes = plain.render("|", color_system=colours).partition("|")[0]
    return f"\x1b[0;{codes[2:]}" if codes else RESET, bool(background or style.reverse or style.underline)
