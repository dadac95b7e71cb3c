"""Console text that is or is not training, and values that need their surroundings to be read."""

import os

import pytest

import rltui
from rltui.loading.log_reader import LogReader
from tests.parsers.console.test_console import bar, drained
from tests.parsers.console.test_console_layouts import LOOP, points, three_times
from tests.support import write

TRANSCRIPT = three_times(
    "step=1 action=look reward=0.1 done=false\nstep=2 action=answer reward=0.5 done=true\n"
    "[END] steps=@ score=0.@00 reward=0.600"
)


def found(tmp_path, text, name="job.log"):
    return drained(LogReader(write(tmp_path / name, text), named=False))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("agent.log", TRANSCRIPT),
        ("debug.txt", three_times("loss: 0.@123")),
        ("eval.log", three_times("step @ | reward 0.@00")),
        ("notes.txt", LOOP),
    ],
)
def test_other_text_is_read_only_when_named(tmp_path, name, text):
    assert found(tmp_path, text, name) is None
    assert len(rltui.load(tmp_path / name)) == 3


@pytest.mark.parametrize("action", ['{"turn": 0.5, "gear": 2}', "{'turn': 0.5, 'gear': 2}"])
@pytest.mark.parametrize(
    "line", ["[STEP] step=@ action=% reward=0.@0 done=false", "step @ reward=0.@0 action=%"]
)
def test_the_numbers_of_an_action_are_no_metrics(tmp_path, line, action):
    moves = three_times(line.replace("%", action))
    assert not found(tmp_path, moves * 2, "agent.log").series
    assert list(found(tmp_path, moves + three_times("step @ | loss 0.@00")).series) == ["loss"]


def test_moves_do_not_hide_training(tmp_path):
    assert points(found(tmp_path, TRANSCRIPT + LOOP), "loss")[-1] == (3, 0.3)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (three_times("step @, loss is 0.@"), "loss"),
        (three_times("Epoch @: the training loss is 0.@, accuracy is 0.9"), "training loss"),
        (three_times("After @ training steps, loss is 0.@"), "loss"),
        (three_times("第@轮训练，损失为0.@"), "损失"),
        (three_times("训练次数：@, Loss: 0.@"), "Loss"),
        ("Step Training Loss Validation Loss\n" + three_times("@ 0.@ 1.5"), "Training Loss"),
        ("Epoch   Training Loss   Validation Loss\n" + three_times("@   No log   0.@"), "Validation Loss"),
    ],
)
def test_ways_to_print_a_loss(tmp_path, text, name):
    assert points(found(tmp_path, text), name) == [(1, 0.1), (2, 0.2), (3, 0.3)]


def test_statistics_before_a_job_are_no_metrics(tmp_path):
    job = "Starting new experiment\nAverage return: 0.47, std: 0.14\n" + three_times(
        "=========\nIteration @\ntrain/loss: 0.@"
    )
    assert list(found(tmp_path, job * 2).series) == ["train/loss"]


@pytest.mark.parametrize(
    ("last", "is_old", "count"), [("0.400", True, 4), ("0.4", True, 3), ("0.400", False, 3)]
)
def test_an_old_file_keeps_a_whole_last_number(tmp_path, last, is_old, count):
    path = write(tmp_path / "job.log", three_times("step @ | loss 0.@00") + f"step 4 | loss {last}")
    os.utime(path, (1e9, 1e9) if is_old else None)
    assert len(points(drained(LogReader(path, named=False)), "loss")) == count


def test_steps_snap_to_the_interval_under_stale_bars(tmp_path):
    steps = [step for step in range(50, 2500, 50) if step != 900]
    rows = [f"{{'loss': {step}, 'learning_rate': 1e-06, 'epoch': {step / 617:.2f}}}\n" for step in steps]
    text = (
        bar(0, 2468)
        + bar(250, 2468)
        + "\n"
        + "".join(rows[:30])
        + bar(1234, 2468)
        + "\n"
        + "".join(rows[30:])
    )
    assert points(found(tmp_path, text), "loss") == [(step, step) for step in steps]
