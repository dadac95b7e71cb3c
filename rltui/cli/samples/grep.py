"""`rltui samples --grep`: the completions that match, of every step."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rltui.cli.json_output import json_line, print_json_list, step_value
from rltui.cli.output import fail, print_lines, terminal_width
from rltui.cli.samples.json_output import sample_json
from rltui.display.matches import escaping_advice, excerpt, share_text, step_table
from rltui.samples.columns import SampleChunk
from rltui.samples.match_counts import MatchCounts
from rltui.samples.patterns import PatternError, check_pattern, match_spans
from rltui.samples.search import MatchCounter, search
from rltui.text.lines import Line, fit, line_width
from rltui.text.numbers import counted, number, step_text

MAX_SHOWN = 20
_PIPED_WIDTH = 160


class _Match(NamedTuple):
    step: float
    reward: float
    is_eval: bool
    excerpt: Line


def check(pattern: str) -> None:
    try:
        check_pattern(pattern)
    except PatternError as error:
        fail(f"--grep: {error}")


def grep(chunks: Iterable[SampleChunk], pattern: str, as_json: bool) -> MatchCounts:
    return (_print_matches_json if as_json else _print_matches)(chunks, pattern)


def _print_matches_json(chunks: Iterable[SampleChunk], pattern: str) -> MatchCounts:
    """All matches, in order of step. They wait in a temporary file, as they may not fit in memory."""
    counter = MatchCounter()
    places: list[tuple[float, int]] = []
    with tempfile.SpooledTemporaryFile(16 << 20) as spool:
        for chunk, matches in search(chunks, pattern):
            counter.add(chunk, matches)
            for sample in map(chunk.sample_at, np.flatnonzero(matches).tolist()):
                places.append((sample.step or 0, spool.tell()))
                spool.write(f"{json_line(sample_json(sample))}\n".encode())

        def samples() -> Iterator[str]:
            for _, offset in sorted(places):
                spool.seek(offset)
                yield spool.readline().decode().rstrip()

        print_json_list('{\n  "samples"', samples(), ",")
    counts = counter.counts()
    rows = (
        {"step": None if math.isnan(step) else step_value(step), "matches": int(matches), "total": int(total)}
        for step, matches, total in zip(counts.steps.tolist(), counts.matches, counts.totals)
    )
    print_json_list('  "counts"', map(json_line, rows), "\n}")
    return counts


def _print_matches(chunks: Iterable[SampleChunk], pattern: str) -> MatchCounts:
    counter, width = MatchCounter(), terminal_width() or _PIPED_WIDTH
    kept: list[_Match] = []
    # Past the first few, only a step's first match is kept.
    steps: set[float] = set()
    for chunk, matches in search(chunks, pattern):
        counter.add(chunk, matches)
        for place in np.flatnonzero(matches).tolist():
            step = float(chunk.steps[place])
            is_new = not math.isnan(step) and step not in steps
            if len(kept) < MAX_SHOWN or is_new:
                whole = chunk.completions[place].as_py()
                text = excerpt(whole, match_spans([whole], pattern)[0] or (), width - 3)
                kept.append(_Match(step, float(chunk.rewards[place]), bool(chunk.is_eval[place]), text))
                steps.add(step)
    counts = counter.counts()
    if counts.total:
        print_lines(_lines(counts, _spread(kept), pattern, width))
    return counts


def _spread(matches: list[_Match]) -> list[_Match]:
    """Up to MAX_SHOWN, from as many steps as can be, the first and the last among them."""
    matches = sorted(matches, key=lambda match: match.step)
    is_first = [not place or one.step != matches[place - 1].step for place, one in enumerate(matches)]
    places = np.flatnonzero(is_first)
    if len(places) >= MAX_SHOWN:
        return [matches[place] for place in places[np.linspace(0, len(places) - 1, MAX_SHOWN).astype(int)]]
    others = np.flatnonzero(np.logical_not(is_first))[: MAX_SHOWN - len(places)]
    return [matches[place] for place in sorted([*places, *others])]


def _lines(counts: MatchCounts, shown: list[_Match], pattern: str, width: int) -> Iterator[Line]:
    found, steps, searched = counts.match_count, counts.matching_steps, counted(counts.total, "completion")
    if not found:
        yield [(f"No match in {searched}.", "bold"), (f" {escaping_advice(pattern)}", "dim")]
        return
    first = f", the first at step {step_text(float(steps[0]))}" if len(steps) else ""
    share = share_text(found, counts.total)
    yield [(f"{found:,} of {searched} {'matches' if found == 1 else 'match'} ({share}){first}", "bold")]
    theirs, others = counts.mean_rewards
    if theirs is not None:
        rest = "" if others is None else f", {number(others, 3)} of the others"
        yield [(f"Mean reward: {number(theirs, 3)} of those that match{rest}", "")]
    if len(steps) and len(counts.steps) > 1:
        yield []
        yield from step_table(counts, width)
    yield []
    for match in shown:
        words = [] if math.isnan(match.step) else [f"step {step_text(match.step)}"]
        words += ["eval"] * match.is_eval
        words += [] if math.isnan(match.reward) else [f"reward {number(match.reward, 3)}"]
        yield from [[("  ".join(words), "accent")]] * bool(words)
        line = [("  ", ""), *match.excerpt]
        yield fit(line, min(width - 1, line_width(line)))
    if len(shown) < found:
        yield []
        more = "--steps A:B narrows the search, and --json gives all in full"
        yield [(f"{len(shown)} of {found:,} matches are shown; {more}.", "dim")]
