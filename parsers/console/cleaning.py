"""Console output as a person would want to read it: no colour codes, and no redrawn progress bars."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rltui.parsers.console.prefixes import without_wrapping

_CODES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B|\][^\x07\x1b\r\n]{0,500}(?:\x07|\x1b\\))")
_BAR = re.compile(r"%\|[^|]{0,400}\| *[\d.]+\w?/[\d.]+\w? \[[^\]]{0,400}\]")
_LONGEST_TITLE = 200
_CURSOR_UP = b"\x1b[A"


def decoded(data: bytes) -> str:
    text = data.decode(errors="replace").removeprefix("\ufeff")
    return _CODES.sub("", text) if "\x1b" in text else text


def clean_lines(data: bytes, offset: int, is_end: bool, keep: int | None) -> Iterator[tuple[int, str]]:
    """Each line with its first byte's offset. The one at `keep` stays even if it was drawn over."""
    if b"\n" not in data and data.endswith(b"\r") and not is_end and keep is None:
        return  # all of it was drawn over
    pieces = data.splitlines(keepends=True)
    after_redraw = False
    for place, piece in enumerate(pieces):
        start, offset = offset, offset + len(piece)
        is_last = is_end and place == len(pieces) - 1
        # A terminal turns "\r\n" into "\r\r\n", which draws over nothing.
        is_drawn_over = piece.endswith(b"\r") and pieces[place + 1 : place + 2] != [b"\r\n"]
        if is_drawn_over and not is_last and start != keep:
            after_redraw = True
            continue
        text = decoded(piece).rstrip()
        bar = _BAR.search(text) if "%|" in text[:_LONGEST_TITLE] else None
        if bar and text[bar.end() :]:
            # What is printed next goes on the bar's own line.
            yield start, text[bar.end() :].lstrip()
        elif bar:
            if is_last or (text[: bar.start()].endswith("100") and _CURSOR_UP not in piece):
                yield start, text
        elif without_wrapping(text) or not (after_redraw or _is_for_a_bar(piece, pieces, place)):
            yield start, text
        after_redraw = bool(bar) or piece.endswith(b"\r")


def _is_for_a_bar(blank: bytes, pieces: list[bytes], place: int) -> bool:
    """A nested bar moves down a line before each redraw, and up again after it."""
    return _CURSOR_UP in blank or any(piece == b"\r" for piece in pieces[place + 1 : place + 2])
