"""Splits console output into lines, which a carriage return also ends, and gathers their rows."""

from __future__ import annotations

import copy
import unicodedata
from collections.abc import Callable

from rltui.parsers.api import Batch
from rltui.parsers.console.bars.redraws import Redraws
from rltui.parsers.console.evidence import Evidence
from rltui.parsers.console.line_parser import LineParser, Repeated

MAX_LINE_BYTES = 4 * 1024 * 1024
_BAR_BYTES = 2000


class ConsoleDecoder:
    def __init__(self, evidence: Evidence | None = None, is_old: Callable[[], bool] = lambda: False) -> None:
        self._is_old = is_old
        self._parser = LineParser(evidence or Evidence("", is_named_as_log=True))
        self._rest = b""
        self._offset = 0  # of the first byte of `_rest`
        self._dropping = False

    @property
    def has_rows(self) -> bool:
        return self._parser.rows.has_rows

    @property
    def is_training(self) -> bool:
        return self._parser.rows.is_training

    def feed(self, data: bytes) -> list[Batch]:
        if not (self._rest or self._dropping or data.lstrip(b"\0")):
            self._offset += len(data)
            return []
        # NULs stand where text was lost. As line ends they keep the offsets, and join no two numbers.
        text = self._rest + data.replace(b"\0", b"\n")
        lines = text.splitlines(keepends=True)
        self._rest = lines.pop() if lines and not lines[-1].endswith((b"\n", b"\r")) else b""
        text = text[: len(text) - len(self._rest)]
        self._read_lines(text, lines, self._offset)
        offset = self._offset + len(text)
        if self._dropping or len(self._rest) > MAX_LINE_BYTES:
            if not self._dropping:
                self._report_long_line(offset)
            offset += len(self._rest)
            self._rest, self._dropping = b"", True
        self._offset = offset
        # A bar stays unfinished until the next step, but the row before it should show now.
        self._parser.peek_bar(_text(self._rest[:_BAR_BYTES]), offset)
        return self._parser.rows.take()

    def _read_lines(self, text: bytes, lines: list[bytes], offset: int) -> None:
        parser, place = self._parser, 0
        redraws, blocks = Redraws(text, lines), parser.blocks_in(text, lines, offset)
        while place < len(lines):
            line, end = lines[place], place + 1
            if self._dropping:
                self._dropping = False
            elif len(line) > MAX_LINE_BYTES:
                self._report_long_line(offset)
            elif blocks.ends[place] and parser.read_block(blocks, lines, place):
                end = blocks.ends[place]
            elif not line.isspace() and (repeated := parser.read(_text(line), offset)):
                if repeated is Repeated.BAR:
                    end = max(end, redraws.last(place, parser.rows.reads_bars))
                else:
                    blocks.find_if_worthwhile(place)
            offset += len(line) if end == place + 1 else sum(map(len, lines[place:end]))
            place = end
        parser.rows.add_blocks(blocks.columns())

    def peek_end(self) -> list[Batch]:
        parser = copy.deepcopy(self._parser)
        last = _text(self._rest)
        is_whole = self._rest[-1:].isspace() or (parser.ends_as_before(last) and self._is_old())
        parser.finish(last, self._offset, may_be_cut=not is_whole)
        return parser.rows.take()

    def _report_long_line(self, offset: int) -> None:
        self._parser.rows.report(f"line is longer than {MAX_LINE_BYTES >> 20} MB", offset)


def _text(line: bytes) -> str:
    return unicodedata.normalize("NFC", line.decode(errors="replace")).removeprefix("\ufeff").rstrip()
