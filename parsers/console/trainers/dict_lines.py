"""Turns printed dicts into rows, and gives Hugging Face's the count of the progress bar around them."""

from __future__ import annotations

import re

from rltui.parsers.api import STEP
from rltui.parsers.common.keys import ENVELOPES
from rltui.parsers.common.rows import Row
from rltui.parsers.console.bars.progress_bars import ProgressBar, TrainingProgress
from rltui.parsers.console.collector import RowCollector
from rltui.parsers.console.loops.loose_lines import LooseLines
from rltui.parsers.console.prefixes import message_in
from rltui.parsers.console.step_hints import BAR_AFTER
from rltui.parsers.console.text.counters import counters_in
from rltui.parsers.console.text.metric_words import names_a_metric, names_an_objective, shows_learning
from rltui.parsers.console.text.model_text import ModelText, reads_as_reasoning
from rltui.parsers.console.trainers import dicts

# A complaint that quotes a dict. The level alone does not tell, since some scripts log metrics as warnings.
_COMPLAINT = re.compile(
    r"wandb: (?:WARNING|ERROR)|\w(?:Error|Warning|Exception): "
    r"|(?i:\b(?:dropping|ignoring|discarding|failed to|could not|unable to|cannot)\b)"
)


class DictLines:
    def __init__(self, rows: RowCollector, loose: LooseLines, model_text: ModelText) -> None:
        self.progress = TrainingProgress()
        self.has_finished = False
        self.waiting: tuple[Row, int, str] | None = None  # for the bar that is redrawn after it
        self._rows = rows
        self._loose = loose
        self._model_text = model_text
        self._enclosed: list[object] = []  # in the dict before, which ROLL then prints once more

    def release(self, bar: ProgressBar | None) -> None:
        if self.waiting is not None:
            (row, offset, prefix), self.waiting = self.waiting, None
            self._rows.add(row | {BAR_AFTER: bar.done} if bar else row, offset, prefix, alive=False)

    def read_hugging_face(self, row: Row, prefix: str, offset: int) -> bool:
        if not dicts.is_hugging_face(row) or (prefix and dicts.step_before(prefix, row) is not None):
            return False
        self.release(None)
        self._model_text.end()
        self._loose.beside_trainer = True
        self._rows.is_training = self._rows.is_training or not self._rows.evidence.is_prose
        self.has_finished = "train_runtime" in row or (self.has_finished and "loss" not in row)
        row, progress = dicts.with_evaluation_keys(row), self.progress
        if not progress.total:
            self._rows.add(row, offset, prefix)
            return True
        row.update(progress.columns())
        if "loss" in row:
            self._rows.info.total_steps = float(progress.steps_before + progress.total)
        if progress.drawn_since_row:
            self.waiting = (row, offset, prefix)
            self._rows.failures.forget()
        else:
            # Rows in a burst were buffered, and may be older than a traceback above them.
            self._rows.add(row, offset, prefix, alive=False)
        progress.drawn_since_row = False
        return True

    def read_other(self, row: Row, prefix: str, offset: int, is_multiline: bool) -> None:
        if row in self._enclosed or _COMPLAINT.search(prefix):
            return
        counter = self._counter(row, prefix)
        stepped = bool(counter) or dicts.has_step(row)
        # Under a trainer's bar, a dict with no step is a reward function's debug output.
        is_debug_output = not stepped and self.progress.total and self._rows.is_training
        if is_debug_output or not dicts.holds_metrics(row, message_in(prefix), stepped):
            return
        keys = [*row, *(key for inner in row.values() if type(inner) is dict for key in inner)]
        if is_multiline and not (stepped and any(map(names_a_metric, keys))):
            return
        if self._is_model_text(keys, prefix):
            return
        self.release(None)
        self._model_text.end()
        self._enclosed = [row[key] for key in ENVELOPES if key in row]
        if STEP in counter:
            row = {key: value for key, value in row.items() if not _repeats_step(key, value, counter[STEP])}
        sure = stepped or "epoch" in row or any(map(shows_learning, keys))
        self._rows.add(dicts.named_as_evaluation(row, prefix) | counter, offset, prefix, sure)

    def _counter(self, row: Row, prefix: str) -> Row:
        """From the text before the dict, or else from the heading above it."""
        counters = counters_in(prefix) if "poch" in prefix else None
        epoch = {"epoch": counters.epoch} if counters and counters.epoch is not None else {}
        if prefix and (step := dicts.step_before(prefix, row)) is not None:
            return epoch | {STEP: step}
        if epoch or dicts.has_step(row) or message_in(prefix).strip() or not any(map(names_a_metric, row)):
            return epoch
        return self._loose.heading_columns(adjacent=True)

    def _is_model_text(self, keys: list[str], prefix: str) -> bool:
        if self._model_text.start is not None:
            is_for_tracker = any("/" in key for key in keys)
            if self._model_text.in_tags or self._loose.beside_trainer:
                return not (is_for_tracker or (len(keys) > 3 and any(map(shows_learning, keys))))
            return not (is_for_tracker or any(map(names_an_objective, keys)))
        return reads_as_reasoning(prefix) and not any(names_a_metric(key) or "/" in key for key in keys)


def _repeats_step(key: str, value: object, step: float) -> bool:
    return key.endswith(("/step", "global_step")) and value == step
