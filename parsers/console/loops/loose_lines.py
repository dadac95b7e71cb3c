"""Reads the lines that no known trainer prints: rows of a loop, and headings with values under them."""

from __future__ import annotations

import re

from rltui.parsers.api import STEP
from rltui.parsers.common.rows import Row
from rltui.parsers.console.collector import RowCollector
from rltui.parsers.console.loops.column_tables import ColumnTable
from rltui.parsers.console.loops.headings import Heading, Sections, heading_in, values_in
from rltui.parsers.console.loops.loop_lines import LoopLine, is_move, loop_line, shape_of, total_of
from rltui.parsers.console.loops.loop_templates import LoopTemplates
from rltui.parsers.console.loops.position import Position
from rltui.parsers.console.prefixes import message_in
from rltui.parsers.console.text.counters import in_english, may_have_counter
from rltui.parsers.console.text.metric_words import (
    mentions_a_metric,
    names_a_metric,
    names_an_objective,
    shows_learning,
    split_in,
)
from rltui.parsers.console.text.model_text import ModelText, reads_as_reasoning
from rltui.parsers.console.text.pairs import MAX_LINE
from rltui.parsers.console.trainers.dicts import take_named

MAX_HELD_VALUES = 200
MAX_KEYS = 5000
_MOST_LINES_BETWEEN_ROUNDS = 2
_PRECISE = re.compile(r"\d\.\d{3}|\de-\d")
_DIGIT = re.compile(r"\d|nan|inf")
_TWO_WORDS = re.compile(r"[^\W\d_]{2}[\W\d_]+[^\W\d_]{2}")
_SECONDS = re.compile(r"\d ?(?:m?s|sec|seconds)\b")
_AVERAGE = re.compile(r"mean|avg|average", re.IGNORECASE)
_RESULT = re.compile(r"\W*(?:final|best)\b", re.IGNORECASE)
_NEW_JOB = re.compile(r"wandb: (?:Run summary|Syncing run)|\W*Start(?:ing)? (?:a )?new (?:experiment|run)\b")
_ASSIGNED_NUMBER = re.compile(r"=\s*(?:[-+.\d[]|nan|inf|tensor|np\.)")
_CONTINUATION = " \t└├↳"


class LooseLines:
    def __init__(self, rows: RowCollector, model_text: ModelText) -> None:
        self.beside_trainer = False  # a trainer prints its metrics too, so these lines are a callback's
        self.position = Position()
        self.templates = LoopTemplates()
        self._rows = rows
        self._model_text = model_text
        self._sections = Sections()
        self._columns = ColumnTable()
        self._row_keys: set[str] = set()  # of the lines that have a step of their own
        self._row: Row | None = None  # on the line before, which this one may continue
        self._heading: Heading | None = None
        self._heading_prefix = ""
        self._heading_shape = ""  # of the headings that have had values
        self._heading_label = ""
        self._shape = ""
        self._has_ruled_steps = False
        self._held: Row = {}  # under the heading, until one of its values is seen to be a metric
        self._block_has_rows = False
        self._in_block = False  # nothing but values has come since the heading or the last value
        self._after_sample = False
        self._lines_since_row = 0
        self._is_between_jobs = False  # the heading belongs to a job that has ended

    def add_known(self, loop: LoopLine, offset: int) -> None:
        """A line of a shape that was read before."""
        self._rows.add(self.pass_known(loop), offset, loop.prefix)

    def pass_known(self, loop: LoopLine) -> Row:
        """Moves on to such a line, and returns its row."""
        row = loop.row
        if STEP not in row and not self._row_keys.isdisjoint(row):
            row = {f"epoch/{key}" if key in self._row_keys else key: value for key, value in row.items()}
        self.position.place(row, loop.shape, self._lines_since_row <= _MOST_LINES_BETWEEN_ROUNDS)
        self._lines_since_row = 0
        if loop.total:
            self._rows.info.total_steps = self.position.planned_steps(loop.total)
        self._row, self._in_block = row, False
        return row

    def read(self, line: str, offset: int) -> None:
        row_before, self._row = self._row, None
        self._lines_since_row += 1
        if len(line) > MAX_LINE:
            self._in_block = False
        elif self._heading and _NEW_JOB.match(line):
            self._in_block, self._is_between_jobs = False, True
        elif not self._in_block and _is_prose(line):
            if loop := self._columns.read(line):
                self._read_loop(loop, line, offset)
            elif self._block_has_rows and _TWO_WORDS.search(line):
                self._sections.clear()
        elif loop := self._columns.read(line) or self._parse(line):
            self._read_loop(loop, line, offset)
        elif self.beside_trainer:
            return
        elif message := message_in(line):
            self._read_message(in_english(message), line[: len(line) - len(message)], offset, row_before)

    def pass_sample(self) -> None:
        self._row, self._in_block, self._after_sample = None, False, True

    def heading_columns(self, adjacent: bool) -> Row:
        """The step for a table or a dict that stands under the heading."""
        if not self._heading or (adjacent and not self._in_block):
            return {}
        self._heading_shape = self._shape
        counters = self._heading.counters
        if counters.step is None:
            return {"epoch": counters.epoch}
        total = total_of(counters)
        self._rows.info.total_steps = (
            total if counters.epoch is not None else self.position.planned_steps(total)
        )
        epoch = self.position.epoch
        return {STEP: counters.step} | ({} if epoch is None or self._block_has_rows else {"epoch": epoch})

    def _read_loop(self, loop: LoopLine, line: str, offset: int) -> None:
        if self._is_model_text(loop, line):
            return
        self._model_text.end()
        if STEP in loop.row and len(self._row_keys) < MAX_KEYS:
            self._row_keys.update(loop.row.keys() - {"epoch"})
        self.templates.learn(line, loop)
        self.add_known(loop, offset)

    def _parse(self, line: str) -> LoopLine | None:
        if not _DIGIT.search(line):
            return None
        text, nested = take_named(line)
        loop = loop_line(text, self._rows.has_rows) if "{" not in text else None
        if not loop or text == line:
            return loop
        row = loop.row | nested
        return None if is_move(line, row) else loop._replace(row=row)

    def _is_model_text(self, loop: LoopLine, line: str) -> bool:
        """In a printed sample, or numbered like a model's working, a line needs more evidence."""
        in_sample, numbered = self._model_text.start is not None, reads_as_reasoning(line)
        if not in_sample and not numbered:
            return False
        step: float = loop.row[STEP if STEP in loop.row else "epoch"]
        keys = [key for key in loop.row if key not in (STEP, "epoch")]
        named, precise = any(map(names_a_metric, keys)), bool(_PRECISE.search(line))
        is_strong = named and (precise or (len(keys) > 1 and not numbered))
        if (last := self.position.last_step_of(loop.shape)) is not None:
            return in_sample and step < last and (self._model_text.in_tags or not is_strong)
        goes_on = step >= (self.position.step or 0)
        if in_sample:
            in_reasoning = self._model_text.in_tags and (numbered or not goes_on)
            return not is_strong or (
                (self.beside_trainer or in_reasoning) and not (precise and len(keys) > 1)
            )
        is_plausible = "." in line and (named or (precise and " = " not in line))
        return not is_strong and (self.beside_trainer or not goes_on or not is_plausible)

    def _read_message(self, message: str, prefix: str, offset: int, row_before: Row | None) -> None:
        has_number = _DIGIT.search(message)
        heading = has_number and not self._sections.contains(message) and heading_in(message)
        if heading:
            self._read_heading(heading, message, prefix)
        elif has_number and self._may_hold_values(message, row_before) and (values := values_in(message)):
            self._read_values(values, message, prefix, offset, row_before)
        elif self._sections.begin(message):
            pass
        elif (self._in_block or self._block_has_rows) and _TWO_WORDS.search(message):
            self._in_block = False
            if self._block_has_rows:
                self._sections.clear()

    def _may_hold_values(self, message: str, row_before: Row | None) -> bool:
        if ":" not in message and "=" not in message and "oss " not in message:
            return False
        return self._in_block or row_before is not None or mentions_a_metric(message)

    def _read_heading(self, heading: Heading, message: str, prefix: str) -> None:
        counters, shape = heading.counters, shape_of(message)
        if self._model_text.start is not None or (reads_as_reasoning(message) and not prefix):
            last = self._heading.counters.step if self._heading else None
            goes_on = counters.step is None or counters.step >= (last or 0)
            is_doubtful = self._model_text.in_tags or reads_as_reasoning(message) or message[0] in "#*"
            is_first = self._model_text.start is None and not self._heading_shape
            if not (
                heading.is_ruled
                or is_first
                or (goes_on and (shape == self._heading_shape or not is_doubtful))
            ):
                return
            self._model_text.end()
        self._sections.clear(message)
        self._in_block, self._after_sample, self._is_between_jobs = True, False, False
        is_minor = self._has_ruled_steps and not heading.is_ruled
        if counters.step is not None and (is_minor or self._heading_label not in ("", counters.label)):
            return
        self._has_ruled_steps |= heading.is_ruled and counters.step is not None
        self.position.pass_heading(counters)
        self._heading, self._heading_prefix, self._shape = heading, prefix, shape
        self._held, self._block_has_rows = dict(heading.values), False

    def _read_values(
        self, values: Row, message: str, prefix: str, offset: int, row_before: Row | None
    ) -> None:
        named = _has_metric(values, message)
        is_strong = named and bool(_PRECISE.search(message) or _AVERAGE.search(message))
        if self._model_text.start is not None and (self._model_text.in_tags or not is_strong):
            return
        self._model_text.end()
        values = {k: v for k, v in self._sections.named(values, message).items() if k not in self._row_keys}
        if not values or _RESULT.match(message) or (self._is_between_jobs and not row_before):
            return
        if row_before and (message[0] in _CONTINUATION or any(map(split_in, values))):
            counter = STEP if STEP in row_before else "epoch"
            self._rows.add(values | {counter: row_before[counter]}, offset, prefix)
            self._row = row_before
        elif self._heading and (self._in_block or not self._row_keys):
            # A lone reward after a sample is that sample's.
            if self._in_block or is_strong or (named and not self._after_sample):
                self._add_to_block(values, named, offset)
        elif named and _is_row_without_step(values, message, self._rows.has_rows):
            self._rows.add(values, offset, prefix, sure=False)

    def _add_to_block(self, values: Row, named: bool, offset: int) -> None:
        assert self._heading is not None
        self._in_block = True
        if not self._block_has_rows and not named:
            if len(self._held) < MAX_HELD_VALUES:
                self._held.update(values)
            return
        row = self._held | values | self.heading_columns(adjacent=False)
        self._heading_label = self._heading_label or self._heading.counters.label
        self._held, self._block_has_rows = {}, True
        is_record = self._heading.is_ruled or self._rows.count > 0 or len(values) > 2
        counts_training = not self._heading.counters.is_weak or any(map(shows_learning, values))
        sure = is_record and counts_training and any(map(names_an_objective, values))
        self._rows.add(row, offset, self._heading_prefix, sure)


def _is_prose(line: str) -> bool:
    """A quick test that spares most of a model's text the slower patterns."""
    if ":" in line or "oss" in line or "eward" in line or "ccuracy" in line or not line.isascii():
        return False
    return not ("=" in line and _ASSIGNED_NUMBER.search(line)) and not may_have_counter(line)


def _has_metric(values: Row, message: str) -> bool:
    """A profiler's `reward: 0.3s` is a time."""
    return any(map(names_a_metric, values)) and not (len(values) == 1 and _SECONDS.search(message))


def _is_row_without_step(values: Row, message: str, has_rows: bool) -> bool:
    """An indent or ` = ` is how settings and code look, and a lone reward is usually one sample's."""
    if (
        message[0].isspace()
        or (" = " in message and not _PRECISE.search(message))
        or is_move(message, values)
    ):
        return False
    metrics = [key for key in values if names_a_metric(key)]
    if has_rows and any(map(split_in, metrics)):
        return True
    return any(map(shows_learning, metrics)) or any(
        names_an_objective(key) and (len(values) > 1 or (has_rows and _AVERAGE.search(key)))
        for key in metrics
    )
