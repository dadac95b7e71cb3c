"""JSON as trainers write it and as people paste it."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

# Takes the whole of a table's `|---|` rule.
_LEFT_PIPES = re.compile(rb"^[ \t]*\|(?:[ \t|:-]*(?=\r?$)|[ \t|]*)", re.MULTILINE)
_RIGHT_PIPES = re.compile(rb"\|[ \t|]*(?=\r?$)", re.MULTILINE)
_START = re.compile(rb'^[ \t]*(?:\{\s*(?:["}]|\Z)|\[\s*(?:[\[{]|\Z))', re.MULTILINE)
_OBJECT_START = re.compile(r'\{\s*"')
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[][{},]')

# Python's own reader takes bare NaN and tells where a value ends, but is several times slower.
LENIENT = json.JSONDecoder(strict=False)
FAST = msgspec.json.Decoder()
FAST_ERRORS = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)


def quote_nonfinite(data: bytes) -> bytes:
    """Quote the bare NaN and Infinity that Python writes and msgspec refuses.

    The same word inside a string makes the result invalid, so keep the original for LENIENT.
    """
    return data.replace(b"NaN", b'"NaN"').replace(b"Infinity", b'"Infinity"').replace(b'-"Inf', b'"-Inf')


def unwrap(data: bytes) -> bytes:
    """Remove a byte-order mark, and the table pipes around pasted lines."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"|" in data and _LEFT_PIPES.search(data):
        return _RIGHT_PIPES.sub(b"", _LEFT_PIPES.sub(b"", data))
    return data


def document_in(data: bytes) -> bytes:
    """From the first line that opens an object or an array, past any banner; empty if none does."""
    data = unwrap(data)
    start = _START.search(data)
    return data[start.start() :].lstrip() if start else b""


def as_text(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def decode_document(document: bytes) -> Any:
    """The first value in a document. Raises ValueError."""
    try:
        return FAST.decode(document)
    except FAST_ERRORS:
        pass
    try:
        return FAST.decode(quote_nonfinite(document))
    except FAST_ERRORS:
        return value_at(as_text(document), 0)[0]


def value_at(text: str, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends. Raises ValueError."""
    try:
        return LENIENT.raw_decode(text, start)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def closed_early(text: str, error: ValueError) -> tuple[Any, int]:
    """The value that a broken document would have had it ended before the break, and the break's line."""
    end = error.pos if isinstance(error, json.JSONDecodeError) else len(text)
    open_brackets: list[str] = []
    cut, closing = 0, ""
    for token in _TOKEN.finditer(text, 0, end):
        sign = token[0]
        if sign in ("[", "{"):
            open_brackets.append("]" if sign == "[" else "}")
        elif sign in ("]", "}") and open_brackets:
            open_brackets.pop()
        # Never within a row, whose other values would go missing unseen.
        in_row = open_brackets[-2:] == ["]", "}"] or open_brackets[-2:] == ["]", "]"]
        if sign in (",", "]", "}") and not in_row and len(open_brackets) < 50:
            cut, closing = token.start() if sign == "," else token.end(), "".join(reversed(open_brackets))
    try:
        value = value_at(text[:cut] + closing, 0)[0]
    except ValueError:
        value = None
    return value, text.count("\n", 0, end) + 1


def objects_in(text: str, start: int = 0) -> Iterator[tuple[dict[str, Any] | None, int, int]]:
    """Each object in damaged text, with its start and end; None for one that is broken."""
    while found := _OBJECT_START.search(text, start):
        try:
            value, start = value_at(text, found.start())
        except ValueError as error:
            start = _after_break(text, found.start(), error)
            yield None, found.start(), start
        else:
            yield value, found.start(), start


def _after_break(text: str, start: int, error: ValueError) -> int:
    """Where to look on: a new record may begin at the break, but an object nested before it is no row."""
    if not isinstance(error, json.JSONDecodeError):
        return len(text)
    # A record cut inside a string takes the next record's opening `{"` for its closing quote.
    return max(start + 1, error.pos - 2)
