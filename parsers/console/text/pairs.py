"""Named numbers in a line of text, such as `loss: 0.31, lr=3e-4 | acc 93%`."""

from __future__ import annotations

import re
from typing import NamedTuple

from rltui.parsers.common.rows import Row
from rltui.parsers.console.text.metric_words import PROSE, in_split, split_in

MAX_LINE = 4000
NUMBER = r"[-+]?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|[-+]?(?:nan|inf)\b"
_WORD = r"[^\W\d][\w/@.-]*"
_PAIR = re.compile(
    rf"(?<![\w/@.-])({_WORD}(?: {_WORD}){{0,3}})(?: ?\([\w/% ]{{1,20}}\))?(\s*[:=]\s*|\s+)"
    rf"(?:tensor\(|np\.\w+\(|(?<==)\[(?=[^\s,]*\]))?({NUMBER})"
    r"(?![\d:]|[./-]\d)(?:%|[a-zµ/]{1,8}\b| (?:ms|s|sec|min|[gm]i?b|tokens(?:/\w+)?)(?=\s*(?:[,|;)]|$)))?",
    re.IGNORECASE,
)
# `loss(policy/value): 0.1/0.2`
_SLASHED = re.compile(r"(?<!\w)(\w+) ?\((\w+(?:/\w+)+)\) ?[:=] ?([-+\d.e]+(?:/[-+\d.e]+)+)")
_TENSOR_DETAILS = re.compile(r", (?:device|dtype|grad_fn)=[^,)]*")
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_TRAINING = re.compile(r"(?<![a-z])train", re.IGNORECASE)


class Pairs(NamedTuple):
    values: Row
    other_words: int
    explicit: bool  # a decimal follows `:` or `=`


def pairs_in(text: str) -> Pairs:
    if ")" in text:
        text = _SLASHED.sub(_as_pairs, _TENSOR_DETAILS.sub("", text))
    values: Row = {}
    other_words = done = 0
    explicit = False
    split = last_split = ""
    for found in _PAIR.finditer(text):
        key, joint, number = found.groups()
        if joint.isspace() and not PROSE.isdisjoint(key.lower().split()):
            continue
        words = _LETTERS.findall(text, done, found.start())
        # In `train: loss 1 | val: loss 2`, a word before the pairs says whose they are.
        if words and (split_in(words[-1]) or _TRAINING.match(words[-1])):
            split = split_in(words.pop())
        other_words += len(words)
        done = found.end()
        explicit = explicit or (not joint.isspace() and "." in number)
        # So does the key before, in `Train Loss 1 Acc 2 | Val Loss 3 Acc 4`.
        last_split = split_in(key) or last_split
        values[in_split(split or (last_split if key in values else ""), key)] = number_of(number)
    return Pairs(values, other_words + len(_LETTERS.findall(text, done)), explicit)


def number_of(text: str) -> float:
    return float(text.replace(",", ""))


def _as_pairs(found: re.Match[str]) -> str:
    parts, numbers = found[2].split("/"), found[3].split("/")
    if len(parts) != len(numbers):
        return found[0]
    return ", ".join(f"{found[1]}/{part}={number}" for part, number in zip(parts, numbers))
