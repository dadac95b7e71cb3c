"""Metrics that a loop shows only in its progress bar: in the postfix, or in the description."""

from __future__ import annotations

import re
from functools import lru_cache

from rltui.parsers.api import STEP
from rltui.parsers.common.rows import Row
from rltui.parsers.console.bars.progress_bars import ProgressBar
from rltui.parsers.console.text.counters import counters_in
from rltui.parsers.console.text.metric_words import names_an_objective
from rltui.parsers.console.text.pairs import MAX_LINE, pairs_in

_OTHER_WORK = re.compile(
    r"\W*(?:epoch[\W\d]*)?(?:eval|val(?!ue)|test|sanity|infer|predict|generat|sampl|scor|load|download|process)",
    re.IGNORECASE,
)
_FIRST_WORD = re.compile(r"[^\W\d]+")
_COUNTS_ALL_STEPS = re.compile(r"(?:global |train(?:ing)? )?(?:steps?|iter\w*)\W*$", re.IGNORECASE)
_NOT_METRICS = ("v_num", "step", "global_step")


def may_show_values(bar: ProgressBar) -> bool:
    return "=" in bar.status or "." in bar.title


class BarValues:
    """A bar is redrawn many times a step, so a row is due when its values change."""

    def __init__(self) -> None:
        self.total: float | None = None  # of the whole run, if the bar tells
        self._bar: ProgressBar | None = None
        self._values: Row = {}
        self._epoch: float | None = None
        self._steps_before = 0
        self._lead = 0  # 1 if values are set before their step is counted, as in `for batch in tqdm(…)`
        self._given_step = -1
        self._was_redrawn = False

    def read(self, bar: ProgressBar, heading_epoch: float | None) -> list[Row]:
        if not may_show_values(bar) or bar.end > MAX_LINE or _OTHER_WORK.match(bar.title):
            return []
        title_epoch, in_title = _read_title(bar.title)
        values = in_title | _values_in(bar.status.partition(",")[2].partition(",")[2])
        last = self._bar
        if not any(map(names_an_objective, values)) or (last and _is_another(bar, last)):
            return []
        epoch = values.get("epoch", heading_epoch) if title_epoch is None else title_epoch
        rows = []
        if last is None:
            self._lead = int(bar.done == 0)
        elif bar.done != last.done and self._was_redrawn and self._step(last) != self._given_step:
            rows.append(self._row(last))  # the values were set again, to what they were
        if last and (bar.done < last.done or bar.total != last.total):
            self._start_again(bar, last, epoch)
        # NaN equals nothing, so the text is compared.
        has_changed = repr(values) != repr(self._values)
        self._was_redrawn = bool(last and last.done == bar.done)
        self._bar, self._values, self._epoch = bar, values, epoch
        if has_changed:
            rows.append(self._row(bar))
        self.total = float(bar.total) if bar.total and _COUNTS_ALL_STEPS.search(bar.title) else None
        return rows

    def _start_again(self, bar: ProgressBar, last: ProgressBar, epoch: float | None) -> None:
        """The next epoch counts on. A new launch starts over."""
        if epoch is not None and self._epoch is not None:
            counts_on = epoch > self._epoch
        else:
            counts_on = last.done >= 0.9 * last.total - 1 and not _COUNTS_ALL_STEPS.search(bar.title)
        self._steps_before = self._steps_before + (last.total or last.done) if counts_on else 0

    def _step(self, bar: ProgressBar) -> int:
        is_complete = 0 < bar.total <= bar.done
        return self._steps_before + bar.done + (0 if is_complete else self._lead)

    def _row(self, bar: ProgressBar) -> Row:
        self._given_step = self._step(bar)
        return self._values | {STEP: float(self._given_step)}


# Most redraws repeat the title or the postfix of the one before.
@lru_cache(maxsize=4)
def _read_title(title: str) -> tuple[float | None, Row]:
    """The epoch that it names, and its values."""
    counters = counters_in(title)
    values = _values_in(counters.rest if counters else title) if "." in title else {}
    return counters.epoch if counters else None, values


@lru_cache(maxsize=4)
def _values_in(text: str) -> Row:
    return {key: value for key, value in pairs_in(text).values.items() if key not in _NOT_METRICS}


def _is_another(bar: ProgressBar, followed: ProgressBar) -> bool:
    """Of two nested bars that both show values, only the first is followed."""
    if bar.total == followed.total:
        return False
    words = [_FIRST_WORD.findall(one.title)[:1] for one in (bar, followed)]
    return words[0] != words[1] or not words[0]
