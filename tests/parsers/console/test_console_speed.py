"""The console's fast paths give what reading line by line gives, and a live log is read only once."""

import os
import random
import time

import pytest

from rltui.assembly.table import Table, append_batches
from rltui.loading.log_reader import LogReader
from rltui.parsers.console.decoder import ConsoleDecoder
from rltui.parsers.console.line_parser import LineParser
from tests.support import append, write

CRASH = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\nValueError: no\n'
ASIDES = ("\n", "Saving\n", "  val loss: 0.25\n", "=== Epoch 2 ===\n", "Prompt: hi\n", "<think>\n", CRASH)
LOOPS = (
    "step {step} | loss {a:.4f} | reward {b:.2f}\n",
    "step {step}/900 loss={a} top5={b:.1e}\r\n",
    "Epoch {epoch} step {step} loss: {a:.3f}, lr: {b:.2e}  \n",
    "iter {epoch} step {step}/50 loss {a:.4f}\n",
    "2025-01-{day:02} 12:{minute:02}:07,250 - INFO - step {step} | loss {a:.4f}\n",
    "[12:{minute:02}:07] step {step} | 损失 {a:.4f} | loss {b:.4f}\n",
    "step {step} | loss {a:.4f}{b:+.1f} | kl -{a:.2f}\n",
    "epoch {step} | loss {a:.4f}\n",
    "node{epoch}: step {step} | loss {a:.4f}\n",
    "step {step:4} | loss {b:7.3f} | v1.2.{day}\n",
    "step {step}/900 | loss {a:.4f}\nstep {step} | kl {b:+.3E} | entropy {a:.{digits}f}\n",
    "step {step}/{epoch}000 | loss {a:.4f}\neval step {step} | accuracy {b:.3f}\n",
)
TITLES = ("", "Training: ", "Step 1 ", "Evaluating: ", "loss 0.31: ", "\x1b[36m(Runner pid=7)\x1b[0m ")


def loop_text(rng):
    form, step, epoch, text = rng.choice(LOOPS), 0, 1, ""
    interrupted = rng.choice((0.015, 0.08))
    for line in range(500):
        step += rng.choice((1,) * 20 + (0, 5))
        if rng.random() < 0.01:
            step, epoch = rng.choice((0, 1, step // 2)), epoch + rng.choice((0, 1, 1))
        a, b = float("nan") if rng.random() < 0.003 else rng.random(), rng.gauss(1, 8)
        clock = {"day": 1 + line // 16, "minute": line % 60}
        text += form.format(step=step, epoch=epoch, a=a, b=b, digits=3 if line % 50 else 40, **clock)
        text += rng.choice(ASIDES) if rng.random() < interrupted else ""
    return text


def bar_text(rng):
    text, done = "", 0
    title, total, postfix, ending = rng.choice(TITLES), 900, "", ""
    for _ in range(400):
        done += rng.choice((0, 1, 1, 3))
        if rng.random() < 0.02:
            done, total = rng.choice((0, done // 2, done)), rng.choice((900, 900, 1200))
        if rng.random() < 0.02:
            title, ending = rng.choice(TITLES), rng.choice(("", "", "\x1b[A", "\n"))
        if rng.random() < 0.02:
            postfix = rng.choice(("", "", f", loss={rng.random():.3f}", ", est. speed: 3.5 toks/s"))
        speed = rng.choice((" 1.80s/it", "12.00it/s") * 20 + ("3.1MB/s",))
        text += f"\r{title}{100 * done // total:3}%|█  | {done}/{total} "
        text += f"[00:09<00:{done % 60:02}, {speed}{postfix}]{ending}"
        if rng.random() < 0.08:
            row = f"{{'loss': {rng.random()}, 'learning_rate': 1e-06, 'epoch': 0.5}}\n"
            text += rng.choice(("\r   \r", "", "\n")) + rng.choice((row,) * 14 + ASIDES)
    return text


def decoded(data, size):
    decoder, tables = ConsoleDecoder(is_old=lambda: True), {}
    for start in range(0, len(data), size):
        append_batches(tables, decoder.feed(data[start : start + size]), 1.5)
    append_batches(tables, decoder.peek_end(), 1.5)
    table = tables.get("", Table())
    columns = [(n, table.row_numbers(n).tolist(), table.column(n)[1].tobytes()) for n in table.names]
    return list(tables), columns, table.info, table.problems


@pytest.mark.parametrize("text_of", [loop_text, bar_text])
def test_lines_that_are_passed_together_give_the_same_rows(text_of, monkeypatch):
    read, counts = LineParser.read, {True: 0, False: 0}
    for seed in range(25):
        rng = random.Random(seed)
        data, size = text_of(rng).encode()[: -rng.choice((1, 2, 30))], rng.choice((6000, 1 << 20))
        results = []
        for is_fast in counts:

            def counted(parser, line, offset, is_fast=is_fast):
                counts[is_fast] += 1
                repeated = read(parser, line, offset)
                return repeated if is_fast else None

            monkeypatch.setattr(LineParser, "read", counted)
            results.append(decoded(data, size))
        assert results[0] == results[1], seed
    assert counts[True] < 0.8 * counts[False]


@pytest.mark.parametrize("between", ["Saving\n", "eval step {step} | accuracy 0.{step}1\n"])
def test_a_loop_that_is_often_interrupted_is_still_read_as_columns(between, monkeypatch):
    lines = (f"step {{step}} | loss 0.{step}3\n{between * (step % 10 == 0)}" for step in range(1, 1001))
    data = "".join(line.format(step=step) for step, line in enumerate(lines, 1)).encode()
    read, parsed = LineParser.read, []
    monkeypatch.setattr(LineParser, "read", lambda *arguments: parsed.append(1) or read(*arguments))
    columns = {name: rows for name, rows, _ in decoded(data, 1 << 20)[1]}
    assert len(columns["loss"]) == 1000
    assert len(parsed) < 150


@pytest.mark.parametrize("title", ["", "Training: "])
def test_a_slow_live_bar_is_not_read_again(tmp_path, title):
    def bar(done):
        return f"\r{title}{done:3}%|█ | {done}/100 [00:09<00:27, 30.00s/it]"

    path = write(tmp_path / "train.log", "step 1 | loss 0.52\nstep 2 | loss 0.41\n")
    log, times_read = LogReader(path, named=True), set()
    for done in (0, 1, 2, 0, 1):
        append(path, bar(done))
        os.utime(path, (time.time() - 30,) * 2)
        while log.poll(final=False):
            pass
        (part,) = log.parts(None)
        times_read.add(part.times_read)
        assert part.history.info.bar_left == (done, 100, 27)
        assert part.history.info.total_steps == (100 if title else None)
    assert len(times_read) == 1
