"""tqdm's bars, and which of them counts training steps."""

from __future__ import annotations

import re
from functools import lru_cache

from msgspec import Struct

from rltui.model.run_info import BarTimeLeft
from rltui.parsers.console.prefixes import without_wrapping
from rltui.parsers.console.step_hints import BAR_BEFORE, BAR_OFFSET, BAR_START, BAR_TOTAL, LAUNCH

_BAR = re.compile(r"%\|[^|]*\| *(\d{1,15})/(\d{1,15}) \[([^\]]*)\]")
_UNSIZED_BAR = re.compile(r"(?<![\w.])(\d{1,15})it \[(\d[^\]]{0,1000})\]")
_TRAINING = re.compile(
    r"(?:train(?:ing)?(?: progress| steps?)?|(?:global )?steps?|iter\w*)\W*", re.IGNORECASE
)
_ROUND = re.compile(r"\b(?:round|iteration)[ :#=]{1,2}(\d{1,6})\b", re.IGNORECASE)
_TIME_LEFT = re.compile(r"[\d:]+<(?:(\d{1,6}):)?(\d\d):(\d\d)")
_ROUND_WITHIN = 80
_CURSOR_UP = "\x1b[A"


class ProgressBar(Struct, frozen=True, gc=False):
    done: int
    total: int  # 0 if the bar has none
    titled: bool
    of_training: bool  # untitled, or titled as training, and not nested in another
    end: int
    title: str
    status: str  # in the brackets: times, speed and the postfix

    @property
    def time_left(self) -> BarTimeLeft:
        found = _TIME_LEFT.match(self.status)
        seconds = int(found[1] or 0) * 3600 + int(found[2]) * 60 + int(found[3]) if found else 0
        return BarTimeLeft(self.done, self.total, seconds)


# A bar is often drawn again as it was, after a line has been printed over it.
@lru_cache(maxsize=2)
def split_bar(raw_line: str) -> tuple[ProgressBar | None, str]:
    """A line's bar, and its other text. What is printed after a bar goes on the bar's own line."""
    line = without_wrapping(raw_line)
    bar = _bar_in(line, raw_line) if "[" in line and ("%|" in line or "it [" in line) else None
    if bar is None:
        return None, line
    return bar, without_wrapping(line[bar.end :].lstrip()) if bar.end < len(line) else ""


def _bar_in(line: str, raw_line: str) -> ProgressBar | None:
    if "%|" not in line:
        found = _UNSIZED_BAR.search(line)
        if not found:
            return None
        return ProgressBar(
            int(found[1]), 0, False, False, found.end(), line[: found.start()].strip(": "), found[2]
        )
    found = _BAR.search(line, 0, line.rfind("]") + 1)
    if not found:
        return None
    done, total, status = found.groups()
    title = line[: found.start()].rstrip("0123456789").strip()
    of_training = (
        (not title or bool(_TRAINING.fullmatch(title)))
        and _CURSOR_UP not in raw_line
        and ("it" in status or "step" in status)
    )
    return ProgressBar(
        int(done), int(total), bool(title), of_training, found.end(), title.rstrip(":"), status
    )


class TrainingProgress:
    """Where the training bar stands."""

    def __init__(self) -> None:
        self.done = 0
        self.total = 0
        self.drawn_since_row = False
        self._start = 0
        self._launch = 0
        self.steps_before = 0
        self._round: int | None = None  # the last one announced between two trainings
        self._bar_round: int | None = None
        self._has_rows = False  # under this bar
        self._finished = 0  # the step at which the last bar with rows ended

    def pass_text(self, line: str) -> None:
        """A script may call the trainer once a round, as rejection sampling does."""
        is_idle = self.done == self.total or not self._has_rows
        may_match = is_idle and ("ound" in line or "teration" in line or "ROUND" in line or "ITER" in line)
        if may_match and (found := _ROUND.search(line, 0, _ROUND_WITHIN)):
            self._round = int(found[1])

    def continues(self, bar: ProgressBar) -> bool:
        return bar.total == self.total and bar.done >= self.done

    def move(self, bar: ProgressBar) -> None:
        if not self.continues(bar):
            self._launch += 1
            if self._has_rows:
                self._finished, self._has_rows = self.steps_before + self.done, False
            self._start = 0
        self._start = self._start or bar.done
        self.done, self.total, self.drawn_since_row = bar.done, bar.total, True

    def columns(self) -> dict[str, float]:
        """For a row that is printed now."""
        if not self._has_rows:
            is_next_round = self._bar_round is not None and self._round == self._bar_round + 1
            self.steps_before = self._finished if is_next_round else 0
            self._bar_round, self._has_rows = self._round, True
        counts = {BAR_TOTAL: self.total, BAR_BEFORE: self.done, BAR_START: self._start, LAUNCH: self._launch}
        return {**counts, BAR_OFFSET: self.steps_before} if self.steps_before else {**counts}
