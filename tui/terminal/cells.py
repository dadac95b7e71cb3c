"""What the terminal shows in each cell, and the escape sequences that change it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import split_graphemes

from rltui.model.series import Ints, Mask
from rltui.text.lines import is_narrow

RESET = "\x1b[m"
# Rewriting this many unchanged cells is shorter than moving the cursor past them.
MAX_REWRITTEN = 4
_PLAIN, _UNKNOWN = 0, -1

# A row and column on the screen, and from there texts with the numbers of their styles.
Piece = tuple[int, int, list[tuple[str, int]]]


class _Cells(NamedTuple):
    """Those of several pieces, one after the other."""

    text: str
    offsets: Ints  # where each starts in the text, and where the last ends
    characters: Ints  # a code point, or the hash of several, or 0 for the second half of a wide one
    styles: Ints
    pieces: Ints


class TerminalCells:
    def __init__(self) -> None:
        self._numbers = {(RESET, False): _PLAIN}
        self._codes, self._shows_on_blanks = [RESET], np.array([False])  # by the styles' numbers
        self.forget()

    def forget(self) -> None:
        """The terminal may hold anything."""
        self._characters, self._styles = np.empty((0, 0), np.int64), np.empty((0, 0), np.int64)

    def style_number(self, code: str, shows_on_blanks: bool) -> int:
        """For the escape sequence that sets a style."""
        if (code, shows_on_blanks) not in self._numbers:
            self._numbers[code, shows_on_blanks] = len(self._codes)
            self._codes.append(code)
            self._shows_on_blanks = np.append(self._shows_on_blanks, shows_on_blanks)
        return self._numbers[code, shows_on_blanks]

    def write(self, pieces: Sequence[Piece]) -> str:
        """Returns what to send, which is empty if no cell changes."""
        if not pieces:
            return ""
        cells = _cells_of(pieces)
        # A blank looks the same in most styles.
        is_bare = (cells.characters == ord(" ")) & ~self._shows_on_blanks[cells.styles]
        cells.styles[is_bare] = _PLAIN
        places = self._places(pieces, cells)
        characters, styles = self._characters.ravel(), self._styles.ravel()
        changed = np.flatnonzero((cells.characters != characters[places]) | (cells.styles != styles[places]))
        characters[places], styles[places] = cells.characters, cells.styles
        return self._sequence(cells, places, is_bare, changed) if len(changed) else ""

    def _places(self, pieces: Sequence[Piece], cells: _Cells) -> Ints:
        """Of each cell in the flattened screen, which grows to hold them."""
        rows, lefts = np.array([(y, x) for y, x, _ in pieces]).T
        widths = np.bincount(cells.pieces, minlength=len(pieces))
        needed = rows.max() + 1, (lefts + widths).max()
        more = [(0, max(0, size - present)) for size, present in zip(needed, self._styles.shape)]
        if more != [(0, 0), (0, 0)]:
            self._characters = np.pad(self._characters, more)
            self._styles = np.pad(self._styles, more, constant_values=_UNKNOWN)
        return _ranges(rows * self._styles.shape[1] + lefts, widths)

    def _sequence(self, cells: _Cells, places: Ints, is_bare: Mask, changed: Ints) -> str:
        starts, ends = _stretches(cells, changed)
        sent = _ranges(starts, ends - starts)
        styles = cells.styles[sent]
        needs_style = ~is_bare[sent] | np.append(True, self._shows_on_blanks[styles[:-1]])
        styled, styles = sent[needs_style], styles[needs_style]
        restyled = styled[np.append(True, styles[1:] != styles[:-1])]

        rows, columns = (part.tolist() for part in np.divmod(places[starts], self._styles.shape[1]))
        escapes = [f"\x1b[{row + 1};{column + 1}H" for row, column in zip(rows, columns)]
        escapes += [self._codes[style] for style in cells.styles[restyled].tolist()]
        # Each escape is followed by the text up to the next, or to the end of its stretch.
        firsts = np.concatenate((starts, restyled))
        order = firsts.argsort(kind="stable")
        firsts = firsts[order]
        lasts = np.minimum(np.append(firsts[1:], ends[-1]), ends[ends.searchsorted(firsts, "right")])
        parts = zip(order.tolist(), cells.offsets[firsts].tolist(), cells.offsets[lasts].tolist())
        text = cells.text
        return "".join([escapes[escape] + text[start:end] for escape, start, end in parts]) + RESET


def _cells_of(pieces: Sequence[Piece]) -> _Cells:
    texts = [text for _, _, spans in pieces for text, _ in spans]
    if is_narrow(text := "".join(texts)):
        widths = list(map(len, texts))
        characters = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)
        offsets = np.arange(len(text) + 1)
    else:
        split = [own if is_narrow(own) else _wide_cells(own) for own in texts]
        widths, cells = list(map(len, split)), [cell for own in split for cell in own]
        characters = np.array([ord(cell) if len(cell) == 1 else hash(cell) for cell in cells], np.int64)
        text, offsets = "".join(cells), np.cumsum([0, *map(len, cells)])
    styles = np.array([style for _, _, spans in pieces for _, style in spans], np.int64)
    owners = np.arange(len(pieces)).repeat([len(spans) for _, _, spans in pieces])
    sizes = np.array(widths, np.int64)
    return _Cells(text, offsets, characters, styles.repeat(sizes), owners.repeat(sizes))


def _wide_cells(text: str) -> list[str]:
    return [
        cell
        for start, end, size in split_graphemes(text)[0]
        if size
        for cell in (text[start:end], *[""] * (size - 1))
    ]


def _stretches(cells: _Cells, changed: Ints) -> tuple[Ints, Ints]:
    """Where each group of nearby changes in one piece starts and ends."""
    pieces = cells.pieces[changed]
    is_apart = (changed[1:] - changed[:-1] > MAX_REWRITTEN + 1) | (pieces[1:] != pieces[:-1])
    starts, ends = changed[np.append(True, is_apart)], changed[np.append(is_apart, True)] + 1
    return starts - (cells.characters[starts] == 0), ends


def _ranges(starts: Ints, lengths: Ints) -> Ints:
    """One after the other."""
    ranges: Ints = np.arange(lengths.sum()) + (starts + lengths - lengths.cumsum()).repeat(lengths)
    return ranges
