"""Decides when rows show that a text is a training log, and not notes or the log of an evaluation."""

from __future__ import annotations

import re

from rltui.parsers.api import OFFSET, STEP, TIME
from rltui.parsers.common.rows import Row
from rltui.parsers.console.text.metric_words import shows_learning

# No note quotes this many rows.
ENOUGH_ROWS = 40
ENOUGH_DOUBTFUL_STEPS = 3
# Of lines such as `loss: 0.5`, which a script also prints while it is being debugged.
ENOUGH_BARE_VALUES = 12
_NOTES_NAME = re.compile(r"readme|notes?(?![a-z])|todo|changelog|howto|tutorial", re.IGNORECASE)
_OTHER_JOB_NAME = re.compile(
    r"(?<![a-z])(?:eval|infer|predict|bench|serv[ei]|download|preprocess|prepare)", re.IGNORECASE
)
# `generations.log`, but not `grpo_8_generations.log`.
_DUMP_NAME = re.compile(
    r"(?:[a-z]+[_-])*(?<!num_)(?:generations|completions|samples|rollouts|responses|predictions|trajectories)\.",
    re.IGNORECASE,
)
_TRAINING_NAME = re.compile(r"train|finetun|learn", re.IGNORECASE)
# An agent's move within an episode.
_MOVE = re.compile(r"step\W{0,3}\d.{0,60}?\b(?:action ?[=:]|done ?[=:] ?(?:true|false))", re.IGNORECASE)
_TRAINING = re.compile(r"\btraining\b|\b(?:epoch|iter(?:ation)?|update)\W{0,3}\d", re.IGNORECASE)
_FEWEST_MOVES = 2
_FIRST_PERSON = re.compile(r"```|(?:Hi|Hello|Thanks)\b|(?:.{0,200} )?I(?:'m|'ve| [a-z]+) ")
_HEADING = re.compile(r"#{1,4} [A-Z][a-z]+[\w ]*$")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*]|\d\d?[.)]|\[[ x]\]) [A-Za-z][^:=]{15,}$")
_FEWEST_NOTE_LINES = 4
_OPENING_BYTES = 4096
_OPENING_CHARACTERS = 120
_TRAINING_PARTS = ("training", "epoch", "iter", "update")
_FAR_BYTES = 600


class Evidence:
    def __init__(self, name: str, is_named_as_log: bool, is_asked_for: bool = False) -> None:
        """A file that `is_asked_for` is read whatever kind of text it seems to be."""
        self.refusal = ""  # why the rows so far do not make a training log
        self._is_asked_for = is_asked_for
        self._moves = 0
        self._mentions_training = bool(_TRAINING_NAME.search(name))
        self._shows_learning = False
        self._only_bare_values = True
        self.is_prose = False  # somebody is writing about a log, as in a bug report
        self._may_be_notes = not is_named_as_log
        self._note_lines = ENOUGH_ROWS if self._may_be_notes and _NOTES_NAME.search(name) else 0
        self._is_other_job = bool(_OTHER_JOB_NAME.search(name)) and not self._mentions_training
        self._may_be_dump = bool(_DUMP_NAME.match(name)) and not is_asked_for
        self._is_dump = False
        self._fenced = False
        self.rows = 0
        self._steps: set[str] = set()
        self._has_sure_row = False
        self._last = (0.0, 0)  # the step and offset of the row before
        self._advances = 0

    def is_quoted(self, line: str, offset: int) -> bool:
        """Takes each line before the first row. Whether it is in a code block near the top of some prose."""
        self._fenced ^= line.startswith("```")
        lower = line[:_OPENING_CHARACTERS].lower()
        if "step" in lower and _MOVE.search(lower):
            self._moves += 1
        elif not self._mentions_training and any(map(lower.__contains__, _TRAINING_PARTS)):
            self._mentions_training = bool(_TRAINING.search(lower))
        if _FIRST_PERSON.match(line):
            self.is_prose = True
            self._note_lines += _FEWEST_NOTE_LINES
        elif _HEADING.match(line):
            self.is_prose = True
            self._note_lines += 2
        elif _LIST_ITEM.match(line):
            self._note_lines += 1
        return self._fenced and offset < _OPENING_BYTES

    @property
    def is_settled(self) -> bool:
        """Whether a refusal stands without the rest of the text."""
        return self._is_dump or self.rows >= ENOUGH_ROWS

    def pass_sample(self) -> None:
        self._is_dump = self._may_be_dump

    def is_enough_with(self, row: Row, sure: bool) -> bool:
        """A row is not `sure` if it could as well be a job's closing result."""
        self.rows += 1
        self._shows_learning = self._shows_learning or any(map(shows_learning, row))
        self._only_bare_values &= not sure and len(row.keys() - {OFFSET, TIME}) == 1
        self._has_sure_row = self._has_sure_row or sure
        if len(self._steps) < ENOUGH_DOUBTFUL_STEPS:
            self._steps.add(repr(row.get(STEP, row.get("epoch", self.rows))))
        self._count_advance(row)
        self.refusal = "" if self._is_asked_for else self._why_not_training()
        is_sure = self._has_sure_row and not self._may_be_dump  # a dump's first sample may be still to come
        return not self.refusal and (is_sure or len(self._steps) >= ENOUGH_DOUBTFUL_STEPS)

    def _why_not_training(self) -> str:
        if self._is_dump:
            return "it holds samples, and its numbers are theirs"
        is_notes = self._may_be_notes and self._note_lines >= _FEWEST_NOTE_LINES and self._advances < 2
        if is_notes and self.rows < min(2 * self._note_lines, ENOUGH_ROWS):
            return "it reads as notes that quote a log"
        if self._only_bare_values and self.rows < ENOUGH_BARE_VALUES:
            return "it has only a few values, and no step"
        if self._shows_learning:
            return ""
        if self._moves >= _FEWEST_MOVES and not self._mentions_training:
            return "it is a transcript of episodes, with no sign of training"
        return "it is named as another kind of job, and has no training loss" if self._is_other_job else ""

    def _count_advance(self, row: Row) -> None:
        """Notes quote a few lines together. Steps that go on far apart have a model's prose between them."""
        step = row.get(STEP, row.get("step", row.get("epoch", self.rows)))
        if isinstance(step, int | float):
            is_far = row[OFFSET] - self._last[1] > _FAR_BYTES
            self._advances += self.rows > 1 and step > self._last[0] and is_far
            self._last = (step, row[OFFSET])
