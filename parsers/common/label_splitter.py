"""Tells apart the runs of a sweep that is kept in one table, by columns such as `method` or `seed`."""

from __future__ import annotations

import copy
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rltui.model.run_info import RunInfo
from rltui.model.series import Floats, Ints
from rltui.parsers.api import Batch
from rltui.parsers.common import keys
from rltui.parsers.common.columns import NamedColumns
from rltui.parsers.common.metric_words import Evidence, evidence_in, names_an_item
from rltui.parsers.common.run_splitter import steps_of
from rltui.parsers.common.split_judge import SplitJudge, codes_of

MAX_RUNS = 1000
# For a column whose name does not say that it names runs.
MAX_RUNS_OF_OTHER_COLUMN = 24
_RUN_LABEL = re.compile(
    r"(?:\w+ )?(?:label|experiment|exp|method|config|configuration|algo|algorithm|variant|condition|arm"
    r"|model|agent|policy|optimizer|setting|ablation|trial|job|strategy|name)(?: name| id| type)?"
)
# These may name runs even though they are numbers.
_SETTING = re.compile(
    r"(?:\w+ )?(?:seed|fold|rep|repeat|replicate|lambda|lam|alpha|beta|gamma|tau|temperature|coef|lr"
    r"|learning rate|batch size|group size|weight decay|lora rank|lora r)"
)
_NEVER = re.compile(
    r"\b(?:rank|worker|gpu|device|host|node|pid|process|layer|module|param|parameter|metric|event|level"
    r"|status|message|msg|sample|item|example|benchmark|subset|category)\b"
)
_ROW_TYPE = re.compile(r"(?:train(?:ing)?|eval(?:uation)?|val(?:id(?:ation)?)?|test|dev)(?:[_ ]step)?", re.I)

_Labels = dict[str, list[str]]  # by column, each row's value


def names_runs(key: str) -> bool:
    """Whether the key is one by which people usually label the runs of a sweep."""
    return _candidates((key,)).get(key, False)


def names_rows(value: str) -> bool:
    """Whether the value is a kind of row, such as `eval`, and so does not name a run."""
    return _ROW_TYPE.fullmatch(value) is not None


@lru_cache(maxsize=256)
def _candidates(names: tuple[str, ...]) -> dict[str, bool]:
    """The columns that might separate runs, the likeliest first, and whether each may hold numbers."""
    found = []
    for name in names:
        words = keys.key_words(name)
        if _RUN_LABEL.fullmatch(words):
            found.append((0, name))
        elif _SETTING.fullmatch(words):
            found.append((2, name))
        elif not (
            _NEVER.search(words)
            or names_an_item(name)
            or evidence_in(name) is Evidence.BOOKKEEPING
            or keys.step_rank(name) is not None
            or keys.normalize_key(name) in keys.CLOCK_KEYS | keys.ROW_TYPE_KEYS
        ):
            found.append((1, name))
    return {name: order != 1 for order, name in sorted(found, key=lambda pair: pair[0])}


class LabelSplitter:
    """A column separates runs if steps repeat or go back without it, and advance within each of its values.

    That is decided when the column first takes a second value, from the rows then at hand.
    """

    def __init__(self) -> None:
        self._chosen: list[str] = []
        self._ruled_out: set[str] = set()
        self._latest: dict[str, str] = {}  # by column that is chosen or has had one value only
        # A run is known by the key that it had before this split, and by its values of the chosen columns.
        self._run_keys: dict[tuple[str, ...], str] = {}
        self._last_steps: dict[tuple[str, ...], float] = {}
        self._first_step = np.inf
        self._spellings: dict[tuple[str, str], str] = {}  # by column and folded label

    def copy(self) -> LabelSplitter:
        splitter = LabelSplitter()
        vars(splitter).update({name: copy.copy(value) for name, value in vars(self).items()})
        return splitter

    def split(
        self,
        table: NamedColumns,
        texts: dict[str, dict[int, str]],
        run_keys: list[str],
        row_kinds: Sequence[dict[int, str]],
    ) -> tuple[list[str], dict[str, list[str]]]:
        """Each row's new run key, and by run key the parts of each name that has changed.

        `texts` are the cells before numbers were read from them. `row_kinds` are row types and metric names.
        """
        labels = self._read_labels(table, texts)
        if not self._latest:
            return run_keys, {}
        steps, rows = steps_of(table), rows_of_main_metric(table)
        rows = rows[np.isfinite(steps[rows])]
        self._first_step = min(self._first_step, steps[rows].min(initial=np.inf))
        if not (labels or run_keys):  # the usual case
            self._run_keys[("",)] = ""
            if len(rows):
                self._last_steps[("",)] = steps[rows[-1]]
            return run_keys, {}
        before, known = run_keys or [""] * table.row_count, len(self._run_keys)
        if new := [name for name in labels if name not in self._chosen]:
            known *= not self._choose(new, labels, before, steps, rows, row_kinds)
        runs = list(zip(before, *(labels[name] for name in self._chosen)))
        for run in dict.fromkeys(runs):
            if run not in self._run_keys:
                is_first = run[0] not in self._run_keys.values()
                self._run_keys[run] = run[0] if is_first else "/".join(run)
        self._last_steps.update(zip([runs[row] for row in rows.tolist()], steps[rows].tolist()))
        self._latest.update({name: labels[name][-1] for name in self._chosen})
        if not self._chosen:
            return run_keys, {}
        for name in self._chosen:
            table.texts.pop(name, None)
            table.numbers.pop(name, None)
        named = list(self._run_keys.items())[known:]
        return [self._run_keys[run] for run in runs], {key: list(run) for run, key in named}

    def described(self, run_key: str, parts: list[str], first_run_name: str | None) -> Batch:
        """A run's name and settings."""
        labels = {name: text for name, text in zip(self._chosen, parts[1:]) if text}
        settings = {name: _as_setting(text) for name, text in labels.items()}
        shown = [text for name, text in labels.items() if settings[name] == text]
        for place, name in enumerate(self._chosen, 1):
            if isinstance(value := settings.get(name), int) and any(
                "." in run[place] for run in self._run_keys
            ):
                settings[name] = float(value)  # 0.0 beside 0.05
        shown += [f"{name}={value}" for name, value in settings.items() if not isinstance(value, str)]
        name = " ".join(filter(None, [parts[0] or first_run_name, *shown]))
        return Batch(info=RunInfo(name=name or None, config=settings), run_key=run_key)

    def _read_labels(self, table: NamedColumns, texts: dict[str, dict[int, str]]) -> _Labels:
        """Of the chosen columns, and of those that have just taken a second value."""
        labels: _Labels = {name: [self._latest[name]] * table.row_count for name in self._chosen}
        for name, may_be_number in _candidates(tuple(table.numbers)).items():
            if name in self._ruled_out or not (
                may_be_number or table.texts.get(name) or name in self._latest
            ):
                continue
            cells, column = texts.get(name, {}), table.numbers[name]
            is_metric = not may_be_number and len(column.values) and evidence_in(name) >= Evidence.SCORE
            numbers = set(column.values.tolist() if not cells or len(cells) < len(column.values) else ())
            is_too_varied = len(numbers) > max(MAX_RUNS_OF_OTHER_COLUMN, table.row_count // 2)
            if name not in self._chosen and (is_metric or is_too_varied):
                self._rule_out(name)
                continue
            spelled = {number: f"{number:.12g}" for number in numbers if number == number}
            words = {text: self._first_spelling(name, text) for text in dict.fromkeys(cells.values())}
            values = {*words.values(), *spelled.values()} - {""}
            if not values or (len(values) == 1 and self._latest.setdefault(name, min(values)) in values):
                continue
            by_row = dict(zip(table.rows_of(column).tolist(), map(spelled.get, column.values.tolist())))
            by_row.update({row: words[text] for row, text in cells.items()})
            # A row without a label stays in the run before it.
            latest = self._latest.setdefault(
                name, next(one for row in sorted(by_row) if (one := by_row[row]))
            )
            labels[name] = [latest := by_row.get(row) or latest for row in range(table.row_count)]
        return labels

    def _first_spelling(self, name: str, text: str) -> str:
        """Labels that were typed by hand may differ in letter case or by a full stop."""
        folded = unicodedata.normalize("NFKC", text).strip().rstrip(".").casefold()
        return self._spellings.setdefault((name, folded), text.strip())

    def _rule_out(self, name: str) -> None:
        self._spellings = {key: text for key, text in self._spellings.items() if key[0] != name}
        self._ruled_out.add(name)
        self._latest.pop(name, None)

    def _choose(
        self,
        new: list[str],
        labels: _Labels,
        before: list[str],
        steps: Floats,
        rows: Ints,
        row_kinds: Sequence[dict[int, str]],
    ) -> bool:
        """Adds those of the new columns that separate runs. Returns whether there were any."""
        listed, earlier = rows.tolist(), list(self._last_steps)
        if not listed:  # such as a row that only announces a run
            return False
        # Each earlier run is stood for by its last row.
        all_steps = np.concatenate((list(self._last_steps.values()), steps[rows]))
        columns = [before, *(labels[name] for name in self._chosen)]
        runs = codes_of([*earlier, *zip(*([column[row] for row in listed] for column in columns))])
        kinds = [tuple(kind.get(row) for kind in row_kinds) for row in listed]
        judge = SplitJudge(
            all_steps, codes_of(kinds[:1] * len(earlier) + kinds), len(earlier), self._first_step
        )
        added, split = [], runs
        for name in new:
            values = [self._latest[name]] * len(earlier) + [labels[name][row] for row in listed]
            finer = codes_of(list(zip(split.tolist(), values)))
            is_label = _RUN_LABEL.fullmatch(keys.key_words(name)) is not None
            counts = Counter(values)
            limit = MAX_RUNS if names_runs(name) else MAX_RUNS_OF_OTHER_COLUMN
            # The first rows of runs that take turns, or a new run's first row, are all there is so far.
            is_plausible = len(counts) <= limit and (is_label or earlier or len(values) >= 2 * len(counts))
            if is_plausible and not any(map(names_rows, counts)) and judge.improves(split, finer):
                added.append(name)
                split = finer
        if added and judge.are_runs(runs, split):
            suffix = tuple(self._latest[name] for name in added)
            self._run_keys = {run + suffix: key for run, key in self._run_keys.items()}
            self._last_steps = {run + suffix: step for run, step in self._last_steps.items()}
            self._chosen += added
        for name in set(new) - set(self._chosen):
            self._rule_out(name)
        return bool(added) and added[0] in self._chosen


def _as_setting(text: str) -> str | float:
    if not re.fullmatch(r"-?\d{1,15}(\.\d*)?(e[-+]?\d\d?)?", text):
        return text
    return int(text) if text.lstrip("-").isdecimal() else float(text)


def rows_of_main_metric(table: NamedColumns) -> Ints:
    """Rows of other kinds, such as evaluations, repeat its steps without being other runs."""
    metrics = _metrics(tuple(table.numbers))
    main = max(metrics, key=lambda name: len(table.numbers[name].values), default=None)
    return np.empty(0, np.int64) if main is None else table.rows_of(table.numbers[main])


@lru_cache(maxsize=256)
def _metrics(names: tuple[str, ...]) -> list[str]:
    labels = _candidates(names)
    others = [name for name in names if keys.step_rank(name) is None and not labels.get(name)]
    return [name for name in others if evidence_in(name) >= Evidence.SCORE] or others
