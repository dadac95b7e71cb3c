"""A bar may be redrawn many times in a row. The first and the last say all that the others do."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rltui.model.series import Ints
from rltui.parsers.console.text.line_shapes import LONGEST_TEXT, Lines, Shapes, with_digits_masked

# With its digits masked.
_BAR = re.compile(
    rb"(?P<title>(?:[^%]*[^% ] )?) *0{1,3}%\|[^|\x1b]*\| *(?P<count>0{1,15})/(?P<total>0{1,15}) "
    rb"\[[0:<?,. ]{0,60}(?:it/s|s/it|step/s|s/step)(?P<postfix>[^\]\x1b]*)\](?P<up>\x1b\[A)?\s*"
)
_LONGEST_BAR = 4000
# Finding the redraws takes a look at every line, which pays if this many of the next few are bars.
_FEWEST_BARS, _NEXT_LINES = 4, 10
_OTHER, _BLANK, _PLAIN_BAR, _NESTED_BAR = range(4)


class _Layout(NamedTuple):
    """What a line of some shape is, and at which of its bytes a bar's parts lie."""

    kind: int
    title_end: int = 0
    count_start: int = 0
    slash: int = 0
    total_end: int = 0


class Redraws:
    """Those among the lines of one chunk."""

    def __init__(self, text: bytes, lines: list[bytes]) -> None:
        self._text, self._lines = text, lines
        self._lasts: Ints | None = None

    def last(self, place: int, values_matter: bool) -> int:
        """The place of the last line that only redraws the bar at `place`, with a count that never falls."""
        if self._lasts is None:
            if sum(b"%|" in line for line in self._lines[place : place + _NEXT_LINES]) < _FEWEST_BARS:
                return place
            self._lasts = _last_redraws(Lines(self._text), values_matter)
        return self._lasts.item(place)


def _last_redraws(lines: Lines, values_matter: bool) -> Ints:
    shapes = Shapes.of(with_digits_masked(lines.text))
    layouts = np.array([_layout(shape, values_matter) for shape in shapes.distinct])
    sizes = np.array(list(map(len, shapes.distinct))).take(shapes.of_line)
    drawn = np.flatnonzero((layouts[:, 0] != _BLANK).take(shapes.of_line))
    starts = (sizes.cumsum() - sizes).take(drawn)
    kinds, title_ends, count_starts, slashes, total_ends = layouts.T.take(shapes.of_line.take(drawn), axis=1)
    titles = lines.texts_at(starts, starts + title_ends)
    counts = lines.texts_at(starts + count_starts, starts + slashes)
    totals = lines.texts_at(starts + slashes, starts + total_ends)
    # Counts compare as text if they have as many digits.
    is_redrawn = (kinds[:-1] != _OTHER) & (counts[:-1] <= counts[1:])
    for same in (kinds, titles, totals, slashes - count_starts):
        is_redrawn &= same[:-1] == same[1:]
    ends = np.flatnonzero(np.append(~is_redrawn, True))
    lasts = np.arange(len(sizes))
    lasts[drawn] = drawn.take(ends).repeat(np.diff(ends, prepend=-1))
    return lasts


def _layout(shape: bytes, values_matter: bool) -> _Layout:
    if b"%|" in shape and len(shape) <= _LONGEST_BAR:
        return _layout_of_bar(shape, values_matter)
    return _Layout(_BLANK if shape.isspace() else _OTHER)


@lru_cache(maxsize=1024)
def _layout_of_bar(shape: bytes, values_matter: bool) -> _Layout:
    found = _BAR.fullmatch(shape)
    if not found or found.end("title") > LONGEST_TEXT or (values_matter and b"=" in found["postfix"]):
        return _Layout(_OTHER)
    kind = _NESTED_BAR if found["up"] else _PLAIN_BAR
    return _Layout(kind, found.end("title"), *found.span("count"), found.end("total"))
