"""Counters that start again within one job, and numbers that only look like its metrics."""

import re

import pytest

from tests.parsers.console.test_console import bar
from tests.parsers.console.test_console_evidence import found
from tests.parsers.console.test_console_layouts import LOOP, points, three_times


def epochs(*losses):
    return "".join(f"Epoch {epoch}: loss={loss}\n" for epoch, loss in enumerate(losses, 1))


@pytest.mark.parametrize(
    "text",
    [
        epochs(0.9, 0.6, 0.4) + epochs(0.35, 0.3, 0.2),
        re.sub(r"(Epoch \d).*\n", r"\g<0>\1: val acc=0.5\n", epochs(0.9, 0.6, 0.4) + epochs(0.35, 0.3, 0.2)),
        "Iteration 1\n" + epochs(0.9, 0.6, 0.4) + "Iteration 2\n" + epochs(0.95, 0.3, 0.2),
    ],
)
def test_epochs_count_on_through_rounds(tmp_path, text):
    assert [step for step, _ in points(found(tmp_path, text), "loss")] == [1, 2, 3, 4, 5, 6]


def test_epochs_of_a_new_launch_do_not_count_on(tmp_path):
    assert points(found(tmp_path, epochs(0.9, 0.6, 0.4) + epochs(0.88, 0.5, 0.3)), "loss")[-1] == (3, 0.3)


@pytest.mark.parametrize(("title", "last_step"), [("Round", 13), ("Seed", 5)])
def test_a_trainer_that_is_called_once_a_round(tmp_path, title, last_step):
    text = "".join(
        f"=== {title} {number}/2 ===\n{bar(0, 8)}{bar(5, 8)}\n"
        f"{{'loss': 0.{number}, 'learning_rate': 1e-06, 'epoch': 2.5}}\n{bar(5, 8)}{bar(8, 8)}\n"
        for number in (1, 2)
    )
    assert points(found(tmp_path, text), "loss")[-1] == (last_step, 0.2)


@pytest.mark.parametrize("complaint", ["wandb: WARNING (step 9 is too old: ", "Failed to send step 9: "])
def test_a_dict_in_a_complaint_is_no_row(tmp_path, complaint):
    text = LOOP + complaint + "{'train/reward': 0.5, 'train/kl': 0.1, '_timestamp': 1.5}\n"
    assert list(found(tmp_path, text).series) == list(found(tmp_path, LOOP, "other.log").series)


def test_a_file_of_samples_gives_no_rows(tmp_path):
    text = three_times("=== Step @ ===\nloss=0.@00 reward=0.250\nQuestion: What is 2 + 2?\nAnswer: four")
    assert found(tmp_path, text, "completions.log") is None
    assert len(points(found(tmp_path, text, "grpo_8_completions.log"), "loss")) == 3
    assert len(points(found(tmp_path, LOOP, "rollouts.log"), "loss")) == 3
