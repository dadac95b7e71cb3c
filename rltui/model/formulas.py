"""The user's derived metrics and alerts, as `metrics/expression_parser.py` gives them."""

from __future__ import annotations

from typing import NamedTuple

from rltui.model.settings import SettingsFile, SettingsOrigin

NUMBER, NAME, NEGATE = "number", "name", "negate"


class Expression(NamedTuple):
    operation: str  # NUMBER, NAME, NEGATE, an operator or a function
    operands: tuple[Expression, ...] = ()
    text: str = ""  # of a number or a name
    start: int = 0  # its place in the formula's text
    end: int = 0

    @property
    def names(self) -> tuple[Expression, ...]:
        if self.operation == NAME:
            return (self,)
        return tuple(name for operand in self.operands for name in operand.names)


class Derived(NamedTuple):
    name: str
    text: str  # as it was written
    expression: Expression
    file: SettingsFile | None = None  # None for a flag or the prompt

    @property
    def right_side(self) -> str:
        return (self.text if self.file else self.text.partition("=")[2]).strip()


class Alert(NamedTuple):
    name: str  # its key in a file; empty for a flag or the prompt
    text: str
    expression: Expression
    steps: int = 1  # how many in a row it must hold for
    file: SettingsFile | None = None


def is_from(formula: Derived | Alert, origin: SettingsOrigin) -> bool:
    return formula.file is not None and formula.file.origin is origin


class Formulas(NamedTuple):
    derived: tuple[Derived, ...] = ()
    alerts: tuple[Alert, ...] = ()


NO_FORMULAS = Formulas()
