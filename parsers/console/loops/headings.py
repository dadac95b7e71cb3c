"""Values on the lines under a heading such as `=== Step 3/100 ===`: NeMo-RL, EasyR1, rsl_rl and loops."""

from __future__ import annotations

import re
from typing import NamedTuple

from rltui.parsers.common.rows import Row
from rltui.parsers.console.text.counters import Counters, counters_in
from rltui.parsers.console.text.metric_words import PROSE, split_in
from rltui.parsers.console.text.pairs import NUMBER, number_of, pairs_in
from rltui.parsers.console.trainers import dicts

MAX_DEPTH = 20
_LONGEST_HEADING = 200
_MOST_HEADING_WORDS = 5
_NOT_A_HEADING = re.compile(
    r"\b(?:resum|restor|load|sav|checkpoint|from\b|total|max|warm|every|best|cache|skip|error|warn)|[\"`{]",
    re.IGNORECASE,
)
# `Step 2: Build the index` is a stage of a script, and `Step 2: results` is not.
_STAGE = re.compile(r"\|\s*[:.)-]\**\s*(?!.*(?:result|metric|summary|stat|eval|valid|train))[^\W\d]", re.I)
_RULED = re.compile(r"\s*(?:[=─━═-]{2}|[*#]{5})")
_PLURAL_LABELS = frozenset({"steps", "timesteps", "it"})
_BULLET = re.compile(r"[^\w\[]*")
_ONE_VALUE = re.compile(
    rf"([^\W\d][^:=|,]{{0,80}}?) ?[:=]\s*({NUMBER})(?: ?[^\W\d][\w/]{{0,12}}|%)?"
    r"(?: (?:\([^()]*\)|(?:±|\+/-) ?\S+))?$",
    re.IGNORECASE,
)
_KERAS_BAR = re.compile(r"[\s\x08]*(\d+)/(\d+) .{0,60}?\ds\b[^:]{0,40}? - (?=\w+: )")
_SECTION = re.compile(r"([^\W\d][\w/@ .-]{0,60}):$")
_SECTION_PREFIXES = {"validation": "validation/", "timing": "timing/", "performance": "performance/"}
_PLAIN_SECTION = re.compile(r"train(?:ing)?|metrics|results|stats|summary", re.IGNORECASE)


class Heading(NamedTuple):
    counters: Counters
    values: Row  # such as a speed, beside the counter
    is_ruled: bool


def heading_in(message: str) -> Heading | None:
    counters = counters_in(message) if len(message) <= _LONGEST_HEADING else None
    if not counters or counters.label in _PLURAL_LABELS or _NOT_A_HEADING.search(counters.rest):
        return None
    values, other_words, _ = pairs_in(counters.rest)
    if other_words > _MOST_HEADING_WORDS or (not values and _STAGE.search(counters.rest)):
        return None
    named = {key: value for key, value in values.items() if f"{key}:" in message or f"{key}=" in message}
    return Heading(counters, named, bool(_RULED.match(message)))


def values_in(message: str) -> Row:
    """The values of a line that holds nothing else."""
    if keras := _KERAS_BAR.match(message):
        return pairs_in(message[keras.end() :]).values if keras[1] == keras[2] else {}
    if ":" not in message and "=" not in message and "oss " not in message:
        return {}
    text = _without_bullet(message)
    if found := _ONE_VALUE.match(text):
        words = found[1].lower().split()
        is_sentence = len(PROSE.intersection(words) - {"of", "to"}) > 0 or len(words) > 6
        return {} if is_sentence else {found[1]: number_of(found[2])}
    text, nested = dicts.take_named(text)
    values, other_words, explicit = pairs_in(text)
    is_plain = explicit or (len(values) > 1 and "." in text and not other_words)
    return values | nested if is_plain and other_words < max(len(values), 2) else {}


def _without_bullet(message: str) -> str:
    found = _BULLET.match(message)
    return message[found.end() :] if found else message


def _indent_of(message: str) -> int:
    return len(message) - len(message.lstrip())


class Sections:
    """The titles above a value, which prefix its name: `Timing:`, or YAML's nested keys."""

    def __init__(self) -> None:
        self._title = ""
        self._nested: list[tuple[int, str]] = []

    def clear(self, heading: str = "") -> None:
        self._title, self._nested = _prefix_of(heading) if split_in(heading) else "", []

    def contains(self, message: str) -> bool:
        return bool(self._nested) and _indent_of(message) > self._nested[0][0]

    def begin(self, message: str) -> bool:
        found = _SECTION.match(_without_bullet(message)) if message[-1] == ":" else None
        if not found:
            return False
        title = found[1]
        if title[0].islower() and " " not in title and not _PLAIN_SECTION.fullmatch(title):
            self._leave(message)
            self._nested = [*self._nested[:MAX_DEPTH], (_indent_of(message), title)]
        elif _prefix_of(title) or "train" in title.lower() or not split_in(self._title):
            self._title, self._nested = _prefix_of(title), []
        return True

    def named(self, values: Row, message: str) -> Row:
        self._leave(message)
        prefix = self._title + "".join(f"{title}/" for _, title in self._nested)
        is_split = prefix in ("eval/", "val/", "test/") and not self._nested
        return {key if is_split and split_in(key) else prefix + key: value for key, value in values.items()}

    def _leave(self, message: str) -> None:
        indent = _indent_of(message)
        self._nested = [section for section in self._nested if section[0] < indent]


def _prefix_of(title: str) -> str:
    lower = title.lower()
    known = next((prefix for word, prefix in _SECTION_PREFIXES.items() if word in lower), "")
    return known or (f"{split}/" if (split := split_in(title)) else "")
