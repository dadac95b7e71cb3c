"""Finds the step and the epoch that a line names, as in `Epoch 2/5 | step 40/200`."""

from __future__ import annotations

import re
from typing import NamedTuple

from rltui.parsers.console.text.pairs import number_of

_COUNT = r"(\d{1,3}(?:,\d{3})+(?!\d)|\d{1,15})"
_PLACE = rf"[\s:=#\[(]*{_COUNT}(?:\s*(?:/|of)\s*{_COUNT})?(?!\.?\d)[\])]*"
_STEP = re.compile(
    r"(?<![\w/-])(?<!per )(global[_ ]?step|(?:train[_/])?step(?: batch)?|iter(?:ation)?|update|t_env)"
    + _PLACE,
    re.IGNORECASE,
)
_WEAK_STEP = re.compile(
    r"(?<![\w/-])(batch|episode|ep|itr?|steps|(?:num_)?timesteps?|round|generation|rollout)" + _PLACE,
    re.IGNORECASE,
)
_EPOCH = re.compile(
    r"(?<![\w/-])epoch[\s:=#\[(]*(\d{1,15}(?:\.\d+)?)(?:\s*(?:/|of)\s*(\d{1,15}))?[\])]*"
    r"(?:[\s,]*[\[(]\s*(\d{1,15})\s*/\s*(\d{1,15})[^\])]{0,12}[\])]+)?",
    re.IGNORECASE,
)
_COUNTER_WORD = re.compile(
    r"(?:ep|steps|it|itr|iter|tion|epoch|update|batch|sode|round|rollout|t_env)[\s:=#\[(]*\d"
)
_PUNCTUATION = str.maketrans("：，（）【】｜；％＝", ":,()[]|;%=")
_OTHER_SCRIPT = re.compile(r"[éÉ\u0400-\u04ff\u3000-\ud7af\uff00-\uff5f]")
_OTHER_LANGUAGES = [
    (re.compile(pattern, re.IGNORECASE), english)
    for pattern, english in (
        (r"[为是] ?(?=-?\d+\.\d)", ": "),
        (r"第 ?(\d+(?:/\d+)?) ?(?:步|次迭代)", r" step \1 "),
        (r"第 ?(\d+(?:/\d+)?) ?个?(?:轮次?|epoch)(?:训练(?=,))?", r" epoch \1 "),
        (r"第 ?(\d+(?:/\d+)?) ?个?回合", r" episode \1 "),
        (r"(?:训练)?(?:步[数骤]?|迭代(?:次数)?|(?<=训练)次数|ステップ|스텝)(?=[ :]*\d)", " step "),
        (
            r"(?:\bшаг|\bитерация|\bétape)(?=[ :]*\d)",
            " step ",
        ),
        (r"(?:轮[次数]|エポック|에[폭포]크?|\bэпоха|\bépoca|\bépoque)(?=[ :]*\d)", " epoch "),
        (r"(?:回合|エピソード|에피소드|\bэпизод|\bépisode)(?=[ :]*\d)", " episode "),
    )
]


class Counters(NamedTuple):
    label: str  # of the step, in lower case; empty if the line has an epoch alone
    step: float | None
    total: float | None
    epoch: float | None
    epochs: float | None
    outer: float | None
    is_weak: bool  # the label also counts things other than training steps
    start: int  # of the first counter
    rest: str  # the line with bars in place of the counters


def in_english(line: str) -> str:
    """The line with its counters and punctuation as the patterns expect them. Metrics keep their names."""
    if line.isascii() or not _OTHER_SCRIPT.search(line):
        return line
    line = line.translate(_PUNCTUATION)
    for pattern, english in _OTHER_LANGUAGES:
        line = pattern.sub(english, line)
    return line


def may_have_counter(line: str) -> bool:
    return _COUNTER_WORD.search(line.lower()) is not None


def counters_in(line: str) -> Counters | None:
    if not may_have_counter(line):
        return None
    epoch = _EPOCH.search(line)
    steps = list(_STEP.finditer(line))
    step = _main_step(steps) if steps else _WEAK_STEP.search(line)
    # An earlier counter beside the step counts something larger, or the same steps within an epoch.
    outer = steps[0] if steps and steps[0] is not step else None
    spans = sorted(found.span() for found in (epoch, step, outer) if found)
    if not spans:
        return None
    for begin, end in spans:
        line = line[:begin] + "|" * (end - begin) + line[end:]
    label, count, total = step.groups("") if step else ("", "", "")
    if epoch and epoch[3] and not step:
        label, count, total = "step", epoch[3], epoch[4]
    return Counters(
        label.lower(),
        _optional(count),
        _optional(total),
        epoch and float(epoch[1]),
        epoch and _optional(epoch[2]),
        outer and number_of(outer[2]),
        bool(step and not steps),
        spans[0][0],
        line,
    )


def _main_step(steps: list[re.Match[str]]) -> re.Match[str]:
    """A global step, or else the last `step n/m`, or else the first counter."""
    for found in steps:
        if found[1].lower().startswith("global"):
            return found
    return next((found for found in reversed(steps) if found[3] and "step" in found[1].lower()), steps[0])


def _optional(text: str | None) -> float | None:
    return number_of(text) if text else None
