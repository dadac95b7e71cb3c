"""verl: `step:3 - actor/lr:1e-06 - critic/score/mean:0.41`."""

from __future__ import annotations

import re
from functools import lru_cache

import msgspec

from rltui.parsers.api import STEP
from rltui.parsers.common.rows import Row

START = re.compile(r"(?<![\w/])step:\d+ - (?=[^\s:]+:\S|[^\s:/]+/[^:]{1,200}:\S)")
# W&B's `output.log` keeps this many characters of a line.
_CUT_LENGTH = 4096
_MOST_PATTERN_KEYS = 2000
_NEXT_PROCESS = re.compile(r"\([^()]{0,200}\bpid=\d[^()]{0,200}\) ?")
_WRAPPED = re.compile(r"(?:np\.\w+|tensor)\(([^,()]*).*")


def messages_in(line: str) -> list[str]:
    """Ray may print another process's line before this one's newline."""
    return _NEXT_PROCESS.split(line) if "pid=" in line.partition("step:")[2] else [line]


def is_cut(line: str) -> bool:
    return len(line) == _CUT_LENGTH


class VerlLines:
    def __init__(self) -> None:
        self._keys: list[str] = []
        self._pattern: re.Pattern[str] | None = None  # for lines with those keys, once they have repeated

    def seems_whole(self, line: str) -> bool:
        """Whether a line with no newline reaches the key that ended the one before."""
        return bool(self._keys) and line.rpartition(" - ")[2].rpartition(":")[0] == self._keys[-1]

    def row_in(self, line: str) -> Row:
        """`line` begins with `step:`."""
        if self._pattern and (found := self._pattern.fullmatch(line)):
            try:
                # Several times faster than float(), at full precision.
                numbers = msgspec.convert(found.groups(), list[float], strict=False)
                return _without_second_step(dict(zip(self._keys, numbers)))
            except msgspec.ValidationError:
                pass
        row: Row = {}
        for pair in line.split(" - "):
            key, colon, text = pair.rpartition(":")
            if colon:
                row[key if row else STEP] = _value(text)
        keys = list(row)
        self._pattern = (
            _pattern(tuple(keys)) if keys == self._keys and len(keys) <= _MOST_PATTERN_KEYS else None
        )
        self._keys = keys
        return _without_second_step(row)


@lru_cache(maxsize=16)
def _pattern(keys: tuple[str, ...]) -> re.Pattern[str]:
    # A value must match in one way only, or a line that differs near its end takes 2**keys tries.
    value = r":(?:np\.float64\(|(?!np\.float64\())([^ ]*[^ )])\)?"
    return re.compile(" - ".join(re.escape(key) + value for key in ("step", *keys[1:])))


def _value(text: str) -> float | str:
    wrapped = _WRAPPED.fullmatch(text)
    try:
        return float(wrapped[1] if wrapped else text)
    except ValueError:
        return text


def _without_second_step(row: Row) -> Row:
    row.pop("training/global_step", None)
    return row
