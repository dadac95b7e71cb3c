"""Parses the text of a derived metric or an alert. Nothing in it is ever run as Python."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from rltui.model.formulas import NAME, NEGATE, NUMBER, Alert, Derived, Expression
from rltui.model.settings import SettingsFile

MAX_CHARACTERS, MAX_TOKENS, MAX_DEPTH, MAX_STEPS, MAX_NAME = 2000, 200, 20, 1_000_000, 100
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
KEYWORDS = ("and", "or", "not", "for")
# Each with how it is called, and its least and most arguments.
FUNCTIONS = {
    "abs": ("abs(x)", 1, 1),
    "log": ("log(x)", 1, 1),
    "min": ("min(x, y)", 2, MAX_TOKENS),
    "max": ("max(x, y)", 2, MAX_TOKENS),
    "mean": ("mean(x, n)", 2, 2),
    "diff": ("diff(x)", 1, 1),
}
_OR, _AND, _NOT, _COMPARE, _ADD, _MULTIPLY, _SIGN = range(7)
_PRECEDENCE = {"or": _OR, "and": _AND, "+": _ADD, "-": _ADD, "*": _MULTIPLY, "/": _MULTIPLY}
_PRECEDENCE |= dict.fromkeys(COMPARISONS, _COMPARE)
_WORD, _END = "word", "end"
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
    |(?P<word>\w+) |`(?P<name>[^`]+)` |[<>=!]= |\*\* |\S""",
    re.VERBOSE,
)
_QUOTING = "a name with other than letters, digits and _ goes in backticks, as in `eval/score`"
_ADVICE = {
    "=": "write == to compare",
    "&": "write 'and'",
    "|": "write 'or'",
    "!": "write 'not'",
    "`": "this backtick is not closed, or holds no name",
    ")": "this ) has no (",
    "%": "write a share as a number, such as 0.5",
    "for": "'for N steps' can only end an alert",
    **dict.fromkeys(("**", "^"), "there is no power; write x * x"),
    **dict.fromkeys(("'", '"', ".", "@", ":"), _QUOTING),
}


class ExpressionError(ValueError):
    """`start` and `end` are the place in the text that was parsed."""

    def __init__(self, message: str, start: int, end: int) -> None:
        super().__init__(f"{message} (at character {start + 1})")
        self.message, self.start, self.end = message, start, max(end, start + 1)


class _Token(NamedTuple):
    kind: str  # NUMBER, NAME in backticks, _WORD, _END, or else the keyword or symbol itself
    text: str
    start: int
    end: int

    def error(self, message: str) -> ExpressionError:
        return ExpressionError(message, self.start, self.end)


def parse_derived(name: str, text: str, file: SettingsFile | None = None) -> Derived:
    """Raises ExpressionError."""
    return Derived(_checked_name(name), text, _Parser(text).whole(), file)


def parse_definition(text: str) -> Derived:
    """From NAME=EXPR. Raises ExpressionError."""
    if not (name := defined_name(text)):
        raise ExpressionError("write NAME=EXPR, such as gap=reward-kl", 0, len(text))
    return Derived(_checked_name(name), text, _Parser(text, text.index("=") + 1).whole())


def parse_alert(text: str, name: str = "", file: SettingsFile | None = None) -> Alert:
    """From `EXPR [for N steps]`. Raises ExpressionError."""
    parser = _Parser(text)
    condition, steps = parser.expression(), parser.duration()
    parser.finish(condition)
    if condition.operation not in (*COMPARISONS, "and", "or", "not"):
        raise ExpressionError("an alert needs a comparison, such as kl > 0.5", condition.start, condition.end)
    return Alert(name, text, condition, steps, file)


def defined_name(text: str) -> str | None:
    """The NAME of NAME=EXPR, if the text has that form."""
    found = re.match(r"([^=<>!]*)=(?!=)", text)
    return found[1].strip().strip("`") if found else None


def quoted(name: str) -> str:
    """A metric's name as an expression must spell it."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in KEYWORDS else f"`{name}`"


def _checked_name(name: str) -> str:
    if not 0 < len(name) <= MAX_NAME or not name.isprintable() or "`" in name:
        raise ExpressionError(f"a name has 1 to {MAX_NAME} printable characters and no `", 0, len(name))
    if name in ("step", "run"):
        raise ExpressionError(f"{name} is taken; choose another name", 0, len(name))
    return name


def _tokens(text: str, start: int) -> list[_Token]:
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"longer than {MAX_CHARACTERS:,} characters", MAX_CHARACTERS, len(text))
    tokens = []
    for found in _TOKEN.finditer(text, start):
        kind = found[0].lower() if found[0].lower() in KEYWORDS else found.lastgroup or found[0]
        tokens.append(_Token(kind, found[NAME] or found[0], *found.span()))
    if len(tokens) > MAX_TOKENS:
        raise tokens[MAX_TOKENS].error(f"more than {MAX_TOKENS} names, numbers and operators")
    return [*tokens, _Token(_END, "", len(text), len(text))]


class _Parser:
    def __init__(self, text: str, start: int = 0) -> None:
        self._left = _tokens(text, start)[::-1]
        self._depth = 0

    @property
    def _next(self) -> _Token:
        return self._left[-1]

    def _take(self, *kinds: str) -> _Token | None:
        return self._left.pop() if self._next.kind in kinds else None

    def _unexpected(self, expected: str) -> ExpressionError:
        token = self._next
        found = "the end" if token.kind == _END else repr(token.text)
        return token.error(_ADVICE.get(token.kind) or f"expected {expected}, not {found}")

    def whole(self) -> Expression:
        node = self.expression()
        self.finish(node)
        return node

    def finish(self, node: Expression) -> None:
        if self._next.kind != _END:
            raise self._unexpected("an operator")
        _require_metric(node)

    def duration(self) -> int:
        if not self._take("for"):
            return 1
        count = self._take(NUMBER) or self._next
        steps = _count(Expression(count.kind, (), count.text, count.start, count.end))
        if self._next.text.lower() not in ("step", "steps"):
            raise self._unexpected("'steps'")
        self._left.pop()
        return steps

    def expression(self, lowest: int = _OR) -> Expression:
        node, has_compared = self._operand(), False
        while (precedence := _PRECEDENCE.get(self._next.kind, -1)) >= lowest:
            operator = self._left.pop()
            if has_compared and precedence == _COMPARE:
                raise operator.error("join two comparisons with 'and'")
            right, has_compared = self.expression(precedence + 1), precedence == _COMPARE
            node = Expression(operator.kind, (node, right), "", node.start, right.end)
        return node

    def _nested(self, opening: _Token, lowest: int = _OR) -> Expression:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise opening.error(f"nested more than {MAX_DEPTH} deep")
        node = self.expression(lowest)
        self._depth -= 1
        return node

    def _operand(self) -> Expression:
        if not (token := self._take(NUMBER, NAME, _WORD, "(", "-", "+", "not")):
            if self._next.kind == ")":
                raise self._next.error("expected a metric or a number, not ')'")
            raise self._unexpected("a metric or a number")
        if token.kind in ("-", "+", "not"):
            inner = self._nested(token, _NOT if token.kind == "not" else _SIGN)
            operation = NEGATE if token.kind == "-" else token.kind
            return inner if operation == "+" else Expression(operation, (inner,), "", token.start, inner.end)
        if token.kind == "(":
            inner = self._nested(token)
            self._close(token)
            return inner
        if token.kind == _WORD and (opening := self._take("(")):
            return self._call(token, opening)
        if token.kind == NUMBER and math.isinf(float(token.text)):
            raise token.error("this number is too large")
        return Expression(NUMBER if token.kind == NUMBER else NAME, (), token.text, token.start, token.end)

    def _close(self, opening: _Token) -> _Token:
        if closing := self._take(")"):
            return closing
        raise opening.error("this ( is not closed") if self._next.kind == _END else self._unexpected(")")

    def _call(self, function: _Token, opening: _Token) -> Expression:
        if (name := function.text.lower()) not in FUNCTIONS:
            raise function.error(f"{function.text} is not a function; there are {', '.join(FUNCTIONS)}")
        arguments = [self._nested(opening)]
        while self._take(","):
            arguments.append(self._nested(opening))
        node = Expression(name, tuple(arguments), "", function.start, self._close(opening).end)
        usage, least, most = FUNCTIONS[name]
        if not least <= len(arguments) <= most:
            raise ExpressionError(f"write {usage}", node.start, node.end)
        if name in ("mean", "diff"):
            _require_metric(arguments[0])
        if name == "mean":
            _count(arguments[1])
        return node


def _require_metric(node: Expression) -> None:
    if not node.names:
        raise ExpressionError("this names no metric", node.start, node.end)


def _count(node: Expression) -> int:
    value = float(node.text) if node.operation == NUMBER else 0.0
    if not (value.is_integer() and 1 <= value <= MAX_STEPS):
        raise ExpressionError(f"expected a whole number of steps, 1 to {MAX_STEPS:,}", node.start, node.end)
    return int(value)
