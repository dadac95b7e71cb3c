"""A line with a counter and its metrics, such as `step 10 | loss 0.31 | lr=3e-4`.

Hand-written loops print these, and so do Megatron, torchtitan and prime-rl.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from rltui.parsers.api import STEP
from rltui.parsers.common.rows import Row
from rltui.parsers.console.prefixes import message_in
from rltui.parsers.console.step_hints import OUTER
from rltui.parsers.console.text.counters import Counters, counters_in, in_english
from rltui.parsers.console.text.metric_words import (
    PROSE,
    in_split,
    names_a_metric,
    names_an_objective,
    shows_learning,
    split_in,
)
from rltui.parsers.console.text.pairs import MAX_LINE, NUMBER, pairs_in

# The end of a logger's prefix, then a few words such as `Train` or `[eval]`.
_LEAD = re.compile(r"(?:^|[\]|:>)\d-]|INFO|SUCCESS|DEBUG)[\W_]*?((?:[^\W\d_]+\W+){0,3})$")
_LEAD_ENDINGS = frozenset({"at", "after", "for", "in"})
# These repeat values that were logged before.
_ASIDE = re.compile(r"\b(?:sav(?:ed|ing)|load(?:ed|ing)|resum|restor|best\b)", re.IGNORECASE)
_QUOTED = re.compile(r"""^\s*(?:#\s|//|>(?!>)|\*\s)|["`]|\w\(['f]""")
# An agent's moves within one episode.
_MOVE = re.compile(r"(?<![\w ])\s?action ?[=:]|\saction ?[=:]|\bdone ?[=:] ?(?:true|false)", re.IGNORECASE)
_SAMPLE = re.compile(r"""\b(?:sample|completion|response|prompt|output|answer|text) ?[:=] ?["'<A-Za-z]""")
_FINISHED = re.compile(r"(?<=\|) (?:completed?|finished|done)\b(?: in [\d.]+ ?[a-z]+)?\.?(?: with\b)?")
_SEPARATOR = re.compile(r" [|-] ")
_EVALUATED = re.compile(r"Evaluated (\S+) \($")
# `Loss at step 10: 0.5`
_NAME_FIRST = re.compile(
    r"([A-Za-z][\w /]{0,40}) (?:at|after|for|in) ((?:step|epoch|iter\w*|episode) [\d/]+)"
    rf" ?(?:[:=]|is) ?({NUMBER})$",
    re.IGNORECASE,
)
# `[10/500] loss 0.5`, and `[2, 400] loss: 0.5` for an epoch and a batch.
_UNLABELLED = re.compile(r"\s*(?:\[\s*(\d+\s*/\s*\d+)\s*\]|\[(\d+),\s*(\d+)\])")
# `the loss is 0.5`, and `After 100 training steps`.
_IS = re.compile(
    r"(?:\b[Tt]he ((?:\w+ )?))?\b(\w*(?:[Ll]oss|[Rr]eward|[Aa]cc(?:uracy)?)|lr) is:? (?=-?\d+\.\d)"
)
_COUNT_FIRST = re.compile(r"^After (\d+) (?:training )?(step|epoch|iteration|episode)(?:s|\(s\))?(?=[,:])")
_DIGITS = re.compile(r"[-+]?\d[\d.,]*(?:e[-+]?\d+)?|\s+")
_VAGUE_LABELS = frozenset({"batch", "it", "steps", "rollout"})


class LoopLine(NamedTuple):
    row: Row
    total: float | None
    prefix: str
    shape: str  # the same for all lines from one `print`


def loop_line(line: str, has_rows: bool) -> LoopLine | None:
    """Once the log `has_rows`, a line needs less evidence to count as one."""
    if len(line) > MAX_LINE:
        return None
    line = _with_counter_first(in_english(_without_sample(line)))
    counters = counters_in(line)
    if not counters:
        return None
    prefix = line[: counters.start]
    lead = _lead_of(prefix)
    if lead is None or _QUOTED.search(line):
        return None
    # Pairs may stand before the counter too, but a logger's `train.py:12` is not one.
    early = {k: v for k, v in pairs_in(message_in(prefix)).values.items() if names_a_metric(k)}
    pairs, other_words, explicit = pairs_in(_without_remarks(counters.rest[counters.start :]))
    if early and "." in prefix:
        pairs, lead = pairs_in(message_in(prefix)).values | pairs, ""
    if not _are_metrics(pairs, other_words, explicit, counters, has_rows):
        return None
    if is_move(line, pairs):
        return None
    if split := split_in(lead):
        evaluated = _EVALUATED.search(prefix)
        split += f"/{evaluated[1]}" if evaluated else ""
        pairs = {in_split(split, key): value for key, value in pairs.items()}
    return LoopLine(pairs | counter_columns(counters), total_of(counters), prefix, shape_of(line))


def is_move(text: str, names: Iterable[str]) -> bool:
    """Whether a line with values of these names is an agent's move within an episode."""
    return bool(_MOVE.search(text)) and not any(map(shows_learning, names))


def shape_of(line: str) -> str:
    return _DIGITS.sub("", message_in(line))


def counter_columns(counters: Counters) -> Row:
    columns = {"epoch": counters.epoch, STEP: counters.step, OUTER: counters.outer}
    return {name: value for name, value in columns.items() if value is not None}


def total_of(counters: Counters) -> float | None:
    """Beside an epoch, a total may be that of the epoch alone."""
    if counters.step is None:
        return None
    if counters.epoch is None or counters.epochs == 1 or counters.outer is not None:
        return counters.total
    return None


def _without_sample(line: str) -> str:
    found = _SAMPLE.search(line)
    return line[: found.start()] if found else line


def _without_remarks(body: str) -> str:
    """Leaves out parts such as the `completed` and `saved` of `epoch 2 completed | loss 1 | saved`."""
    first, *others = _SEPARATOR.split(_FINISHED.sub(",", body))
    kept = [part for part in others if split_in(part) or pairs_in(part).values]
    return " | ".join([first, *kept])


def _with_counter_first(line: str) -> str:
    """Respells the lines whose counter has no label, or stands within the metric's name."""
    if "oss" not in line and "eward" not in line and "ccuracy" not in line:
        return line
    message = message_in(line)
    prefix = line[: len(line) - len(message)]
    if not _NAME_FIRST.match(message):
        message = _COUNT_FIRST.sub(r"\2 \1", _IS.sub(r"\1\2: ", message))
    if (found := _NAME_FIRST.match(message)) and PROSE.isdisjoint(found[1].lower().split()):
        return f"{prefix}{found[2]} | {found[1]}: {found[3]}"
    if (found := _UNLABELLED.match(message)) and "loss" in message.lower() and not counters_in(message):
        counter = f"step {found[1]}" if found[1] else f"epoch {found[2]} step {found[3]}"
        return f"{prefix}{counter} {message[found.end() :]}"
    return prefix + message


def _lead_of(prefix: str) -> str | None:
    """The words between the logger's prefix and the counter; None if they begin a sentence."""
    message = message_in(prefix)
    found = _LEAD.search(message[-60:])
    if not found or _ASIDE.search(message):
        return None
    words = found[1].lower().split()
    if words and words[-1] in _LEAD_ENDINGS:
        words.pop()
    return found[1] if PROSE.isdisjoint(words) else None


def _are_metrics(pairs: Row, other_words: int, explicit: bool, counters: Counters, has_rows: bool) -> bool:
    if not any(map(names_a_metric, pairs)):
        terse = not counters.is_weak and not any(" " in key for key in pairs)
        return bool(counters.label) and explicit and not other_words and (has_rows or terse)
    if counters.label in _VAGUE_LABELS and counters.epoch is None and not has_rows:
        # An evaluation counts batches too.
        return other_words < 2 * len(pairs) and any(map(names_an_objective, pairs))
    return other_words < 2 * len(pairs)
