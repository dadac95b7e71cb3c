"""`rltui samples`: the prompts and completions logged nearest a step."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from rltui.cli.json_output import json_line, print_json, print_json_list
from rltui.cli.options import RunSource, StepRange, json_option, reads_runs, steps_option
from rltui.cli.output import print_lines, terminal_width, warn
from rltui.cli.reading import report_problems
from rltui.cli.samples.chunks import ALL_STEPS, chunks_within, is_within
from rltui.cli.samples.json_output import sample_json
from rltui.cli.samples.run_choice import chosen_run, is_sample_file
from rltui.display.samples import HOW_TO_LOG, PromptPrinter, message_lines, score_text, split_counts
from rltui.model.catalog import Catalog
from rltui.model.remote_path import shown_path
from rltui.parsers.samples.fields import Sample
from rltui.samples.run_index import SampleIndex, by_prompt
from rltui.samples.sources import SampleSources, sources_of
from rltui.samples.templates import Templates
from rltui.storage.files import absolute_path
from rltui.text.lines import Line, escape_controls
from rltui.text.numbers import counted, step_text


@click.command("samples", short_help="Print the prompts and completions logged nearest a step.")
@reads_runs
@click.option("--step", type=float, metavar="N", help="By default, the last step that has samples.")
@click.option("--grep", "pattern", metavar="REGEX", help="Search the completions of every step.")
@click.option("--phrases", is_flag=True, help="List the phrases that were rare at first and then spread.")
@steps_option
@click.option("--run", "name", metavar="NAME", help="Which run, if there are several.")
@json_option
def command(
    source: RunSource,
    step: float | None,
    pattern: str | None,
    phrases: bool,
    steps: StepRange,
    name: str | None,
    as_json: bool,
) -> None:
    """Print one run's prompts and completions at the nearest step that has any, the best first.

    \b
    Examples:
      rltui samples ./runs/lr5e-6 --step 220
      rltui samples ./runs/lr5e-6 --grep '(?i)all tests pass' --steps 100:
      rltui samples ./runs/lr5e-6 --phrases
    """
    if step is not None and not math.isfinite(step):
        raise click.UsageError(f"--step must be a finite number, not {step}")
    if phrases and (step is not None or pattern is not None):
        raise click.UsageError("--phrases cannot go with --step or --grep; --steps A:B narrows it")
    if step is not None and (pattern is not None or steps != ALL_STEPS):
        raise click.UsageError("--step cannot go with --grep or --steps; for one step, write --steps N:N")
    if pattern is not None:
        from rltui.cli.samples import grep

        grep.check(pattern)
    reported: tuple[Path, ...] = ()  # files whose problems were printed when the run was read
    if name is None and all(map(is_sample_file, source.paths)):
        name, sources = shown_path(source.paths[0]), SampleSources(tuple(map(absolute_path, source.paths)))
    else:
        run = chosen_run(source, name)
        name, sources, reported = run.name, sources_of(run), () if run.consoles else run.files
    if phrases:
        from rltui.cli.samples.phrases import print_phrases

        print_phrases(sources, steps, reported, as_json)
        return
    if pattern is not None:
        if not grep.grep(chunks_within(sources, steps, reported), pattern, as_json).total:
            warn(_no_samples(name, steps))
        return
    near = math.inf if step is None else step
    samples = SampleIndex()
    samples.refresh(sources)
    samples.index(near, all_prompts=steps != ALL_STEPS)
    report_problems(Catalog(problems=tuple(one for one in samples.problems if one.path not in reported)))
    if steps != ALL_STEPS:
        _print_steps(name, samples, steps, as_json)
    else:
        _print_step(name, samples, step, as_json)


def _print_step(name: str, samples: SampleIndex, step: float | None, as_json: bool) -> None:
    reading = samples.read(math.inf if step is None else step)
    groups = by_prompt(reading.samples)
    if not groups:
        warn(_no_samples(name, ALL_STEPS))
    elif step is not None and reading.step is None:
        warn("these samples have no step")
    elif step is not None and reading.step != step:
        warn(f"no samples at step {step_text(step)}; the nearest are at step {step_text(reading.step)}")
    if as_json:
        print_json({"samples": [sample_json(sample) for group in groups for sample in group]})
    elif groups:
        print_lines(_lines(name, groups, samples.templates(reading.samples), terminal_width()))


def _print_steps(name: str, index: SampleIndex, steps: StepRange, as_json: bool) -> None:
    """One step is in memory at a time."""
    chosen = [step for step in np.unique(index.prompts.steps).tolist() if is_within(step, steps)]
    readings = (index.read(step).samples for step in chosen)
    if not chosen:
        warn(_no_samples(name, steps))
    if as_json:
        samples = (sample for reading in readings for group in by_prompt(reading) for sample in group)
        print_json_list('{\n  "samples"', (json_line(sample_json(sample)) for sample in samples), "\n}")
        return
    for place, reading in enumerate(filter(None, readings)):
        print_lines([[]] * bool(place))
        print_lines(_lines(name, by_prompt(reading), index.templates(reading), terminal_width()))


def _no_samples(name: str, steps: StepRange) -> str:
    return f"{name} has no samples" + (" at these steps" if steps != ALL_STEPS else f". {HOW_TO_LOG}")


def _heading(name: str, groups: list[list[Sample]]) -> str:
    samples = [sample for group in groups for sample in group]
    step = "" if samples[0].step is None else f", step {step_text(samples[0].step)}"
    text = f"{escape_controls(name)}{step}: {counted(len(samples), 'sample')}"
    if any(sample.prompt for sample in samples):
        text += f" of {counted(len(groups), 'prompt')}"
    splits = [count for split, count in split_counts(samples).items() if split]
    return f"{text} ({', '.join(splits)})" if splits else text


def _lines(name: str, groups: list[list[Sample]], templates: Templates, width: int | None) -> Iterator[Line]:
    yield [(_heading(name, groups), "bold")]
    prompts = PromptPrinter(templates)
    for group in groups:
        yield []
        yield from prompts.lines(group[0], width)
        for sample in group:
            yield []
            yield [(f" {score_text(sample)}", "bold")]
            yield from message_lines("Completion", sample.completion, width)
