"""A header such as `Step   Loss   Reward`, and a line of numbers under it for each step."""

from __future__ import annotations

import re

from rltui.parsers.api import STEP
from rltui.parsers.common.values import parse_number
from rltui.parsers.console.loops.loop_lines import LoopLine
from rltui.parsers.console.text.metric_words import names_a_metric

_HEADER = re.compile(r"[\s|│]*(step|iter(?:ation)?|update|episode|epoch)s?[\s|│]", re.IGNORECASE)
_WIDE_GAP = re.compile(r"\s*[|│\t]\s*|\s{2,}")
_GAP = re.compile(r"[\s|│]+")
_COUNT = re.compile(r"(\d{1,15})(?:/\d+)?")
_UNIT = re.compile(r"(?<=\d)[a-zA-Z]{1,3}$")
# In a table that is pasted with single spaces, these words begin a name: `Step Training Loss`.
_NAME = re.compile(r"(?:(?:training|train|validation|valid|val|eval|test|mean|avg|learning|grad) )?\S+", re.I)
_EDGES = " \t|│"


class ColumnTable:
    def __init__(self) -> None:
        self._names: dict[int, list[str]] = {}  # by the number of cells, as a name may have a space
        self._counter = STEP

    def read(self, line: str) -> LoopLine | None:
        if header := _HEADER.match(line):
            self._read_header(line.strip(_EDGES), header[1].lower())
        if not self._names or not line.lstrip(_EDGES)[:1].isdigit():
            return None
        cells = _GAP.split(line.strip(_EDGES).replace("No log", "-"))
        count, names = _COUNT.fullmatch(cells[0]), self._names.get(len(cells))
        if not count or not names:
            return None
        numbers = [parse_number(_UNIT.sub("", cell)) for cell in cells[1:]]
        row = {name: number for name, number in zip(names[1:], numbers) if number is not None}
        if not row or 2 * len(row) <= len(numbers) - line.count("No log"):
            return None
        return LoopLine(row | {self._counter: float(count[1])}, None, "", " ".join(names))

    def _read_header(self, text: str, label: str) -> None:
        wide = _WIDE_GAP.split(text)
        wide = wide if len(wide) > 1 else _NAME.findall(text)
        has_values = any(mark in text for mark in ":=,") or any(name[:1].isdigit() for name in text.split())
        if len(wide) > 1 and not has_values and any(map(names_a_metric, wide[1:])):
            self._names = {len(names): names for names in (_GAP.split(text), wide)}
            self._counter = "epoch" if label == "epoch" else STEP
