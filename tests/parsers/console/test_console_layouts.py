"""Each family of console layouts, and the text that must not be read as one."""

import pytest

from rltui.loading.log_reader import LogReader
from rltui.parsers.console import decoder, source
from tests.parsers.console.test_console import VERL, bar, drained, history_of, hugging_face, last_points
from tests.support import append, read_run, write

LOOP = "".join(f"step {n} | loss 0.{n}00 | lr {n}.5e-05\n" for n in (1, 2, 3))


def points(history, name):
    series = history.series[name]
    return list(zip(series.steps.tolist(), series.values.tolist()))


def three_times(text: str) -> str:
    return "".join(text.replace("@", str(n)) + "\n" for n in (1, 2, 3))


def postfix(title: str, done: int, total: int, values: str = "") -> str:
    return f"\r{title}: {100 * done // total:3}%|█ | {done}/{total} [00:01<00:02, 1.5it/s{values}]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Step @\nactor:\n  kl: 0.@\ncritic:\n  score:\n    mean: @\ntime:\n  step: 30",
            {"actor/kl": 0.3, "critic/score/mean": 3, "time/step": 30},
        ),
        (
            "   Learning iteration @/9\n\n  Total steps: @0\n  Mean reward: @.5\n  ETA: 00:01:02",
            {"Total steps": 30, "Mean reward": 3.5},
        ),
        (
            "[Update 7/9] Step: @/90 | FPS: 35\n └─ WinRate: 0.@ | Loss(P/V): -0.@/@.5",
            {"FPS": 35, "WinRate": 0.3, "Loss/P": -0.3, "Loss/V": 3.5},
        ),
        (
            "Epoch @/5\n----------\nTrain Loss: 0.@ Acc: 0.9\nVal Loss: @.5",
            {"Train Loss": 0.3, "Acc": 0.9, "Val Loss": 3.5},
        ),
        ("Epoch @/5\n9/9 [======] - 2s 5ms/step - loss: 0.@ - val_loss: @.5", {"loss": 0.3, "val_loss": 3.5}),
        (
            "10:00:01 - INFO - rollout batch @ done\n10:00:02 - INFO - loss: 0.@, kl: 0.1, parts: {'a': @}",
            {"loss": 0.3, "kl": 0.1, "parts/a": 3},
        ),
        (
            "10:00:01 | INFO | a.b:log:9 - Step @: \n{'a/reward': '0.@',\n 'b/kl': '@'}",
            {"a/reward": 0.3, "b/kl": 3},
        ),
        (
            "INFO: Epoch 1/1 Step 7/9 Train step @/9 done.\n╒═╤═╕\n│ a/reward │ @e-01 │ b │ @ │\n╘═╧═╛",
            {"a/reward": 0.3, "b": 3, "epoch": 1},
        ),
        (
            "╭── Metrics ──╮\n│ other  global_step: @00 | training_step: @ | scores: │\n│   @.5 │\n╰──╯",
            {"scores": 3.5},
        ),
        (
            "log.py:9 - perf @: {'perf/time': @}\nlog.py:9 - rollout @: {'reward': 0.@}",
            {"perf/time": 3, "reward": 0.3},
        ),
        ("step: @  loss: 0.@\nvalidate step: @  loss: @.5", {"loss": 0.3, "val/loss": 3.5}),
        (" validation loss at iteration @ | lm loss value: @.5E+00 | ", {"val/lm loss value": 3.5}),
        ("Evaluated aime (Step @) | Reward 0.@", {"eval/aime/Reward": 0.3}),
        ("Epoch @ | train: loss 0.@ | val: loss @.5", {"loss": 0.3, "val/loss": 3.5}),
        (
            "Epoch @ Train Loss: 0.@ Acc: 91% | Val Loss: @.5 Acc: 80%",
            {"Train Loss": 0.3, "Acc": 91, "Val Loss": 3.5, "val/Acc": 80},
        ),
        ("Loss at step @: 0.@", {"Loss": 0.3}),
        ("Epoch @ completed. Mean loss (last 10): 0.@", {"Mean loss": 0.3}),
        ("Epoch @ finished in 2.5s with loss 0.@", {"loss": 0.3}),
        ("step @ | loss 0.@ | checkpoint was saved to disk", {"loss": 0.3}),
        ('step=@ reward=0.@ completion="so loss = 9.5"', {"reward": 0.3}),
        ("Epoch @ [1/1] loss 0.@", {"loss": 0.3, "epoch": 3}),
        ("-- Step @ --\nResponse: no\nReward: 1.0\nMean reward: 0.@", {"Mean reward": 0.3}),
        ("\r@it [00:03,  3.2it/s, loss=0.@]", {"loss": 0.3}),
        ("step @ | loss 0.@ | a: {'x': @}, b: {'y': 1}", {"loss": 0.3, "a/x": 3, "b/y": 1}),
        ("[@/9] loss: 0.@", {"loss": 0.3}),
        ("第@步，损失：0.@，奖励：@.5", {"损失": 0.3, "奖励": 3.5}),
        ("Эпоха @ | потери: 0.@", {"потери": 0.3}),
        ("Step @: loss = 0.@", {"loss": 0.3}),
        ("Epoch @: {'loss': 0.@, 'acc': 0.5}", {"loss": 0.3, "acc": 0.5}),
        ("Step   Training Loss   lr\n@   0.@   1e-4", {"Training Loss": 0.3, "lr": 1e-4}),
        ("step:@ - val/AIME 2024/acc:0.@", {"val/AIME 2024/acc": 0.3}),
        ("2025-01-01 10:00:00 INFO loss: 0.@, kl: 0.5", {"loss": 0.3, "kl": 0.5}),
    ],
)
def test_layouts(tmp_path, text, expected):
    history = history_of(tmp_path, three_times(text))
    assert last_points(history) == {name: (3, value) for name, value in expected.items()}
    assert {len(series) for series in history.series.values()} == {3}


@pytest.mark.parametrize(
    "sample",
    [
        "Response:\n<think>\nStep 1: Total = 12.50\nStep 2: loss = 3.5\n</think>\n",
        "Step 1: Total = 12.50\nStep 2: Total = 7.25\n",
        "[response] Let us see.\nStep 1: loss = 0.5\nStep 2: loss = 0.25\nScore: 9.5\n",
        "Completion:\n{'step': 1, 'score': 5}\n{'step': 2, 'score': 6}\n",
        "╭── Step 1 ──╮\n│ │ Step 1: n = {'a': 1} │ │\n│ step 2 | loss 0.5 │\n╰──╯\n",
        "INFO Sample: ['step 1 loss = 3.5', 1.0]\nResponse: step:1 - loss:9\n",
        "<think>\nKilled\n</think>\n",
    ],
)
@pytest.mark.parametrize(
    "row",
    ["step {} | loss 0.123", "Step {}: loss = 0.123", "{{'loss': 0.123, 'grad_norm': 1, 'epoch': 0.{}}}"],
)
def test_model_text_is_never_a_metric_a_step_or_a_resume(tmp_path, sample, row):
    history = history_of(tmp_path, "".join(row.format(n) + "\n" + sample for n in range(11, 16)))
    assert history.series["loss"].values.tolist() == [0.123] * 5
    assert set(history.series) <= {"loss", "grad_norm", "epoch"}
    assert (history.resumes, history.info.outcome) == ((), None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("notes.txt", "The first run printed:\n" + LOOP),
        ("plan.txt", "I ran it twice and saw this.\n" + LOOP),
        ("agent.log", three_times("[STEP] step=@ action=look reward=0.@ done=false")),
        ("eval_gsm8k.log", three_times("Episode @ | reward 0.@")),
        ("job.log", three_times("Batch @/3 accuracy: 0.@")),
        ("job.log", three_times("Question @\nreward: 1.0\naccuracy: 0.@")),
        ("job.log", "Step 1: Load the data\nStep 2: Score it\nAccuracy: 0.91\nTest loss: 0.3\n"),
        ("job.log", "".join(postfix("Evaluating", n, 9, f", loss=0.{n}") for n in range(9))),
        ("job.log", three_times("avg_reward: 0.@123")),
        ("job.log", three_times("Epoch @\nreward: 0.@s")),
        ("job.log", "Downloading the weights\nKilled\n"),
    ],
)
def test_notes_and_other_jobs_are_no_run(tmp_path, name, text):
    history = drained(LogReader(write(tmp_path / name, text), False))
    assert history is None or (not history.series and history.info.outcome is None)


@pytest.mark.parametrize(
    "block",
    [
        "=== Epoch {e}/2 ===\n=== Step 1/2 ===\n• Loss: {e}1\n=== Step 2/2 ===\n• Loss: {e}2\n",
        "Epoch {e}/2\nstep 1 Loss {e}1\nstep 2 Loss {e}2\n",
        "round {e} starts\nstep 1 Loss {e}1\nstep 2 Loss {e}2\n",
        "iter {e} step 1/2 Loss {e}1\niter {e} step 2/2 Loss {e}2\n",
        "[{e}, 1] Loss: {e}1\n[{e}, 2] Loss: {e}2\n",
    ],
)
def test_inner_counters_count_on(tmp_path, block):
    history = history_of(tmp_path, block.format(e=1) + block.format(e=2))
    assert (points(history, "Loss"), history.resumes) == ([(1, 11), (2, 12), (3, 21), (4, 22)], ())


def test_an_epochs_mean_is_kept_apart_from_its_steps(tmp_path):
    history = history_of(tmp_path, "epoch 1 step 1 loss 0.5\nepoch 1 step 2 loss 0.3\nepoch 1 loss 0.4\n")
    assert (points(history, "loss"), points(history, "epoch/loss")) == ([(1, 0.5), (2, 0.3)], [(2, 0.4)])


@pytest.mark.parametrize("set_first", [True, False])
def test_values_in_a_bar_count_on_across_epochs(tmp_path, set_first):
    text = ""
    for epoch, losses in enumerate([(0.9, 0.8, 0.8), (0.6, 0.5, 0.4)]):
        shown = ""
        for done, loss in enumerate(losses):
            draws = [(done, f", loss={loss}")] if set_first else [(done + 1, shown)]
            shown = f", loss={loss}"
            text += "".join(postfix(f"Epoch {epoch}", n, 3, v) for n, v in [*draws, (done + 1, shown)])
        text += "\n"
    assert points(history_of(tmp_path, text), "loss") == list(enumerate([0.9, 0.8, 0.8, 0.6, 0.5, 0.4], 1))


def test_values_in_a_bars_description(tmp_path):
    text = "".join(postfix(f"loss: 0.{n}", n, 9) for n in (1, 2, 3))
    assert points(history_of(tmp_path, text), "loss") == [(1, 0.1), (2, 0.2), (3, 0.3)]


def test_lines_replace_the_values_of_bars(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 100)
    monkeypatch.setattr(source, "BANNER_BYTES", 0)
    bars = "".join(postfix("Train", n, 9, f", loss={n}.5, kl=1") for n in range(1, 10))
    history = history_of(
        tmp_path, "".join(f"{bars}\nGlobal step {n}: {{'loss': 0.{n}}}\n" for n in (1, 2, 3))
    )
    assert (list(history.series), points(history, "loss")) == (["loss"], [(1, 0.1), (2, 0.2), (3, 0.3)])


@pytest.mark.parametrize("node", ["192.0.2.{}: ", "[rank{}]:", "{}: "])
def test_each_node_prints_the_same_line(tmp_path, node):
    rows = [f"{{'loss': {n}, 'learning_rate': 0.1, 'epoch': 0.{n}}}\n" for n in (1, 2)]
    text = "".join(node.format(rank) + row for row in rows for rank in range(3))
    assert points(history_of(tmp_path, text), "loss") == [(1, 1), (2, 2)]


def test_an_evaluation_that_reuses_training_keys(tmp_path):
    text = "{'loss': 1, 'learning_rate': 1, 'reward': 3, 'epoch': 1}\n"
    text += "{'eval_loss': 2, 'reward': 9, 'epoch': 1}\n"
    series = history_of(tmp_path, text).series
    assert (series["reward"].values.tolist(), series["eval_reward"].values.tolist()) == ([3], [9])


def test_a_few_bars_give_every_step(tmp_path):
    text = "".join(
        f"{{'loss': {n}, 'learning_rate': 0.1, 'epoch': 0.0}}\n" + (bar(n) if n in (12, 28) else "")
        for n in range(4, 60, 4)
    )
    assert points(history_of(tmp_path, text), "loss") == [(n, n) for n in range(4, 60, 4)]


@pytest.mark.parametrize(
    "start", ["<frozen os>:4: Warning\n", "#!/bin/bash\nset -e\n", "\0" * 50_000], ids=len
)
def test_first_bytes_do_not_hide_a_log(tmp_path, start):
    assert len(history_of(tmp_path, start + LOOP).series["loss"]) == 3


def test_a_long_line_before_the_first_row_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(decoder, "MAX_LINE_BYTES", 5000)
    log = LogReader(write(tmp_path / "a.log", "x" * 6000 + "\n" + LOOP), True)
    assert len(drained(log).series["loss"]) == 3
    assert ["longer than" in problem.cause for problem in log.problems()] == [True]


@pytest.mark.parametrize("written", range(1, 8))
@pytest.mark.parametrize(
    "line", ["step {} | loss 0.5 | lr ", "step:{} - loss:0.5 - lr:", "Step {}\n  loss: 0.5\n  lr: "]
)
def test_a_half_written_number_is_never_a_value(tmp_path, line, written):
    log = LogReader(write(tmp_path / "a.log", three_times(line.format("@") + "2e-05") + line.format(4)), True)
    append(log.path, "1.25e-05"[:written])
    assert drained(log).series["lr"].values.tolist() == [2e-5] * 3
    assert ["unfinished" in problem.cause for problem in log.problems()] == [True]
    append(log.path, "1.25e-05\n"[written:])
    assert points(drained(log), "lr")[-1] == (4, 1.25e-5)


@pytest.mark.parametrize(
    "ending",
    [
        "Killed",
        "Segmentation fault (core dumped)",
        "job.sh: line 9: 4711 Killed                  python train.py",
        "srun: error: n1: tasks 3,7: Killed",
        "srun: error: n1: task 0: Terminated\n"
        "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-01T00:00:00 DUE TO TIME LIMIT ***",
        "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.",
        "[E ProcessGroupNCCL.cpp:4] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL",
    ],
)
@pytest.mark.parametrize("before", [VERL, LOOP, hugging_face(1, 20)], ids=["verl", "loop", "bar"])
def test_a_killed_job_has_failed(tmp_path, before, ending):
    info = history_of(tmp_path, before + ending + "\n").info
    assert (info.outcome, info.reason) == ("failed", ending.splitlines()[-1])


@pytest.mark.parametrize(
    "ending",
    [
        "Killed 3 idle workers\n",
        "Set a longer timeout to avoid a Segmentation fault\n",
        "Killed\nstep 4 | loss 0.1\n",
    ],
)
def test_a_mention_of_a_kill_is_no_failure(tmp_path, ending):
    assert history_of(tmp_path, LOOP + ending).info.outcome is None


def test_a_models_prose_does_not_make_a_log_notes(tmp_path):
    text = three_times("I think that we should add the two numbers.\n" * 20 + "[step @] loss=0.@")
    assert len(drained(LogReader(write(tmp_path / "run1", text), False)).series["loss"]) == 3


def test_accents_saved_as_two_characters_lose_no_row(tmp_path):
    text = "".join(f"step {step} | reward 0.{step} | loss 1.{step}\n" for step in range(1, 13))
    text = text.replace("\n", " Zoe\u0308 Mu\u0308ller-Lo\u0308wa\u0308\n", 1)
    assert len(read_run(write(tmp_path / "train.log", text)).series["loss"]) == 12
