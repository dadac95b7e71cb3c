"""A dict that `pprint` or `json.dumps` spread over lines: verl's config, and SkyRL's metrics."""

from __future__ import annotations

import re

MAX_LINES = 5000
# pprint cuts a long text into pieces, a line each.
_TEXT_BREAK = re.compile(r"'\n\s*'")


class MultilineDict:
    def __init__(self) -> None:
        self.is_open = False
        self.prefix = ""
        self.offset = 0
        self._lines: list[str] = []
        self._depth = 0

    def begin(self, prefix: str, text: str, offset: int) -> None:
        self.is_open, self.prefix, self.offset = True, prefix, offset
        self._lines, self._depth = [text], depth_of(text)

    def takes(self, line: str) -> bool:
        """Other processes may print in between."""
        return line == "}" or (
            line[0] == " " and line.lstrip()[0] in "'\"{}[]-0123456789" and "|" not in line[:12]
        )

    def add(self, line: str) -> str | None:
        """The dict's text, once this line has closed it."""
        self._lines.append(line)
        self._depth += depth_of(line)
        self.is_open = self._depth > 0 and len(self._lines) < MAX_LINES
        if self.is_open:
            return None
        text, self._lines = _TEXT_BREAK.sub("", "\n".join(self._lines)), []
        return text


def depth_of(text: str) -> int:
    return text.count("{") - text.count("}")
