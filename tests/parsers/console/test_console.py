import copy
import random
from pathlib import Path

import pytest

from rltui.assembly.table import Table
from rltui.loading.log_reader import LogReader
from rltui.model.history import History
from rltui.parsers.api import OFFSET
from rltui.parsers.console import decoder, source
from rltui.parsers.console.decoder import ConsoleDecoder
from tests.support import SHARED, append, needs_shared, write

RAY = "\x1b[36m(TaskRunner pid=7)\x1b[0m "
CRASH = (
    'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\n'
    "    trainer.train()\ntorch.OutOfMemoryError: no room\n"
)
VERL = "".join(f"{RAY}step:{n} - actor/kl:np.float64(0.{n}) - loss:{n}.5\n" for n in (1, 2, 3))
SB3 = "".join(
    f"------\n| time/ |  |\n|    total_timesteps | {n}00 |\n| train/ |  |\n|    loss | {n} |\n------\n"
    for n in (1, 2)
)
TINKER = "     Step 4   \n┏━━┳━━┓\n┃ Metric ┃ Value ┃\n┡━━╇━━┩\n│ reward/total │ 0.5 │\n└──┴──┘\n"
NEMO = "===== Step 4/9 =====\nTraining Results:\n  • Avg Reward: 0.5\nTiming:\n  • generation: 3.5s (40.0%)\n"


def bar(done: int, total: int = 400) -> str:
    return f"\r{100 * done // total:3}%|██  | {done}/{total} [00:09<00:27,  1.80s/it]"


def hugging_face(first: int, last: int, burst: int = 1, digits: int = 2) -> str:
    """Logs every tenth step, with the step as its loss, and shows its rows `burst` at a time."""
    text, held = bar(0), []
    for step in range(first, last + 1):
        text += bar(step)
        if step % 10 == 0:
            held.append(
                f"{{'loss': '{step}', 'learning_rate': '1e-06', 'epoch': '{step / 700:.{digits}f}'}}\n"
            )
            text += "\r     \r"
            if len(held) == burst:
                text, held = text + "".join(held), []
            text += bar(step)
    return text


def drained(log: LogReader, final: bool = True) -> History | None:
    while log.poll(final):
        pass
    return next((part.history for part in log.parts(None)), None)


def history_of(tmp_path: Path, text: str) -> History:
    history = drained(LogReader(write(tmp_path / "nohup.out", text), True))
    assert history is not None
    return history


def last_points(history: History) -> dict[str, tuple[float, float]]:
    return {name: (series.steps[-1], series.values[-1]) for name, series in history.series.items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("step 4 | loss 0.31 | lr=3e-4", {"loss": 0.31, "lr": 3e-4}),
        ("iter 4: train loss 2.5, time 23.5ms, mfu -1.00%", {"train loss": 2.5, "time": 23.5, "mfu": -1}),
        ("Epoch:[1/1](4/90), loss: 0.5", {"loss": 0.5, "epoch": 1}),
        ("Epoch [1/5], Step [4/90], Loss: 0.5", {"Loss": 0.5, "epoch": 1}),
        ("Epoch 4/10 - loss: 0.5 - val_acc: 0.9", {"loss": 0.5, "val_acc": 0.9}),
        ("INFO:root:[step 4] reward=-1.5 tokens=1,024", {"reward": -1.5, "tokens": 1024}),
        ("[eval] step=4 loss=0.5", {"eval/loss": 0.5}),
        ("step:4/90 val_loss:3.5 train_time:120ms", {"val_loss": 3.5, "train_time": 120}),
        ("Episode 4\tAverage Score: 12.5", {"Average Score": 12.5}),
        (
            "10:02:03 SUCCESS Step 4 | 12s | Reward 0.4100 | Seq. Length: 9.5",
            {"Reward": 0.41, "Seq. Length": 9.5},
        ),
        ("(Actor pid=3) ✨ Global step 4: {'reward': 0.4, 'kl': tensor(0.5)}", {"reward": 0.4, "kl": 0.5}),
        ("done, global_step 4, eval_metrics: {'pass1': 0.4}", {"eval/pass1": 0.4}),
        ("starting\n" * 9 + 'INFO {"step": 4, "train": {"loss": 0.5}}', {"train/loss": 0.5}),
        (f"{RAY}step:4 - a/lr(1e-4):0.1 - b:2{RAY}saved", {"a/lr(1e-4)": 0.1, "b": 2}),
        (TINKER, {"reward/total": 0.5}),
        (NEMO, {"Avg Reward": 0.5, "timing/generation": 3.5}),
    ],
)
def test_dialects(tmp_path, text, expected):
    assert last_points(history_of(tmp_path, text + "\n")) == {k: (4, v) for k, v in expected.items()}


def test_like_lines_keep_their_own_names_and_numbers(tmp_path):
    lines = [
        "step 7 loss 0.3 top1 0.4",
        "step 8 loss -2e-3 top5 0.6",
        "step 9 loss 1,500 top1 9",
        "step 10 loss 2 top1 3",
    ]
    series = history_of(tmp_path, "\n".join(lines) + "\n").series
    assert {name: found.values.tolist() for name, found in series.items()} == {
        "loss": [0.3, -0.002, 1500, 2],
        "top1": [0.4, 9, 3],
        "top5": [0.6],
    }


def test_stable_baselines_tables(tmp_path):
    assert last_points(history_of(tmp_path, SB3)) == {"train/loss": (200, 2)}


@pytest.mark.parametrize("burst", [1, 4, 7])
@pytest.mark.parametrize("digits", [2, 5])
@pytest.mark.parametrize("launches", [[(1, 300)], [(101, 400)], [(1, 290), (101, 400)]])
def test_steps_are_recovered(tmp_path, burst, digits, launches):
    history = history_of(tmp_path, "\n".join(hugging_face(*span, burst, digits) for span in launches))
    assert history.series["loss"].steps.tolist() == history.series["loss"].values.tolist()
    assert history.resumes == ((110,) if len(launches) == 2 else ())
    assert history.info.total_steps == 400


def test_rows_are_counted_without_a_bar(tmp_path):
    text = "".join(f"{{'loss': nan, 'learning_rate': 0.1, 'epoch': 0.{n}}}\n" for n in (1, 2))
    history = history_of(tmp_path, text)
    assert (history.step_key, len(history.series["loss"].values)) == ("row", 2)


def test_banner_config_and_clock(tmp_path):
    dump = (
        f"{RAY}{{'actor_rollout_ref': {{'lr': 1e-06,\n{RAY}   'tags': ['a',\n{RAY}    'b'], 'on': True}}}}\n"
    )
    text = "warming up\n" * 9000 + dump + "Total training steps: 30\n2025-01-01T00:00:00Z step:1 - loss:2\n"
    history = history_of(tmp_path, text)
    assert history.info.config["actor_rollout_ref.lr"] == 1e-6
    assert history.info.total_steps == 30
    assert history.clock.values.tolist() == [1735689600]


@pytest.mark.parametrize("before", ["", VERL, hugging_face(1, 20) + "\n"])
def test_a_closing_traceback_is_a_failure(tmp_path, before):
    launcher = 'Traceback (most recent call last):\n  File "run.py", line 1\nelastic.ChildFailedError:\n'
    info = history_of(tmp_path, before + CRASH + launcher + "bye\n").info
    assert (info.outcome, info.reason) == ("failed", "torch.OutOfMemoryError: no room")
    assert info.failure_offset == len(before.encode())


def test_training_may_go_on_after_a_traceback(tmp_path):
    log = LogReader(write(tmp_path / "a.log", VERL + CRASH), True)
    assert drained(log).info.outcome == "failed"
    append(log.path, "step:4 - loss:1\n")
    assert drained(log).info.outcome is None
    assert history_of(tmp_path, VERL + "Exception ignored in: <f>\n" + CRASH).info.outcome is None


@pytest.mark.parametrize(
    "text",
    [
        "Step 1: reduce the loss by 10 percent.\nAt step 200 the loss was 0.31, and the reward 2.\n",
        "Step 1/9 : FROM python:3.11\nStep 2/9 : RUN pip install torch==2.1\nStep 3: wait 5 minutes\n",
        "step = 0\nloss = 0.0\nfor step in range(10):\n    print('step 1 loss 0.3')\n",
        "# Usage\nIt prints:\n```\nstep 1 | loss 0.3\n```\n",
        'Collecting x\nTraceback (most recent call last):\n  File "setup.py", line 1\nOSError: no nvcc\n',
        "When I start training I get this:\n" + CRASH,
        "epochs: 3\nloss_weight: 0.5\nstep: 10\n",
        "meta info: {'eos_token_id': 1, 'global_steps': 60}\n",
    ],
)
def test_other_text_is_no_run(tmp_path, text):
    assert drained(LogReader(write(tmp_path / "notes.txt", text), False)) is None


def test_a_large_text_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "SEARCHED_BYTES", 1000)
    reading = source.ConsoleSource(write(tmp_path / "corpus.txt", ("word " * 200 + "\n") * 600))
    assert not reading.poll(True).more
    assert reading.poll(True) is None


def test_a_row_shows_as_soon_as_its_bar_is_drawn(tmp_path):
    text = hugging_face(1, 20)
    log = LogReader(write(tmp_path / "a.log", hugging_face(1, 10)), True)
    assert drained(log, final=False).steps.tolist() == [10]
    append(log.path, text.removeprefix(hugging_face(1, 10)))
    assert drained(log, final=False).steps.tolist() == [10, 20]


def test_a_first_few_bytes_do_not_settle_the_format(tmp_path):
    log = LogReader(write(tmp_path / "a.txt", '{"step": 1, "lo'), True)
    drained(log, final=False)
    append(log.path, 'ss": 2}\n{"step": 2, "loss": 1}\n')
    assert (drained(log).steps.tolist(), log.format.id) == ([1, 2], "jsonl")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("step:4 - actor/kl:0.", "unfinished"),
        ("{'loss': 0.3, 'lea\n", "cut short"),
        (("step:4 - " + "abc:1 - " * 600)[:4096] + "\n", "cut off"),
        ("x" * 6000 + "\n", "longer than"),
    ],
)
def test_damage_is_reported(tmp_path, monkeypatch, damage, cause):
    monkeypatch.setattr(decoder, "MAX_LINE_BYTES", 5000)
    log = LogReader(write(tmp_path / "a.log", VERL + damage), True)
    assert drained(log).series["loss"].values.tolist() == [1.5, 2.5, 3.5]
    assert [cause in problem.cause for problem in log.problems()] == [True]


def decoded(chunks: list[bytes]) -> tuple[object, ...]:
    reading, table = ConsoleDecoder(), Table()
    for batch in [batch for chunk in chunks for batch in reading.feed(chunk)]:
        table.append(batch)
    for batch in copy.deepcopy(reading).peek_end():
        table.append(batch)
    assert OFFSET in table.names
    columns = table.as_batch("").columns
    return table.count, table.info, table.problems, {name: c.values.tolist() for name, c in columns.items()}


@pytest.mark.parametrize(
    "text",
    [VERL + CRASH, SB3.replace("\n", "\r\n"), TINKER, NEMO, hugging_face(1, 50), hugging_face(1, 90, 3)],
)
def test_any_split_gives_the_same_table(text):
    data, rng = text.encode(), random.Random(1)
    for _ in range(10):
        cuts = sorted(rng.sample(range(len(data)), 40))
        assert decoded([data[a:b] for a, b in zip([0, *cuts], [*cuts, len(data)])]) == decoded([data])


@needs_shared
def test_a_real_buffered_log():
    history = drained(LogReader(SHARED / "public/log-trl-grpo-tqdm/logs/grpo.log", True))
    assert history.steps.tolist() == list(range(20, 1861, 20))
    assert history.info.outcome == "finished"


def test_a_real_trainer_that_was_killed_and_resumed():
    history = drained(LogReader(Path(__file__).parents[2] / "fixtures/console/trainer-resumed.txt", True))
    assert history.series["loss"].steps.tolist() == list(range(2, 41, 2))
    assert history.series["eval_loss"].steps.tolist() == [10, 20, 30, 40]
    assert (history.resumes, history.info.outcome, history.info.total_steps) == ((22,), "finished", 40)
