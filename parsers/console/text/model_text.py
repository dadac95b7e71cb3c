"""Follows where a log prints prompts and completions, whose text is never a metric or a step."""

from __future__ import annotations

import re

from rltui.parsers.console.prefixes import message_in

# A completion that was cut short never closes its tags.
MAX_LINES = 400
_LABEL = (
    r"(?:(?:model|sample|generated|decoded|first|best|raw|full|example)[ _])?"
    r"(?:prompt|question|response|completion|output|answer|generation|generated"
    r"|assistant|user|solution|text|sample)s?"
)
_LABELLED = re.compile(
    rf"[^\w\[]{{0,80}}(?:{_LABEL}(?: ?[#\[]?\d+\]?)?"
    rf"(?: ?[:：](?! *-?[\d.]+(?:m?s\b|%| *[|,]))| *[-=]{{3}}|$)|\[{_LABEL}\]"
    r"|(?:回答|回复|输出|问题)[:：])",
    re.IGNORECASE,
)
_TAG = re.compile(
    r"<(/?)(?:think|thinking|reasoning|answer|solution|tool_call|tool_response)>|<\|im_(?:start|(end))\|>",
    re.IGNORECASE,
)
_END = re.compile(r"[-=*#_─━]{20,}$|\[(?:score|reward)\]")
_NUMBERED_STEP = re.compile(r"[\s*#>-]*Step \d\d?\**[:.)]")
_OPENING = 200
_SHORT_LINE = 20


def reads_as_reasoning(line: str) -> bool:
    """Models number their working as `Step 1:`. So do some loops."""
    return _NUMBERED_STEP.match(line) is not None


def _may_be_label(message: str) -> bool:
    return ":" in message or "：" in message or len(message) < _SHORT_LINE or message[0] in "[-="


class ModelText:
    def __init__(self) -> None:
        self.start: int | None = None  # the offset of the passage that is being printed
        self.in_tags = False
        self._lines = 0

    def end(self) -> None:
        self.start, self.in_tags = None, False

    def follow(self, line: str, offset: int) -> bool:
        """Takes a line that is not known to be a row. Whether it is certainly a model's or a prompt's."""
        opening = line[:_OPENING]
        message = message_in(opening)
        if self.start is not None:
            self._lines += 1
            # A rule right under a label only underlines it.
            if message != opening or self._lines > MAX_LINES or (self._lines > 1 and _END.match(line)):
                self.end()
        tags = _TAG.findall(line) if "<" in line else []
        if not tags and not (_may_be_label(message) and _LABELLED.match(message)):
            return False
        self.start, self._lines = offset if self.start is None else self.start, 0
        if tags:
            self.in_tags = not any(tags[-1])
        return True
