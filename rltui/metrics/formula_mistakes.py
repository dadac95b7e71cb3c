"""Finds the derived metrics and alerts that cannot work in any of the runs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rltui.metrics.derived import MAX_DERIVED, STEP, dependencies, measures_used, metric_named, series_named
from rltui.metrics.expression_parser import quoted
from rltui.metrics.expression_values import evaluate
from rltui.metrics.roles import roles_of
from rltui.model.formulas import Alert, Derived, Expression, Formulas, is_from
from rltui.model.problem import Problem
from rltui.model.remote_path import shown_path
from rltui.model.run import Run
from rltui.model.settings import SettingsOrigin
from rltui.model.text_measures import MEASURES
from rltui.samples.sources import sources_of
from rltui.text.name_patterns import suggestion

# The names to offer are taken from this many runs.
MAX_RUNS = 200
# The last two can pass, when a live run logs more.
WRONG, UNKNOWN_NAME, NO_VALUE = "wrong", "unknown-name", "no-value"


class FormulaMistake(NamedTuple):
    formula: Derived | Alert
    message: str
    start: int  # in the formula's text
    end: int
    kind: str = WRONG

    def problem(self, root: Path) -> Problem:
        """In its file; or else in the opened path, with what was typed."""
        formula = self.formula
        if formula.file is None:
            return Problem(root, self.message, formula.text)
        return formula.file.problem(
            "alerts" if isinstance(formula, Alert) else "derived", formula.name, self.message
        )

    @property
    def is_expected(self) -> bool:
        """The user's own file is read for other trainers' runs too."""
        return self.kind != WRONG and is_from(self.formula, SettingsOrigin.USER)

    @property
    def text(self) -> str:
        problem = self.problem(Path())
        return f"{shown_path(problem.path)}: {problem.message}" if self.formula.file else problem.message


def usable_names(runs: Sequence[Run]) -> list[str]:
    """The metrics and roles of the runs, as an expression spells them."""
    metrics = [name for run in runs[:MAX_RUNS] for name in run.series]
    roles = [role.replace("-", "_") for run in runs[:MAX_RUNS] for role in roles_of(run).by_role]
    return [quoted(name) for name in dict.fromkeys((*metrics, *roles)) if "`" not in name]


def mistakes_in(
    chosen: Sequence[Derived | Alert], formulas: Formulas, runs: Sequence[Run], are_measured: bool = False
) -> list[FormulaMistake]:
    """Until the runs are measured, the `samples/*` metrics are taken to exist wherever samples do."""
    known = {STEP, *(one.name for one in formulas.derived)}
    if not are_measured and measures_used(chosen) and any(sources_of(run).files for run in runs):
        known.update(MEASURES)
    found = (
        (_in_definition(one, formulas, runs) if isinstance(one, Derived) else None)
        or _unknown_name(one, runs, known)
        for one in chosen
    )
    return [mistake for mistake in found if mistake]


def mistakes_in_values(
    chosen: Sequence[Derived | Alert], formulas: Formulas, runs: Sequence[Run], are_measured: bool = False
) -> list[FormulaMistake]:
    """Also the formulas that have a value in no run. The runs must have the formulas."""
    mistakes = mistakes_in(chosen, formulas, runs, are_measured)
    others = (one for one in chosen if all(mistake.formula != one for mistake in mistakes))
    return [*mistakes, *filter(None, (_without_values(one, runs) for one in others))]


def _in_definition(derived: Derived, formulas: Formulas, runs: Sequence[Run]) -> FormulaMistake | None:
    name, needs = derived.name, dependencies(formulas.derived)
    if name not in needs:
        return FormulaMistake(
            derived, f"there may be at most {MAX_DERIVED} derived metrics", 0, len(derived.text)
        )
    if name in MEASURES or (runs and all(name in run.history.series for run in runs)):
        return FormulaMistake(
            derived, f"{name} is a metric already; choose another name", 0, len(derived.text)
        )
    for used in derived.expression.names:
        if name in needs.get(used.text, ()):
            through = f", through {used.text}" * (used.text != name)
            return FormulaMistake(derived, f"{name} is defined by itself{through}", used.start, used.end)
    return None


def _unknown_name(formula: Derived | Alert, runs: Sequence[Run], known: set[str]) -> FormulaMistake | None:
    for name in formula.expression.names if runs else ():
        if name.text not in known and not any(metric_named(run, name.text) for run in runs):
            message = f"no run has a metric or role called {name.text}{_hint(formula.text, name, runs)}"
            return FormulaMistake(formula, message, name.start, name.end, UNKNOWN_NAME)
    return None


def _hint(text: str, name: Expression, runs: Sequence[Run]) -> str:
    """Without backticks, `eval/score` reads as a division."""
    if name.text in MEASURES:
        return "; it needs saved samples"
    words = (word for word in re.finditer(r"[\w/-]+", text) if word.start() <= name.start < word.end())
    if (word := next(words, None)) and (word[0] in MEASURES or any(metric_named(r, word[0]) for r in runs)):
        return f"; write `{word[0]}`, in backticks"
    return suggestion(name.text, usable_names(runs))


def _without_values(formula: Derived | Alert, runs: Sequence[Run]) -> FormulaMistake | None:
    def has_values(run: Run) -> bool:
        if isinstance(formula, Derived):
            return formula.name in run.series
        return len(evaluate(formula.expression, lambda name: series_named(run, name))) > 0

    if not runs or any(map(has_values, runs)):
        return None
    message = "it has no value yet: its metrics share no step, have too few points, or it divides by 0"
    return FormulaMistake(formula, message, 0, len(formula.text), NO_VALUE)
