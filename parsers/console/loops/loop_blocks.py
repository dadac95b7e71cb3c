"""Reads a chunk's lines of known templates as columns, so that only the lines between them are parsed."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from rltui.model.series import Floats, Ints
from rltui.parsers.api import OFFSET, STEP, TIME, Column
from rltui.parsers.common.rows import ColumnBlock
from rltui.parsers.console.collector import RowCollector
from rltui.parsers.console.loops.loop_templates import LoopTemplates, Template
from rltui.parsers.console.loops.loose_lines import LooseLines
from rltui.parsers.console.prefixes import PROCESS, time_in
from rltui.parsers.console.step_hints import OUTER
from rltui.parsers.console.text.line_shapes import Lines, Shapes, Texts, with_numbers_masked
from rltui.parsers.console.text.pairs import MAX_LINE

# Fewer lines are read faster one by one: of a template in a chunk, in the rest of the chunk, or in a row.
FEWEST_LINES, FEWEST_LINES_LEFT, SHORTEST_BLOCK = 8, 64, 3
MAX_TEMPLATES_AT_ONCE = 16
# A line with one of these is not handed to the templates as it stands.
_MARKS = ("\x1b", "%|", "it [", "{", "\ufeff")


class _Matches(NamedTuple):
    """The lines of one template."""

    template: Template
    places: Ints
    columns: dict[str, Floats]


class _Numbers:
    """The numbers on each line of a chunk."""

    def __init__(self, text: bytes, lines: list[bytes]) -> None:
        self._lines = Lines(text)
        masked, self._starts, self._ends = with_numbers_masked(text)
        self.shapes = Shapes.of(masked)
        self.line_sizes = np.fromiter(map(len, lines), np.int64, len(lines))
        self.line_starts = self.line_sizes.cumsum() - self.line_sizes
        self._firsts = self._starts.searchsorted(self.line_starts)

    def texts(self, places: Ints, piece: int) -> Texts:
        """Of the number that is this piece of each of these lines."""
        numbers = self._firsts.take(places) + piece // 2
        return self._lines.texts_at(self._starts.take(numbers), self._ends.take(numbers))

    def prefixes(self, places: Ints, pieces: int) -> Iterator[str]:
        starts, ends = self.line_starts.take(places), self._starts.take(self._firsts[places] + pieces // 2)
        spans = map(slice, starts.tolist(), ends.tolist())
        return (self._lines.text[span].decode(errors="replace") for span in spans)


class LoopBlocks:
    """A block is some consecutive lines of known templates, whose steps do not start again."""

    def __init__(self, text: bytes, lines: list[bytes], offset: int, loose: LooseLines) -> None:
        self.ends = [0] * len(lines)  # of the block that begins at each line, if one does
        self._text, self._lines, self._offset, self._loose = text, lines, offset, loose
        self._loop_lines = 0
        self._matches: list[_Matches] = []
        self._places: list[list[int]] = []  # those of the matches, as lists are quicker to search
        # By line, for those that were read.
        self._rows = np.full(len(lines), -1)
        self._step_offsets = np.zeros(len(lines))
        self._epochs = np.full(len(lines), np.nan)

    def find_if_worthwhile(self, place: int) -> None:
        """Takes the place of each loop's line that was read by itself."""
        self._loop_lines += 1
        if self._loop_lines == FEWEST_LINES and len(self._lines) - place >= FEWEST_LINES_LEFT:
            numbers = _Numbers(self._text, self._lines)
            self._matches = _matches_in(numbers, self._offset, self._loose.templates)
            self._places = [matches.places.tolist() for matches in self._matches]
            self.ends = _block_ends(self._matches, len(self._lines)).tolist()

    def read(self, start: int, rows: RowCollector) -> bool:
        """Returns whether the block at `start` was read."""
        end, loose = self.ends[start], self._loose
        present = []
        for (template, own, columns), places in zip(self._matches, self._places):
            low, high = bisect_left(places, start), bisect_left(places, end)
            if low < high:
                goes_on = loose.position.goes_on(template.shape, columns[STEP][low], "epoch" in columns)
                if not (goes_on and template in loose.templates):
                    return False
                present.append((places[high - 1], template, own[low:high]))
        # The last line of each template leaves the state as all of them would.
        for last, template, own in sorted(present, key=itemgetter(0)):
            loose.pass_known(template.read(self._lines[last].decode(errors="replace").rstrip()))
            if offset := loose.position.offset_of(template.shape):
                self._step_offsets[own] = offset
        if loose.position.epoch is not None:
            self._epochs[start:end] = loose.position.epoch
        first_row = rows.reserve(end - start)
        self._rows[start:end] = np.arange(first_row, first_row + end - start)
        return True

    def columns(self) -> Iterator[ColumnBlock]:
        """The rows that were read, by template."""
        for _, places, all_columns in self._matches:
            was_read = np.flatnonzero(self._rows.take(places) >= 0)
            places, rows = places.take(was_read), self._rows[places[was_read]]
            columns = {key: values.take(was_read) for key, values in all_columns.items() if key != OUTER}
            offsets = self._step_offsets.take(places)
            np.add(columns[STEP], offsets, out=columns[STEP], where=offsets != 0)
            columns.setdefault("epoch", self._epochs.take(places))
            yield ColumnBlock(
                rows, {key: column for key in columns if (column := _known(columns[key], rows))}
            )


def _known(values: Floats, rows: Ints) -> Column | None:
    """No template reads a NaN, so it stands for a time or an epoch that is missing."""
    is_known = ~np.isnan(values)
    return Column(values[is_known], rows[is_known]) if is_known.any() else None


def _matches_in(numbers: _Numbers, offset: int, templates: LoopTemplates) -> list[_Matches]:
    shapes_of: dict[Template, list[int]] = defaultdict(list)
    counts = np.bincount(numbers.shapes.of_line)
    for index in np.flatnonzero(counts >= FEWEST_LINES).tolist():
        shape = numbers.shapes.distinct[index].decode(errors="replace").rstrip()
        is_plain = not (any(map(shape.__contains__, _MARKS)) or PROCESS.match(shape))
        if (
            is_plain
            and (template := templates.with_texts(shape.split("0")))
            and STEP in dict(template.places)
        ):
            shapes_of[template].append(index)
    found = []
    for template in sorted(shapes_of, key=lambda one: -counts[shapes_of[one]].sum())[:MAX_TEMPLATES_AT_ONCE]:
        is_own = np.isin(numbers.shapes.of_line, shapes_of[template]) & (numbers.line_sizes <= MAX_LINE)
        places = np.flatnonzero(is_own)
        for piece, text in template.fixed:
            places = places[numbers.texts(places, piece) == text.encode()]
        try:
            columns = {key: numbers.texts(places, piece).astype(np.float64) for key, piece in template.places}
        except ValueError:  # such as 1.2.3
            continue
        columns[OFFSET] = (offset + numbers.line_starts.take(places)).astype(np.float64)
        if template.prefix_pieces > 1:
            times = list(map(time_in, numbers.prefixes(places, template.prefix_pieces)))
            columns[TIME] = np.array(times, np.float64)
        found.append(_Matches(template, places, columns))
    return found


def _block_ends(found: list[_Matches], line_count: int) -> Ints:
    """For each line, the end of the block that begins there, or 0."""
    is_member, has_epoch = np.zeros((2, line_count + 1), np.bool_)
    steps = np.empty(line_count)
    by_shape: dict[str, list[Ints]] = defaultdict(list)
    for template, places, columns in found:
        steps[places], has_epoch[places] = columns[STEP], "epoch" in columns
        by_shape[template.shape].append(places)
    for parts in by_shape.values():  # as Position.goes_on, against the line before from the same `print`
        places = np.sort(np.concatenate(parts))
        own = steps.take(places)
        before = np.append(-np.inf, own)[:-1]
        is_member[places] = (own > before) | ((own == before) & ~has_epoch.take(places))
    others = np.flatnonzero(~is_member)
    ends = others.repeat(np.diff(others, prepend=-1))
    return ends * (ends - np.arange(len(ends)) >= SHORTEST_BLOCK)
