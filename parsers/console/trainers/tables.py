"""Boxes of names and values: the tables of Stable-Baselines3, tinker and AReaL, and open-instruct's panel."""

from __future__ import annotations

import re

from rltui.parsers.api import OFFSET, STEP
from rltui.parsers.common.keys import step_rank
from rltui.parsers.common.rows import Row
from rltui.parsers.common.values import parse_number
from rltui.parsers.console.text.metric_words import names_a_metric

MAX_CELLS = 20_000
BOX_CHARACTERS = frozenset("|│┃║╭┌┏╒╔├┡╞┣╠└╰╘┗╚")
_TOPS = "╭┌┏╒╔"
_BOTTOMS = "└╰╘┗╚"
_CLOCKS = ("time/total_timesteps", "time/total timesteps", "total_timesteps")
_METRICS_TITLE = re.compile(r"─ (?:\w+ )?(?:Metrics|Stats) ─", re.IGNORECASE)
_SAMPLE_COLUMN = re.compile(r"\s*(?:prompt|completion|response|question|answer|output)s?\s*", re.IGNORECASE)
_PANEL_PAIR = re.compile(r"([^\s|:]+): +([^\s|]+)")


def is_border(line: str) -> bool:
    return not line.strip("-+")


class BoxedTable:
    """Takes lines without their indent."""

    def __init__(self) -> None:
        self._section = ""
        self._cells: Row = {}
        self._holds_samples = False
        self._panel: list[str] | None = None
        self._in_panel = False

    def read(self, line: str, offset: int) -> Row | None:
        """The row that the line completes."""
        first = line[0]
        if first in _TOPS:
            self._cells, self._section, self._holds_samples = {OFFSET: offset}, "", False
            self._in_panel = first == "╭" and "┬" not in line
            self._panel = [] if self._in_panel and _METRICS_TITLE.search(line) else None
        elif first in _BOTTOMS or is_border(line):
            return self._close()
        elif self._panel is not None and len(self._panel) < MAX_CELLS:
            self._panel.append(line.strip("│ "))
        elif first in "|│┃║" and not self._in_panel:
            self._read_cells(line.split(first)[1:-1], offset)
        return None

    def _read_cells(self, parts: list[str], offset: int) -> None:
        self._holds_samples = self._holds_samples or any(map(_SAMPLE_COLUMN.fullmatch, parts))
        if len(parts) % 2 or self._holds_samples or len(self._cells) >= MAX_CELLS:
            return
        self._cells.setdefault(OFFSET, offset)
        for name, text in zip(parts[::2], parts[1::2]):
            key = name.strip()
            if key.endswith("/") and not text.strip():
                self._section = key
            elif key and parse_number(key) is None and (value := parse_number(text)) is not None:
                self._cells[self._section + key if name.startswith("  ") else key] = value

    def _close(self) -> Row | None:
        row, panel = self._cells, self._panel
        self._cells, self._section, self._panel = {}, "", None
        self._in_panel = self._holds_samples = False
        # The panel is wrapped at the console's width, even between a name and its value.
        for key, text in _PANEL_PAIR.findall(" ".join(panel or ())):
            if (value := parse_number(text)) is not None:
                row[key] = value
        if "training_step" in row:  # open-instruct's `global_step` counts episodes
            row[STEP] = row.pop("training_step")
            row.pop("global_step", None)
        return row if len(row) > 1 else None


def counts_itself(row: Row) -> bool:
    """Whether the table is one of training that needs no heading to give its step."""
    if any(key.startswith(("rollout/", "train/", "eval/")) for key in row) or any(k in row for k in _CLOCKS):
        return True
    return any(key == STEP or step_rank(key) is not None for key in row) and any(map(names_a_metric, row))
