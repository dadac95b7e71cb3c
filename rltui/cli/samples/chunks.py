"""Reads all of a run's samples for a command, with progress and a report of the problems."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.cli.options import StepRange
from rltui.cli.reading import Progress, report_problems
from rltui.model.catalog import Catalog
from rltui.model.problem import Problem
from rltui.samples.sources import SampleSources

if TYPE_CHECKING:
    from rltui.samples.chunks import Problems, SampleChunk

ALL_STEPS: StepRange = (None, None)


def step_bounds(steps: StepRange) -> tuple[float, float]:
    low, high = steps
    return -math.inf if low is None else low, math.inf if high is None else high


def is_within(step: Any, steps: StepRange) -> Any:
    """For one step or an array of them."""
    low, high = step_bounds(steps)
    return (step >= low) & (step <= high)


def chunks_within(
    sources: SampleSources, steps: StepRange, reported: Collection[Path]
) -> Iterator[SampleChunk]:
    """Without the prompts. `reported` are the files whose problems have been printed."""
    from rltui.samples.chunks import read_chunks
    from rltui.samples.search import SEARCH_CHUNK_BYTES

    problems: Problems = Counter()
    progress = Progress("reading")
    for chunk in read_chunks(sources, prompts=False, problems=problems, chunk_bytes=SEARCH_CHUNK_BYTES):
        progress(chunk.share_done)
        if steps == ALL_STEPS:
            yield chunk
        elif (kept := is_within(chunk.steps, steps)).any():
            yield chunk.where(kept)
    progress.clear()
    report_sample_problems(problems, reported)


def report_sample_problems(problems: Problems, reported: Collection[Path]) -> None:
    found = (Problem(path, cause, times=times) for (path, cause), times in problems.items())
    report_problems(Catalog(problems=tuple(one for one in found if one.path not in reported)))
