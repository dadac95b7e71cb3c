"""A grid of dots, and the characters that show it."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from rltui.charts.envelope import Envelope
from rltui.text.lines import Line


class Glyphs(NamedTuple):
    """The dots of one cell, and its character for each set of them, numbered row by row."""

    across: int
    down: int
    characters: str


def _braille() -> str:
    bits = (0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80)
    codes = (sum(bit for place, bit in enumerate(bits) if dots >> place & 1) for dots in range(1, 256))
    return " " + "".join(chr(0x2800 + code) for code in codes)


GLYPHS = {
    "braille": Glyphs(2, 4, _braille()),
    "block": Glyphs(1, 2, " ▀▄█"),
    "ascii": Glyphs(1, 3, " '-'.:.|"),
}


class Canvas:
    def __init__(self, columns: int, rows: int, glyphs: Glyphs) -> None:
        self._glyphs = glyphs
        self._dots = np.zeros((rows, columns), np.int64)
        self._style_ids = np.zeros((rows, columns), np.int64)
        self._styles = [""]
        self._written: dict[tuple[int, int], str] = {}

    def draw(self, heights: Envelope, style: str) -> None:
        """Draw columns whose values are in dots from the bottom. A later curve covers an earlier one."""
        left, right = heights.edges[:-1], heights.edges[1:]
        # The column before drew the dot at their shared edge; leaving it out keeps a steep line thin.
        left = left + (right > left) - (right < left)
        rows, columns = self._dots.shape
        top = rows * self._glyphs.down
        # Where there is no value, the span is empty.
        spans = np.empty((2, len(left)))
        np.fmin(np.fmin(heights.lowest, top), np.fmin(left, right), out=spans[0])
        np.fmax(np.fmax(heights.highest, -1), np.fmax(left, right), out=spans[1])
        spans[1] += 1
        starts, ends = _dots_below(self._glyphs, rows).take(spans.astype(np.intp), 0, mode="clip")
        sides = (ends & ~starts).reshape(columns, self._glyphs.across, rows)
        dots = (sides[:, 0] | sides[:, -1] << self._glyphs.across - 1).T
        drawn = dots > 0
        np.copyto(self._dots, dots, where=drawn)
        self._style_ids[drawn] = self._style_id(style)

    def write(self, row: int, column: int, text: str, style: str, reach: float = np.inf) -> None:
        """Put plain ASCII over the dots, moved by up to `reach` rows to where it covers no other text."""
        rows, columns = self._dots.shape
        column = max(0, min(column, columns - len(text)))
        places = range(column, min(columns, column + len(text)))
        for free in sorted(range(rows), key=lambda other: (abs(other - row), abs(2 * other - rows))):
            if abs(free - row) <= reach and not any((free, place) in self._written for place in places):
                self._written.update({(free, place): letter for place, letter in zip(places, text)})
                self._style_ids[free, places.start : places.stop] = self._style_id(style)
                return

    def _style_id(self, style: str) -> int:
        self._styles.append(style)
        return len(self._styles) - 1

    def lines(self) -> list[Line]:
        rows, columns = self._dots.shape
        codes = _code_points(self._glyphs.characters)[self._dots]
        for place, letter in self._written.items():
            codes[place] = ord(letter)
        text = codes.tobytes().decode("utf-32-le")
        # A blank takes the style before it, which makes for far fewer spans.
        styles = self._style_ids.ravel()
        is_set = styles > 0
        is_set[::columns] = True
        places = is_set.nonzero()[0]
        is_start = places % columns == 0
        is_start[1:] |= styles[places[1:]] != styles[places[:-1]]
        starts = places[is_start].tolist()
        lines: list[Line] = [[] for _ in range(rows)]
        for start, end, style in zip(starts, [*starts[1:], len(text)], styles[starts].tolist()):
            lines[start // columns].append((text[start:end], self._styles[style]))
        return lines


@lru_cache(maxsize=16)
def _dots_below(glyphs: Glyphs, rows: int) -> npt.NDArray[np.uint8]:
    """For each height, and each row of cells from the top: those of its left dots that lie below it."""
    levels = np.arange(rows * glyphs.down)[::-1].reshape(rows, glyphs.down)
    is_below = levels < np.arange(levels.size + 1)[:, None, None]
    dots: npt.NDArray[np.uint8] = (is_below << glyphs.across * np.arange(glyphs.down)).sum(2, np.uint8)
    return dots


def _code_points(characters: str) -> npt.NDArray[np.uint32]:
    return np.frombuffer(characters.encode("utf-32-le"), "<u4")
