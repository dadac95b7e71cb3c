"""A loop prints the same line over and over, so where its numbers stand is worked out only once."""

from __future__ import annotations

import re
from dataclasses import dataclass

from rltui.parsers.console.loops.loop_lines import LoopLine
from rltui.parsers.console.text.pairs import MAX_LINE

MAX_TEMPLATES = 256
_NUMBER = re.compile(r"([-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")


@dataclass(frozen=True, eq=False)
class Template:
    texts: tuple[str, ...]  # between the numbers. A line's pieces are these and its numbers in turn.
    places: list[tuple[str, int]]  # of each key's value among the line's pieces
    fixed: list[tuple[int, str]]  # the other numbers, such as a total or the 5 of `top5`
    prefix_pieces: int
    total: float | None
    shape: str

    def read(self, line: str) -> LoopLine:
        """For a line that is known to match."""
        return self.from_pieces(_NUMBER.split(line))

    def from_pieces(self, pieces: list[str]) -> LoopLine:
        prefix = "".join(pieces[: self.prefix_pieces]) if self.prefix_pieces > 1 else ""
        row = {key: float(pieces[place]) for key, place in self.places}
        return LoopLine(row, self.total, prefix, self.shape)


class LoopTemplates:
    def __init__(self) -> None:
        self._templates: dict[tuple[str, ...], Template] = {}
        self._starts: tuple[str, ...] = ()  # of their lines, up to the first number

    def __contains__(self, template: Template) -> bool:
        """False once it has been learned anew, with other fixed numbers."""
        return self._templates.get(template.texts) is template

    def with_texts(self, texts: list[str]) -> Template | None:
        return self._templates.get(tuple(texts))

    def read(self, line: str) -> LoopLine | None:
        if not line.startswith(self._starts) or len(line) > MAX_LINE:
            return None
        pieces = _NUMBER.split(line)
        known = self.with_texts(pieces[::2])
        if not known:
            return None
        for place, text in known.fixed:
            if pieces[place] != text:
                return None
        return known.from_pieces(pieces)

    def learn(self, line: str, found: LoopLine) -> None:
        """Only from a line whose values each match one number, and no other."""
        if len(self._templates) >= MAX_TEMPLATES:
            return
        pieces = _NUMBER.split(line)
        prefix_pieces = len(_NUMBER.split(found.prefix))
        numbers = range(1, len(pieces), 2)
        places = {}
        for key, value in found.row.items():
            matches = [place for place in numbers if float(pieces[place]) == value]
            if len(matches) != 1 or matches[0] < prefix_pieces or matches[0] in places:
                return
            places[matches[0]] = key
        fixed = [
            (place, pieces[place]) for place in numbers if place >= prefix_pieces and place not in places
        ]
        self._starts = tuple({*self._starts, pieces[0]})
        texts = tuple(pieces[::2])
        self._templates[texts] = Template(
            texts,
            [(key, place) for place, key in places.items()],
            fixed,
            prefix_pieces,
            found.total,
            found.shape,
        )
