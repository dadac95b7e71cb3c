"""`rltui samples --phrases`: what the model came to say that it did not at first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from rltui.cli.json_output import print_json, step_value
from rltui.cli.options import StepRange
from rltui.cli.output import print_lines, terminal_width, warn
from rltui.cli.reading import Progress
from rltui.cli.samples.chunks import report_sample_problems, step_bounds
from rltui.display.phrases import legend, phrase_table
from rltui.samples.chunks import Problems
from rltui.samples.phrases.result import PhraseList
from rltui.samples.phrases.spread import find_phrases
from rltui.samples.sources import SampleSources


def print_phrases(
    sources: SampleSources, steps: StepRange, reported: Collection[Path], as_json: bool
) -> None:
    problems: Problems = Counter()
    progress = Progress("reading")
    for found in find_phrases(sources, step_bounds(steps), problems):
        if not isinstance(found, PhraseList):
            progress(found)
    assert isinstance(found, PhraseList)
    progress.clear()
    report_sample_problems(problems, reported)
    if not found.phrases:
        warn(found.why_empty)
    if as_json:
        rows = [
            {
                "phrase": phrase.text,
                "early_share": phrase.early_share,
                "late_share": phrase.late_share,
                "start_step": step_value(phrase.start_step),
                "advantage": phrase.advantage,
            }
            for phrase in found.phrases
        ]
        print_json({"phrases": rows})
    elif found.phrases:
        table = phrase_table(found, terminal_width())
        print_lines([table.heading, *table.rows, [], *([(line, "dim")] for line in legend(found))])
