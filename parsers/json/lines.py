"""JSON Lines: one object on each line."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path

from rltui.parsers.api import Batch, LogFormat, OtherTable, ParseProblem, UnreadableFile
from rltui.parsers.common.columns import NamedColumns
from rltui.parsers.common.json_text import (
    FAST,
    FAST_ERRORS,
    as_text,
    objects_in,
    quote_nonfinite,
    strip_table_pipes,
)
from rltui.parsers.common.keys import SUFFIXED, step_rank
from rltui.parsers.common.lines import MAX_LINE_BYTES, LineBuffer
from rltui.parsers.common.metric_words import Evidence, evidence_in
from rltui.parsers.common.row_rules import RowRules
from rltui.parsers.common.rows import Row, rows_to_batches
from rltui.parsers.common.sources import GrowingFile
from rltui.parsers.common.table_classifier import (
    ROWS_TO_INSPECT,
    has_numbers,
    is_named_training_log,
    why_not_json_log,
)
from rltui.parsers.json.uniform_lines import UniformDecoder, decoder_for_rows
from rltui.storage.files import read_bytes, without_gz

LINES_TO_INSPECT = 40
_LATER_LINES = 200
_LONG_ROW_BYTES = 1024 * 1024
# Text around rows that is not worth a report: pipes, commas, brackets, fences and comments.
_WRAPPING = re.compile(r"[\s|,\[\]:\ufeff\x1a-]*(?:(?:```|#|//).*)?", re.DOTALL)
_TRAILING_COMMA = re.compile(r",\s*\}\s*$")
_LINES_SUFFIXES = (".jsonl", ".ndjson", ".jsonlines")
_OPENS_A_LIST = re.compile(rb'"\s*:\s*\[\s*$')
_NULL_VALUE = re.compile(rb'(?<!\\)(": ?)null')
_ROW_START = re.compile(rb'\s*\{\s*"')


class JsonLinesDecoder:
    def __init__(self) -> None:
        self._lines = LineBuffer()
        self._rules = RowRules()
        self._uniform: UniformDecoder | None = None
        self._has_nonfinite = False
        self._has_rows = False
        self._null_is_nan: bool | None = None  # known from the first row

    def feed(self, data: bytes) -> list[Batch]:
        lines, first_line, problems = self._lines.take(data)
        batches = [Batch(problems=problems)] if problems else []
        if lines:
            batches.extend(self._decode(self._with_nans(lines), first_line))
        # A whole object needs no newline to be final.
        if self._lines.rest_bytes and data.rstrip(b" \t\r|").endswith(b"}"):
            rows, broken = _recover_rows(as_text(self._with_nans(self._lines.rest)))
            if rows and not broken:
                self._lines.drop_rest()
                self._has_rows = True
                batches.extend(rows_to_batches(rows, self._rules))
        return batches

    def peek_end(self) -> list[Batch]:
        if not self._lines.rest_bytes:
            return []
        rows, broken = _recover_rows(as_text(self._lines.rest))
        batches = rows_to_batches(rows, self._rules.copy())
        if broken and (self._has_rows or rows):
            batches.append(
                Batch(problems=[ParseProblem("the last line is unfinished", f"line {self._lines.next_line}")])
            )
        return batches

    def _with_nans(self, lines: bytes) -> bytes:
        """verl's file logger writes NaN as null."""
        if self._null_is_nan is None and (rows := _rows_on(lines.lstrip().partition(b"\n")[0])):
            self._null_is_nan = _is_verl_row(rows[0])
        return _NULL_VALUE.sub(rb'\1"NaN"', lines) if self._null_is_nan and b"null" in lines else lines

    def _decode(self, lines: bytes, first_line: int) -> list[Batch]:
        if self._uniform is None and not self._has_rows:
            self._uniform = decoder_for_rows(_strict_rows(lines[: lines.find(b"\n")]) or [], None)
        if self._uniform and (table := self._decode_uniform(self._uniform, lines)):
            self._has_rows = self._has_rows or table.row_count > 0
            return self._rules.apply(table)
        problems: list[ParseProblem] = []
        rows = _strict_rows(lines)
        if rows is None:
            rows = _strict_rows(quote_nonfinite(strip_table_pipes(lines)))
        if rows is None:
            rows, problems = self._decode_each(lines, first_line)
        if rows:
            self._has_rows = True
            self._uniform = decoder_for_rows(rows, self._uniform)
        return rows_to_batches(rows, self._rules) + ([Batch(problems=problems)] if problems else [])

    def _decode_uniform(self, decoder: UniformDecoder, lines: bytes) -> NamedColumns | None:
        if not self._has_nonfinite and (table := decoder.decode(lines)):
            return table
        # Once a run has diverged, most chunks hold a NaN.
        quoted = quote_nonfinite(lines)
        self._has_nonfinite = len(quoted) != len(lines)
        return decoder.decode(quoted)

    def _decode_each(self, lines: bytes, first_line: int) -> tuple[list[Row], list[ParseProblem]]:
        rows: list[Row] = []
        problems: list[ParseProblem] = []
        for number, line in enumerate(lines.split(b"\n"), first_line):
            found = _strict_rows(line)
            if found is None:
                found, broken = _recover_rows(_TRAILING_COMMA.sub("}", as_text(line)))
                is_banner = not (self._has_rows or rows or found or _ROW_START.match(strip_table_pipes(line)))
                if broken and not is_banner:
                    problems.append(ParseProblem("not a whole JSON object", f"line {number}"))
            rows.extend(found)
        return rows, problems


def _is_verl_row(row: Row) -> bool:
    metrics = row.get("data")
    return row.keys() == {"step", "data"} and isinstance(metrics, dict) and any("/" in key for key in metrics)


def _strict_rows(lines: bytes) -> list[Row] | None:
    try:
        rows = FAST.decode_lines(lines)
    except FAST_ERRORS:
        return None
    return rows if {dict}.issuperset(map(type, rows)) else None


def _rows_on(line: bytes) -> list[Row]:
    return _strict_rows(line) or _recover_rows(as_text(line))[0]


def _recover_rows(line: str) -> tuple[list[Row], bool]:
    """The objects on a line, and whether the line held anything else that is now lost."""
    if _WRAPPING.fullmatch(line):
        return [], False
    rows: list[Row] = []
    broken = False
    done = 0
    for row, start, end in objects_in(line):
        broken = broken or row is None or not _WRAPPING.fullmatch(line, done, start)
        done = end
        if row is not None:
            rows.append(row)
    return rows, broken or not _WRAPPING.fullmatch(line, done)


@lru_cache(maxsize=1)  # the samples format asks for the same rows
def leading_rows(head: bytes) -> list[Row]:
    """The rows on a file's first lines; none if they are a few examples in some other text."""
    rows: list[Row] = []
    others, in_document = 0, False
    for line in strip_table_pipes(head).split(b"\n", LINES_TO_INSPECT)[:LINES_TO_INSPECT]:
        if line.lstrip().startswith(b"{") and not _OPENS_A_LIST.search(line[-200:]):
            if in_document:  # a document's list, with a row on each line
                return []
            rows.extend(_rows_on(line))
            if len(rows) >= ROWS_TO_INSPECT:
                break
        elif not rows and _OPENS_A_LIST.search(line[-200:]):
            in_document = True
        elif line.strip():
            in_document = False
            others += 1
    return rows if others <= max(4, len(rows)) or len(rows) >= ROWS_TO_INSPECT else []


def _matches(head: bytes, path: Path) -> bool:
    if b"{" not in head:
        return False
    name = without_gz(path).name.lower()
    rows = leading_rows(head) or (_long_first_row(head, path) if name.endswith(_LINES_SUFFIXES) else [])
    # One object in a .json file is a document. If it is a log after all, a second will follow.
    if not rows or (len(rows) == 1 and name.endswith(".json")):
        return False
    reason = why_not_json_log(rows)
    if reason is None or (
        len(rows) > 1 and (is_named_training_log(name, rows) or _has_later_metric_rows(head))
    ):
        return True
    # Under another name, the rows may be the first lines of a console log.
    if name.endswith((*_LINES_SUFFIXES, ".json")) and has_numbers(rows):
        raise OtherTable(reason, FORMAT.id)
    return False


def _long_first_row(head: bytes, path: Path) -> list[Row]:
    """A first row that does not end within the head."""
    if len(head) < _LONG_ROW_BYTES or b"\n" in head.strip():
        return []
    line = read_bytes(path, MAX_LINE_BYTES).lstrip().partition(b"\n")[0]
    if len(line) >= MAX_LINE_BYTES:
        raise UnreadableFile(f"line 1 is longer than {MAX_LINE_BYTES >> 20} MB")
    return _recover_rows(as_text(line))[0]


def _has_later_metric_rows(head: bytes) -> bool:
    """A log may begin with many rows of settings and events."""
    for line in head.split(b"\n", _LATER_LINES)[ROWS_TO_INSPECT:_LATER_LINES]:
        for row in _recover_rows(as_text(line))[0] if b"loss" in line or b"reward" in line else ():
            has_step = any(step_rank(key) in range(SUFFIXED + 1) for key in row)
            if has_step and max(map(evidence_in, row)) >= Evidence.REWARD:
                return why_not_json_log([row]) is None
    return False


FORMAT = LogFormat(
    "jsonl", _matches, lambda path: GrowingFile(path, JsonLinesDecoder()), usual_name=r"\.jsonl$", priority=90
)
