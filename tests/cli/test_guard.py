"""`rltui check --follow` beside jobs that catch errors, crash, and start again."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.writers.wandb_file import EXIT, HISTORY, field, framed, item, whole
from rltui.cli.check import follow as check_follow
from rltui.cli.check.job_progress import NewRuns
from rltui.findings.finding import SEVERITIES
from rltui.model.run import RowArrivals
from tests.findings.example_runs import grpo
from tests.support import aged, append, jsonl_text, read, run_cli, write, write_jsonl

DEADLINE = 60
WAITING, UNCONFIRMED = "waiting for a run to start", "waiting to see whether the job goes on"
CRASH = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\nOSError: no server\n'
# It runs each line of its input, so that a test sets its pace.
JOB = """
import sys, traceback

def train(first, last):
    for step in range(first, last + 1):
        print({"step": step, "loss": round(2 / step, 4), "learning_rate": 1e-05})

def connect():
    raise ConnectionError("no server")

def retry():
    try:
        connect()
    except ConnectionError:
        traceback.print_exc()

print("***** Running training *****")
print("  Total optimization steps = 40")
for line in sys.stdin:
    exec(line)
"""
needs_proc = pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs Linux's /proc")


@pytest.fixture
def start():
    with ExitStack() as stack:

        def started(*command, **streams):
            process = stack.enter_context(subprocess.Popen(command, text=True, bufsize=1, **streams))
            stack.callback(process.kill)
            return process

        yield started


@pytest.fixture
def guard(start, tmp_path):
    def started(*flags):
        command = (sys.executable, "-m", "rltui", "check", tmp_path / "runs", "--follow", *flags)
        process = start(*command, "--idle-timeout", "50", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert says(process, WAITING)
        return process

    return started


@pytest.fixture
def job(start, tmp_path):
    with write(tmp_path / "runs/train.log", "").open("a") as log:
        script = write(tmp_path / "train.py", JOB)
        return start(sys.executable, "-u", script, stdin=subprocess.PIPE, stdout=log, stderr=log)


def says(process, text):
    return any(text in line for line in process.stderr)


def status_now(path, *flags):
    return run_cli("check", path, "--follow", "--idle-timeout", 0, *flags)


@pytest.mark.parametrize("rows", [0, 20], ids=["at start-up", "in mid-run"])
def test_a_caught_traceback_and_a_silence_are_no_end(job, guard, rows):
    watcher = guard("--wait-for-new", "--fail-on", "warning", "--json")
    print(f"train(1, {rows}); retry()", file=job.stdin)
    assert says(watcher, UNCONFIRMED)
    print(f"train({rows + 1}, 40)", file=job.stdin)
    out, err = watcher.communicate(timeout=DEADLINE)
    (run,) = json.loads(out)["runs"]
    assert (watcher.returncode, run["state"], run["last_step"]) == (0, "finished", 40)
    assert "crashed" not in err


@needs_proc
@pytest.mark.parametrize(("rows", "status"), [(0, 1), (20, 0)])
def test_a_traceback_is_a_crash_once_its_writer_has_exited(job, guard, rows, status):
    watcher = guard()
    print(f"train(1, {rows}); retry()", file=job.stdin)
    assert says(watcher, UNCONFIRMED)
    print("connect()", file=job.stdin)
    out, err = watcher.communicate(timeout=DEADLINE)
    assert watcher.returncode == status and "ConnectionError" in out and "nothing new" not in err


def test_a_job_that_logs_its_rows_elsewhere_ends_cleanly_after_a_traceback(tmp_path, job, guard):
    watcher = guard("--wait-for-new")
    print("retry()", file=job.stdin)
    assert says(watcher, UNCONFIRMED)
    write_jsonl(tmp_path / "runs/out/a/metrics.jsonl", [row | {"max_steps": 200} for row in grpo()])
    job.communicate(timeout=DEADLINE)
    assert watcher.wait(DEADLINE) == 0 and not says(watcher, "nothing new")


@needs_proc
def test_a_long_silent_log_is_not_old_while_its_writer_lives(tmp_path, job):
    log = tmp_path / "runs/train.log"
    print("retry()", file=job.stdin)
    deadline = time.monotonic() + DEADLINE
    while not log.read_text().endswith("ConnectionError: no server\n"):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert status_now(aged(log, 1800)).status == 0
    job.kill()
    job.wait()
    assert status_now(log).status == 1


@pytest.mark.parametrize(
    ("ending", "age", "status"),
    [
        ("", 60, 0),
        ("Segmentation fault (core dumped)\n", 60, 0),
        (
            "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO PREEMPTION ***\n",
            60,
            0,
        ),
        (
            "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***\n",
            60,
            1,
        ),
        (
            CRASH.replace("OSError", "torch.distributed.elastic.multiprocessing.errors.ChildFailedError"),
            60,
            1,
        ),
        ("[2026-01-01 00:00:00,1] [ERROR] [launch.py:325:sigkill] ['a'] exits with return code = 1\n", 60, 1),
        ("", 86400, 1),
    ],
    ids=["alone", "child", "requeued", "slurm", "torchrun", "deepspeed", "old"],
)
def test_what_confirms_a_crash_on_another_machine(tmp_path, ending, age, status):
    log = aged(write(tmp_path / "train.log", CRASH + ending), age)
    outcome = status_now(log)
    assert (outcome.status, UNCONFIRMED in outcome.err) == (status, not status)
    assert run_cli("check", log).status == 1


def test_without_a_timeout_a_silence_after_a_traceback_ends_with_0(tmp_path, monkeypatch):
    monkeypatch.setattr(check_follow, "FAILURE_WAIT_SECONDS", 61)
    outcome = run_cli("check", aged(write(tmp_path / "train.log", CRASH), 60), "--follow")
    assert outcome.status == 0 and "crashed" in outcome.out


def test_a_trackers_end_record_confirms_a_traceback(tmp_path):
    console = write(tmp_path / "job/train.log", "".join(f"{row}\n" for row in grpo()) + CRASH)
    assert UNCONFIRMED in status_now(aged(console, 10).parent).err
    rows = [field(HISTORY, b"".join(item(*cell) for cell in row.items())) for row in grpo()]
    write(tmp_path / "job/run-a.wandb", b"".join(framed([*rows, field(EXIT, whole(1, 1))])))
    assert status_now(console.parent).err == ""


def test_a_stall_stops_nothing_while_the_job_prints(tmp_path):
    (run,) = read(write_jsonl(tmp_path / "metrics.jsonl", grpo())).runs
    quiet_since, level = time.time() - 1200, SEVERITIES.index("warning")
    printing = replace(run, arrivals=RowArrivals(quiet_since, 10))
    assert not check_follow.must_stop(printing, level)
    assert check_follow.must_stop(replace(printing, modified=quiet_since), level)


def test_an_old_failure_does_not_count_while_a_job_may_go_on(tmp_path):
    aged(write_jsonl(tmp_path / "old/metrics.jsonl", grpo(collapse_at=120)), 86400)
    aged(write(tmp_path / "new/train.log", CRASH), 60)
    assert status_now(tmp_path).status == 0


@pytest.mark.parametrize("age", [0, 86400])
@pytest.mark.parametrize(("collapse_at", "status"), [(None, 0), (120, 1)])
def test_wait_for_new_judges_only_the_new_run(tmp_path, guard, age, collapse_at, status):
    aged(write_jsonl(tmp_path / "runs/old/metrics.jsonl", grpo(collapse_at=120)), age)
    watcher = guard("--wait-for-new", "--json")
    rows = [row | {"max_steps": 200} for row in grpo(collapse_at=collapse_at)]
    write_jsonl(tmp_path / "runs/new/metrics.jsonl", rows)
    runs = json.loads(watcher.communicate(timeout=DEADLINE)[0])["runs"]
    assert (watcher.returncode, [run["name"] for run in runs]) == (status, ["new"])


def test_wait_for_new_judges_an_old_run_that_grows(tmp_path, guard):
    rows = grpo(collapse_at=120)
    log = aged(write_jsonl(tmp_path / "runs/metrics.jsonl", rows[:100]), 86400)
    watcher = guard("--wait-for-new")
    append(log, jsonl_text(rows[100:]))
    assert watcher.wait(DEADLINE) == 1


@pytest.mark.parametrize("first", [0, 100], ids=["from the start", "from a checkpoint"])
@pytest.mark.parametrize(("name", "as_text"), [("train.log", str), ("metrics.jsonl", json.dumps)])
def test_a_relaunch_is_never_judged_by_the_rows_that_it_replaces(tmp_path, first, name, as_text):
    old_rows = "".join(f"{as_text(row)}\n" for row in grpo(collapse_at=120))
    log = aged(write(tmp_path / name, old_rows), 86400)
    new_runs = NewRuns(read(tmp_path).runs)
    for row in ({"step": first, "eval_reward": 0.3}, *grpo()[first : first + 4]):
        append(log, f"{as_text(row)}\n")
        judged = [run for run in read(tmp_path).runs if new_runs.is_new(run)]
        assert all(run.last_step <= row["step"] for run in judged)
    assert judged


def test_wait_for_new_passes_over_an_old_run_that_is_moved(tmp_path, guard):
    log = aged(write_jsonl(tmp_path / "runs/job/metrics.jsonl", grpo(collapse_at=120)), 86400)
    watcher = guard("--wait-for-new")
    log.parent.rename(tmp_path / "runs/before")
    write_jsonl(log, [row | {"max_steps": 200} for row in grpo()])
    assert watcher.wait(DEADLINE) == 0


def test_wait_for_new_needs_follow(tmp_path):
    outcome = run_cli("check", tmp_path, "--wait-for-new")
    assert outcome.status == 2 and "--wait-for-new needs --follow" in outcome.err


@pytest.mark.parametrize(
    ("flags", "collapse_at", "cancelled"), [("", 120, True), ("", None, False), ("--typo", 120, False)]
)
def test_the_manuals_recipe_cancels_only_for_a_finding(tmp_path, start, flags, collapse_at, cancelled):
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    recipe = re.search(r"## Guarding a job\s+```sh\n(.*?)```", manual, re.DOTALL)[1]
    commands = f'rltui() {{ "$PYTHON" -m rltui "$@" {flags}; }}; scancel() {{ echo "cancelled $1"; }}\n'
    aged(write_jsonl(tmp_path / "runs/tonight/old/metrics.jsonl", grpo(collapse_at=120)), 86400)
    environment = os.environ | {"PYTHON": sys.executable, "SLURM_JOB_ID": "7"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    shell = start("sh", "-c", commands + recipe.replace("3600", "50"), cwd=tmp_path, env=environment, **pipes)
    assert says(shell, "No such option" if flags else WAITING)
    rows = [row | {"max_steps": 200} for row in grpo(collapse_at=collapse_at)]
    write_jsonl(tmp_path / "runs/tonight/new/metrics.jsonl", rows)
    out, _ = shell.communicate(timeout=DEADLINE)
    assert (shell.returncode, "cancelled 7" in out) == (0, cancelled)
