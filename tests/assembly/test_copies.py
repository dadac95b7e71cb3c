"""Files are one run when their values say so, wherever they lie."""

import json

import numpy as np
import pytest

from benchmarks.writers.wandb_file import write_wandb
from rltui.loading.file_accounts import account_of
from tests.assembly.logs import last_steps, noisy, write_csv, write_event_file
from tests.support import points, read, read_run, write, write_jsonl, write_state

ROWS = noisy(range(1, 21))


@pytest.mark.parametrize(
    "write_copy",
    [
        lambda root: write_jsonl(root / "docs/figures/data.jsonl", ROWS),
        lambda root: write_csv(root / "eval/since_resume.csv", ROWS[10:]),
        lambda root: write_jsonl(root / "out/partial.jsonl", ROWS[:8]),
        lambda root: write_csv(
            root / "report/a/b/curve.csv",
            [{"step": r["step"], "reward": round(r["reward"], 4)} for r in ROWS],
        ),
        lambda root: write_csv(root / "paper/no_steps.csv", [{"reward": row["reward"]} for row in ROWS]),
        lambda root: write_csv(
            root / "paper/from_zero.csv", [row | {"step": row["step"] - 1} for row in ROWS]
        ),
    ],
)
def test_a_copy_belongs_to_the_run_that_it_repeats(tmp_path, write_copy):
    original = write_state(tmp_path / "out/grpo/trainer_state.json", ROWS)
    copy = write_copy(tmp_path)
    catalog = read(tmp_path)
    (run,) = catalog.runs
    assert (run.name, run.path) == ("grpo", original)
    assert points(run, "reward") == [(row["step"], row["reward"]) for row in ROWS]
    assert account_of(catalog, copy)[::2] == ("side-file", "grpo")


def test_renamed_events_still_join_their_state_file(tmp_path):
    write_state(tmp_path / "saved/stage2_state.json", ROWS[:15])
    write_event_file(tmp_path / "elsewhere/stage2_runs/x", ROWS)
    assert read_run(tmp_path).last_step == 20


def test_an_export_of_several_runs_adds_none(tmp_path):
    runs = {name: noisy(range(9), name) for name in ("a", "b")}
    for name, rows in runs.items():
        write_jsonl(tmp_path / name / "metrics.jsonl", rows)
    write_csv(tmp_path / "all.csv", [{"run": name, **row} for name, rows in runs.items() for row in rows])
    assert last_steps(tmp_path) == {"a": 8, "b": 8}


def test_a_very_short_log_is_recognised_by_its_many_digits(tmp_path):
    write_jsonl(tmp_path / "job/log.jsonl", ROWS[:3])
    write_state(tmp_path / "job/adapter/trainer_state.json", ROWS[:3])
    assert len(read(tmp_path).runs) == 1


def test_runs_that_only_begin_alike_stay_apart(tmp_path):
    write_jsonl(tmp_path / "a/metrics.jsonl", ROWS)
    write_csv(tmp_path / "other/b/metrics.csv", ROWS[:10] + noisy(range(11, 21), seed=1))
    assert len(read(tmp_path).runs) == 2


def test_runs_that_differ_in_one_metric_stay_apart(tmp_path):
    rows = noisy(range(20), metrics=["loss", "kl", "entropy", "length"])
    write_jsonl(tmp_path / "a/x/metrics.jsonl", [row | {"reward": row["kl"]} for row in rows])
    write_jsonl(tmp_path / "b/metrics.jsonl", [row | {"reward": row["loss"]} for row in rows])
    assert len(read(tmp_path).runs) == 2


def test_saves_of_a_growing_history_are_one_run(tmp_path):
    for step in (10, 20):
        write_jsonl(tmp_path / f"history_step{step}.jsonl", ROWS[:step])
    assert read_run(tmp_path).last_step == 20


def test_equal_runs_of_a_sweep_stay_apart(tmp_path):
    for name in ("beta0", "beta1"):
        write_jsonl(tmp_path / name / "metrics.jsonl", ROWS)
    assert last_steps(tmp_path) == {"beta0": 20, "beta1": 20}


def test_files_that_the_user_names_stay_apart(tmp_path):
    paths = [write_jsonl(tmp_path / name, ROWS) for name in ("a.jsonl", "deep/er/b.jsonl")]
    assert last_steps(*paths) == {"a": 20, "b": 20}


def test_a_copy_that_lost_a_few_rows_is_recognised_and_adds_none(tmp_path):
    write_jsonl(tmp_path / "job/metrics.jsonl", noisy(range(10, 410, 10)))
    rows = [row | {"step": row["step"] - 3} for row in noisy(range(10, 410, 10)) if row["step"] != 200]
    write_csv(tmp_path / "docs/plots/curve.csv", rows)
    assert read_run(tmp_path).history.steps.tolist() == list(range(10, 410, 10))


@pytest.mark.parametrize(("seconds_later", "count"), [(0, 1), (3600, 1), (5000, 2)])
def test_equal_values_at_another_time_are_another_launch(tmp_path, seconds_later, count):
    rows = noisy(range(1, 21))
    write_event_file(tmp_path / "job", rows)
    columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    write_wandb(tmp_path / "job", {**columns, "timestamp": 1.7e9 + seconds_later + np.arange(20)})
    assert len(read(tmp_path).runs) == count


def test_a_distant_console_of_every_tenth_step_joins_its_run(tmp_path):
    for seed in range(2):
        write_event_file(tmp_path / f"results/board/job{seed}", noisy(range(1, 101), seed))
    lines = [
        f"step {r['step']} | reward {r['reward']:.5f} | loss {r['loss']:.5f}\n"
        for r in noisy(range(10, 101, 10), 1)
    ]
    write(tmp_path / "consoles/out.log", "".join(lines))
    assert {run.name: len(run.formats) for run in read(tmp_path).runs} == {"job0": 1, "job1": 2}


def test_trainers_logs_that_are_only_nearly_equal_are_two_runs(tmp_path):
    rows = noisy(range(1, 21), 0, ["loss"])
    write_event_file(tmp_path / "board", [{**row, "loss": 1.0001 * (3 + row["loss"])} for row in rows])
    history = [{**row, "loss": 3 + row["loss"]} for row in rows]
    write(tmp_path / "job/trainer_state.json", json.dumps({"global_step": 20, "log_history": history}))
    assert len(read(tmp_path).runs) == 2


def test_a_copy_is_found_in_a_sweep_whose_clocks_tell_the_other_runs_apart(tmp_path):
    for name, start in {"a": 0, "b": 5000, "b_backup": 5000, "c": 9000}.items():
        rows = [row | {"timestamp": 1.7e9 + start + row["step"]} for row in ROWS]
        write_jsonl(tmp_path / name / "metrics.jsonl", rows)
    assert sorted(run.name for run in read(tmp_path).runs) == ["a", "b", "c"]
