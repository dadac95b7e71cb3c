"""Whatever happens to the files, following them shows what a fresh start shows."""

from __future__ import annotations

import os
from pathlib import Path
from random import Random

import pytest

from rltui.loading.loader import Loader
from rltui.model.catalog import Catalog
from rltui.model.problem import Problem
from rltui.model.run import LoadOptions
from rltui.parsers.common import database
from rltui.parsers.common import sources as files
from rltui.storage import walk
from tests.loading.file_changes import Job
from tests.loading.jobs import JOBS
from tests.support import needs_permissions, points

SEEDS = int(os.environ.get("RLTUI_TEST_SEEDS", "4"))
ROUNDS = 14


def shown(catalog: Catalog, left_out: set[Path]) -> dict[str, object]:
    runs = [run for run in catalog.runs if not any(f.is_relative_to(p) for f in run.files for p in left_out)]
    return {
        "names": [] if left_out else sorted((run.name, run.files) for run in runs),
        "points": {run.files: {name: points(run, name) for name in run.series} for run in runs},
        "configs": {run.files: run.config for run in runs},
        "checkpoints": {run.files: run.checkpoints for run in runs},
        "resumes": {run.files: run.history.resumes for run in runs},
        "problems": [p for p in catalog.problems if not any(map(p.path.is_relative_to, left_out))],
    }


def keeps_last_reading(problem: Problem) -> bool:
    """The one exception: a document that was cut short."""
    return "last complete version" in problem.cause


def wait_for_a_tick(probe: Path) -> None:
    """Of the file system's clock, as sweeps are a second apart."""
    probe.touch()
    start = probe.stat().st_ctime_ns
    while probe.stat().st_ctime_ns == start:
        probe.touch()


@needs_permissions
@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", JOBS)
def test_following_shows_what_a_fresh_start_shows(tmp_path, monkeypatch, kind, seed):
    # Whether a file counts as quiet must not depend on how long the test takes.
    for module in (files, database):
        monkeypatch.setattr(module, "SETTLE_SECONDS", 500 if seed % 2 else -1)
    monkeypatch.setattr(walk, "_CLOCK_TICK_SECONDS", -1)
    random, root = Random(f"{kind} {seed}"), tmp_path / "runs"
    jobs = [Job(root / name, JOBS[kind], random) for name in ("ant", "bee")]
    roots = [job.folder for job in jobs] if seed % 4 > 1 else [root]
    loader = Loader(roots, LoadOptions())
    catalog, story = loader.read_all(), []
    assert [run.last_step is not None for run in catalog.runs] == [True, True]
    try:
        for _ in range(ROUNDS):
            wait_for_a_tick(tmp_path / "clock")
            story.append(
                [(job.folder.name, job.suffer()) for job in random.choices(jobs, k=random.randint(1, 3))]
            )
            loader.start_poll()
            while loader.advance():
                pass
            if loader.changed:
                catalog = loader.catalog()
            fresh = Loader(roots, LoadOptions()).read_all()
            kept = [problem.path for problem in catalog.problems if keeps_last_reading(problem)]
            left_out = {job.folder for job in jobs if any(job.folder in path.parents for path in kept)}
            mine, theirs = shown(catalog, left_out), shown(fresh, left_out)
            for aspect in reversed(mine):
                assert mine[aspect] == theirs[aspect], story[-2:]
    finally:
        for job in jobs:
            job.unlock()
