"""The logs of `jobs/trl_grpo.py`: killed after step 7, and resumed from the checkpoint at 4."""

from __future__ import annotations

import json
import shutil
import time
from pathlib import Path

import pytest

from tests.support import points, read, write
from tests.writers.completions import check_completions
from tests.writers.keep_trl_job import FIXTURE

STATE = json.loads((FIXTURE / "checkpoint-12" / "trainer_state.json").read_text())
LOSSES = {row["step"]: row["loss"] for row in STATE["log_history"]}


def test_all_files_make_one_run() -> None:
    catalog = read(FIXTURE)
    (run,) = catalog.runs
    (torn_by_the_kill,) = catalog.problems
    assert torn_by_the_kill.path.suffix == ".wandb"
    assert points(run) == list(LOSSES.items())
    assert (run.state(time.time()), run.history.resumes) == ("finished", (5,))
    assert [checkpoint.step for checkpoint in run.checkpoints] == [4, 8, 12]
    assert run.config["num_generations"] == 4
    assert not [name for name in run.series if name.startswith("train/")]


def test_what_the_resume_replaced_is_an_attempt() -> None:
    assert sorted(run.last_step for run in read(FIXTURE, all_attempts=True).runs) == [7, 12]


@pytest.mark.parametrize("part", ["train.log", "runs", "wandb"])
def test_each_record_alone_tells_the_same(tmp_path: Path, part: str) -> None:
    (shutil.copytree if (FIXTURE / part).is_dir() else shutil.copy)(FIXTURE / part, tmp_path / part)
    # Offline, each launch is a W&B run of its own.
    run = max(read(tmp_path).runs, key=lambda run: run.last_step)
    found = dict(points(run, "loss" if "loss" in run.series else "train/loss"))
    assert found.keys() >= set(range(5 if part == "wandb" else 1, 13))
    assert found == pytest.approx({step: LOSSES[step] for step in found}, rel=1e-3)


def test_completions_show_once_at_their_steps(tmp_path: Path) -> None:
    job = shutil.copytree(FIXTURE, tmp_path / "job")
    copy = {"columns": ["step", "prompt", "completion"], "data": [[5, "a prompt", "W&B's copy"]]}
    table = max(job.glob("wandb/*")) / "files/media/table/completions_8_0a.table.json"
    write(table, json.dumps(copy))
    (run,) = read(job).runs
    assert table in run.sample_files
    check_completions(run)
