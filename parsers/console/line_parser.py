"""Works out what kind of line each is, and hands it to the reader of that kind."""

from __future__ import annotations

import copy
import re
from collections import deque
from enum import Enum, auto

from rltui.parsers.api import OFFSET
from rltui.parsers.common.values import flatten_config
from rltui.parsers.console.bars.bar_values import BarValues, may_show_values
from rltui.parsers.console.bars.progress_bars import ProgressBar, split_bar
from rltui.parsers.console.collector import RowCollector
from rltui.parsers.console.evidence import Evidence
from rltui.parsers.console.failures.kills import kill_in
from rltui.parsers.console.failures.tracker import TRACEBACK
from rltui.parsers.console.loops.loop_blocks import LoopBlocks
from rltui.parsers.console.loops.loop_lines import is_move
from rltui.parsers.console.loops.loose_lines import LooseLines
from rltui.parsers.console.prefixes import message_in, without_wrapping
from rltui.parsers.console.text.metric_words import names_a_metric
from rltui.parsers.console.text.model_text import ModelText
from rltui.parsers.console.text.repeats import NodeRepeats
from rltui.parsers.console.trainers import dicts, verl
from rltui.parsers.console.trainers.banner import CONFIG_START, total_in
from rltui.parsers.console.trainers.dict_lines import DictLines
from rltui.parsers.console.trainers.multiline_dicts import MultilineDict, depth_of
from rltui.parsers.console.trainers.tables import BOX_CHARACTERS, BoxedTable, counts_itself, is_border

_LONGEST_PREFIX = 300
# The last name and number of a line, if more of the number may be on its way.
_OPEN_NUMBER = re.compile(r"(?: - )?[^\s|,]*[\s:=]*(?<![\d.])[-+]?[\d.,]*\d[.,]?(?:[eE][-+]?\d*)?$")
_DECIMAL_PAIR = re.compile(r"(?:oss|eward)\w*[:= ]+-?\d+\.\d")
_LONGEST_PAIR = 200
# The last name of a line, and the decimals and exponent of its number.
_ENDING = re.compile(r"([^\W\d]*)[\s:=]*[-+]?\d+(\.\d+)?([eE][-+]?\d+)?$")
_RECENT_LINES = 60


class Repeated(Enum):
    """A kind of line that tends to come many times over, and has a faster way to be passed."""

    BAR = auto()
    LOOP = auto()


class LineParser:
    def __init__(self, evidence: Evidence) -> None:
        self.rows = RowCollector(evidence)
        self._failures = self.rows.failures
        self._model_text = ModelText()
        self._loose = LooseLines(self.rows, self._model_text)
        self._dicts = DictLines(self.rows, self._loose, self._model_text)
        self._verl = verl.VerlLines()
        self._table = BoxedTable()
        self._multiline = MultilineDict()
        self._bar_values = BarValues()
        self._repeats = NodeRepeats()
        self._recent_lines = deque([""], _RECENT_LINES)
        self._bar_offset = -1  # of the last bar whose values were read
        self._has_trainer_rows = False  # from one that prints all its metrics, so loose lines are ignored

    def peek_bar(self, unfinished: str, offset: int) -> None:
        if "[" in unfinished and (bar := split_bar(unfinished)[0]):
            if bar.of_training and self._dicts.progress.continues(bar):
                self._dicts.release(bar)
                self.rows.training_bar = bar
            self._read_bar_values(bar, offset)

    def finish(self, unfinished: str, offset: int, may_be_cut: bool) -> None:
        """The file ends here. Its last number may be the `1.25` of `1.25e-05`, and is then left out."""
        cut = may_be_cut and _OPEN_NUMBER.search(unfinished, max(len(unfinished) - _LONGEST_PAIR, 0))
        if cut and self._gives_row(unfinished, offset):
            self.rows.report("the last line is unfinished, so its last value is left out", offset)
            unfinished = unfinished[: cut.start()].rstrip()
        self.read(unfinished, offset)
        self._dicts.release(None)
        rows = self.rows
        trained = rows.is_training or self._failures.through_training
        if (failure := self._failures.failure()) and (
            rows.has_rows or (trained and not rows.evidence.is_prose)
        ):
            rows.info = rows.info.updated(failure)

    def ends_as_before(self, line: str) -> bool:
        """Whether its last number has as many decimals as the lines before have under that name."""
        ending = _ending_of(line)
        if not ending or not ending[1]:
            return False
        return {
            found for found in map(_ending_of, self._recent_lines) if found and found[0] == ending[0]
        } == {ending}

    def _gives_row(self, line: str, offset: int) -> bool:
        trial = copy.deepcopy(self)
        trial._dicts.release(None)
        count = trial.rows.count
        trial.read(line, offset)
        return trial.rows.count > count

    def read(self, raw_line: str, offset: int) -> Repeated | None:
        """Returns the kind of the line, if more like it may be passed together."""
        bar, line = split_bar(raw_line) if "[" in raw_line else (None, without_wrapping(raw_line))
        if bar:
            self._read_bar(bar, offset)
            if not line and bar.done and self._failures.offset is None:
                return None if self.rows.reads_bars and may_show_values(bar) else Repeated.BAR
        elif line != raw_line and raw_line[0] not in "(\x1b" and self._repeats.is_repeat(raw_line, line):
            return None
        if not line:
            return None
        loop = self._loose.templates.read(line) if self._reads_loops and "{" not in line else None
        if loop:
            self._loose.add_known(loop, offset)
        else:
            self._read_line(line, offset)
        self._recent_lines.append(line)
        return Repeated.LOOP if loop and line == raw_line and self.rows.takes_blocks else None

    @property
    def _reads_loops(self) -> bool:
        return not self._has_trainer_rows and self._model_text.start is None

    def blocks_in(self, text: bytes, lines: list[bytes], offset: int) -> LoopBlocks:
        return LoopBlocks(text, lines, offset, self._loose)

    def read_block(self, blocks: LoopBlocks, lines: list[bytes], start: int) -> bool:
        """Returns whether the block that begins at `start` was read."""
        if not (self._reads_loops and blocks.read(start, self.rows)):
            return False
        recent = lines[start : blocks.ends[start]][-_RECENT_LINES:]
        self._recent_lines.extend([line.decode(errors="replace").rstrip() for line in recent])
        return True

    def _read_line(self, line: str, offset: int) -> None:
        rows = self.rows
        may_be_prose = not rows.has_rows and not rows.is_training and self._model_text.start is None
        if may_be_prose and rows.evidence.is_quoted(line, offset):
            return
        if TRACEBACK in line:
            self._failures.begin(self._recent_lines[-1], offset)
            return
        if self._failures.offset is not None:
            self._failures.follow(line)
        if "step:" in line[:_LONGEST_PREFIX] and (found := verl.START.search(line)):
            if not (found.start() and self._is_sample(line[: found.start()], offset)):
                self._read_verl(line, offset)
        elif self._multiline.is_open and self._multiline.takes(line):
            self._read_multiline(line)
        elif (indented := line.lstrip())[0] in BOX_CHARACTERS or is_border(indented):
            self._read_box(line, indented, offset)
        elif "{" in line and self._read_dict(line, offset):
            pass
        elif not self._is_sample(line, offset):
            self._read_text(line, offset)

    def _is_sample(self, line: str, offset: int) -> bool:
        text = self._model_text
        was_in_tags = text.in_tags
        if not text.follow(line, offset):
            return False
        self._loose.pass_sample()
        self.rows.evidence.pass_sample()
        if was_in_tags and not text.in_tags and (self._failures.offset or -1) > (text.start or 0):
            self._failures.forget()  # it was part of the sample, such as a tool's output
        return True

    def _read_text(self, line: str, offset: int) -> None:
        self._dicts.progress.pass_text(line)
        if kill := kill_in(line):
            # A job that crashes as it exits has still done its work.
            if not self._dicts.has_finished:
                self._failures.killed(kill, offset)
        elif "Total " in line and (total := total_in(line)):
            self.rows.info.total_steps, self.rows.is_training = total, True
        elif not self._has_trainer_rows:
            self._loose.read(line, offset)

    def _read_bar(self, bar: ProgressBar, offset: int) -> None:
        self._model_text.end()
        if bar.of_training:
            progress = self._dicts.progress
            continues = progress.continues(bar)
            self._dicts.release(bar if continues else None)
            if continues and bar.done > progress.done:
                self._failures.bar_moved()
            progress.move(bar)
            self.rows.training_bar = bar
            if bar.titled:
                self.rows.info.total_steps, self.rows.is_training = float(bar.total), True
        self._read_bar_values(bar, offset)

    def _read_bar_values(self, bar: ProgressBar, offset: int) -> None:
        if self.rows.reads_bars and offset != self._bar_offset:
            self._bar_offset = offset
            for row in self._bar_values.read(bar, self._loose.position.epoch):
                self.rows.add_from_bar(row, offset)
                self.rows.info.total_steps = self._bar_values.total or self.rows.info.total_steps

    def _read_verl(self, line: str, offset: int) -> None:
        self._has_trainer_rows = True
        self._model_text.end()
        # A whole line may have just this length too, but then it ends as the others do.
        if verl.is_cut(line) and not self._verl.seems_whole(line):
            line = line.rpartition(" - ")[0]
            self.rows.report("the line's last metrics were cut off when it was saved", offset)
        for message in verl.messages_in(line):
            if found := verl.START.search(message):
                self.rows.add(self._verl.row_in(message[found.start() :]), offset, message[: found.start()])

    def _read_box(self, line: str, indented: str, offset: int) -> None:
        row = self._table.read(indented, offset)
        if row is None:
            # A tree's branch, or a line that only starts with a bar, is no part of a box.
            if indented[-1] not in "│┃║╮╯┐┘┓┛┩┤╕╛╡╗╝" and not self._is_sample(line, offset):
                self._read_text(line, offset)
            return
        is_drawn = indented[0] in BOX_CHARACTERS  # a model writes its tables in Markdown
        heading = self._loose.heading_columns(adjacent=False) if is_drawn or not counts_itself(row) else {}
        if counts_itself(row) or (heading and is_drawn and any(names_a_metric(k) or "/" in k for k in row)):
            self._has_trainer_rows = not heading and (self._has_trainer_rows or not is_drawn)
            self._model_text.end()
            self.rows.add(heading | row, row[OFFSET])

    def _read_dict(self, line: str, offset: int) -> bool:
        found = dicts.START.search(line, 0, _LONGEST_PREFIX)
        if not found and line[-1] != "{":
            return False
        start = found.start() if found else len(line) - 1
        prefix, text = line[:start], line[start:]
        if prefix and self._is_sample(prefix, offset):
            return True
        if is_move(prefix, ()) or (
            _DECIMAL_PAIR.search(message_in(prefix)) and not self._dicts.progress.total
        ):
            return False  # the dict is one of several values
        if text[-1] in ",{[" and depth_of(text) > 0:
            self._multiline.begin(prefix, text, offset)
            self.rows.is_training |= text.startswith(CONFIG_START)
        else:
            self._read_dict_text(prefix, text, offset, is_multiline=False)
        return True

    def _read_multiline(self, line: str) -> None:
        if text := self._multiline.add(line):
            self._read_dict_text(self._multiline.prefix, text, self._multiline.offset, is_multiline=True)

    def _read_dict_text(self, prefix: str, text: str, offset: int, is_multiline: bool) -> None:
        text = text[: text.rfind("}") + 1] or text
        row = dicts.numbers_in(text) or dicts.dict_in(text)
        if row is None:
            if self.rows.count and text.startswith(("{'loss':", "{'step':", '{"step":')):
                self.rows.report("a line of metrics is cut short or garbled", offset)
        elif text.startswith(CONFIG_START):
            self.rows.info.config.update(flatten_config(row))
            self.rows.is_training = True
        elif not self._dicts.read_hugging_face(row, prefix, offset) and not self._has_trainer_rows:
            self._dicts.read_other(row, prefix, offset, is_multiline)


def _ending_of(line: str) -> tuple[str, int, int] | None:
    found = _ENDING.search(line[-60:])
    return (found[1], len(found[2] or ""), len(found[3] or "")) if found else None
