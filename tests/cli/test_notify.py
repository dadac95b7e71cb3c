"""`rltui check --follow` with `--notify`, `--fail-on never` and `--where`."""

import json
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from rltui.cli.check import events as check_events
from rltui.cli.check import follow as check_follow
from rltui.notify import command
from tests.findings.example_runs import grpo
from tests.support import aged, append, jsonl_text, run_cli, strict_json, write, write_jsonl
from tests.tui.terminal.support import until

RECORD = "cat >> events.jsonl"
TIME_LIMIT = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***\n"
CRASH = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\nOSError: no server\n'
needs_tools = pytest.mark.skipif(not all(map(shutil.which, ["jq", "curl"])), reason="needs jq and curl")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(check_events, "NEXT_RUN_SECONDS", (0, 0))


@pytest.fixture
def between_polls(monkeypatch):
    """Takes what to do in place of each of the guard's pauses, so that a test sets its pace."""

    def use(*steps):
        waiting = list(steps)

        class Clock:
            time, monotonic = time.time, time.monotonic

            def sleep(seconds):
                assert waiting, "the guard did not end"
                waiting.pop(0)()

        monkeypatch.setattr(check_follow, "time", Clock)

    return use


def rows(**options):
    return [row | {"max_steps": 200} for row in grpo(**options)]


def log(name, new_rows):
    return write_jsonl(Path("runs", name, "metrics.jsonl"), new_rows)


def watch(*flags, notify=RECORD):
    return run_cli("check", "runs", "--follow", "--notify", notify, *flags)


def events():
    lines = Path("events.jsonl").read_text().splitlines() if Path("events.jsonl").exists() else []
    return [strict_json(line) for line in lines]


def told():
    return [(one["run"]["name"], one["event"], one["finding"] and one["finding"]["kind"]) for one in events()]


def is_running(pid_file):
    status = Path(f"/proc/{Path(pid_file).read_text().strip()}/stat")
    return status.exists() and ") Z " not in status.read_text()


def test_events_have_the_json_of_check_and_arrive_before_it_exits():
    log("$(touch oops)", grpo(collapse_at=120))
    outcome = watch("--json", notify=f"sleep 0.1; {RECORD}; echo noise")
    (run,) = json.loads(outcome.out)["runs"]
    alarms = [finding for finding in run["findings"] if finding["severity"] != "info"]
    assert outcome.status == 1 and alarms and [one["finding"] for one in events()] == alarms
    assert all(list(one) == ["event", "run", "finding"] for one in events())
    assert events()[0]["run"].items() <= run.items() and not Path("oops").exists()


def test_never_watches_runs_that_start_one_after_another(between_polls, monkeypatch):
    sick = rows(collapse_at=120)
    aged(log("old", sick), 86400)
    first = log("a", sick[:100])
    monkeypatch.setattr(check_events, "NEXT_RUN_SECONDS", (60, 60))
    between_polls(
        lambda: append(first, jsonl_text(sick[100:150])),
        lambda: append(first, jsonl_text(sick[150:])),
        lambda: None,
        lambda: log("b", rows()[:50]),
        lambda: monkeypatch.setattr(check_events, "NEXT_RUN_SECONDS", (0, 0)),
        lambda: log("b", rows()),
        *[lambda: time.sleep(0.1)] * 100,
    )
    assert watch("--fail-on", "never").status == 0
    assert ("a", "finding", "reward-collapse") in told() and len(set(told())) == len(told())
    assert told()[-2:] == [("a", "finished", None), ("b", "finished", None)]
    assert all(name != "old" for name, _, _ in told())


def test_a_run_that_dies_before_its_first_row_is_told_of():
    log("a", rows()[:50])
    aged(write(Path("runs/b/train.log"), CRASH + TIME_LIMIT), 10)
    watch("--fail-on", "never", "--idle-timeout", 0)
    assert told() == [("b", "failed", "crashed")]


def test_a_caught_traceback_is_no_failure(between_polls):
    lines = [f"{row}\n" for row in rows()]
    console = write(Path("runs/train.log"), "".join(lines[:100]) + CRASH)
    between_polls(lambda: append(console, "".join(lines[100:])), *[lambda: time.sleep(0.1)] * 100)
    watch()
    assert [event for _, event, _ in told()] == ["finished"]


def test_never_gives_status_0_without_follow():
    log("a", rows(collapse_at=120))
    assert run_cli("check", "runs", "--fail-on", "never").status == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--notify", "cat"], "--notify needs --follow"),
        (["--follow", "--notify", " "], "the command is empty"),
        (["--follow", "--where", "lr<"], "a value must follow <"),
        (["--follow", "--where", "rewrd>1"], "no setting or metric is called rewrd"),
    ],
)
def test_wrong_usage(flags, message):
    log("a", grpo())
    outcome = run_cli("check", "runs", *flags)
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize(("where", "status"), [("well", 0), ("sick", 1), ("verdict=failing", 1)])
def test_where_chooses_the_runs_that_decide(where, status):
    log("well", rows())
    log("sick", grpo(collapse_at=120))
    assert watch("--where", where).status == status
    assert {name for name, _, _ in told()} == {"sick" if status else "well"}


def test_where_waits_for_its_metric_and_keeps_a_run_that_stops_matching(between_polls):
    sick, path = grpo(collapse_at=120), Path("runs/a/metrics.jsonl")
    Path("runs").mkdir()
    between_polls(
        lambda: log("a", sick[:100]),
        lambda: append(path, jsonl_text(sick[100:])),
        *[lambda: time.sleep(0.1)] * 100,
    )
    assert watch("--where", "reward>0.3").status == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("printf 'no \\033[31mroute' >&2; exit 3", "exited with status 3"),
        ("no-such-program", "exited with status 127"),
        ("sleep 60 & echo $! > pid; wait", "did not end in 0.3 s"),
        ("echo $$ > pid; exec yes", "printed over 1 MB"),
    ],
)
def test_a_bad_command_is_reported_and_gets_every_event(monkeypatch, text, message):
    monkeypatch.setattr(command, "TIMEOUT_SECONDS", 0.3 if "sleep" in text else 60)
    log("a", rows(collapse_at=120))
    outcome = watch("--fail-on", "never", notify=f"{RECORD}; {text}")
    assert outcome.status == 0 and outcome.err.count(message) == len(events()) > 1
    assert "\x1b" not in outcome.err
    until(lambda: "pid" not in text or not is_running("pid"))


def test_background_work_gets_a_moment_and_is_then_ended(monkeypatch):
    monkeypatch.setattr(command, "BACKGROUND_SECONDS", 1)
    log("a", rows())
    outcome = watch(notify="(sleep 0.1; touch sent) > /dev/null 2>&1 & sleep 60 & echo $! > pid")
    assert Path("sent").exists() and "--notify" not in outcome.err
    until(lambda: not is_running("pid"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_command_behind(number):
    log("a", rows())
    text = "exec <&-; sleep 60 & echo $! > new; mv new pid; wait"
    with subprocess.Popen(
        [sys.executable, "-m", "rltui", "check", "runs", "--follow", "--notify", text]
    ) as guard:
        until(Path("pid").exists)
        guard.send_signal(number)
    assert guard.returncode in (-number, 128 + number)
    until(lambda: not is_running("pid"))


def recipe(containing):
    """The command of one of the manual's lines, as a shell would pass it."""
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    return re.search(rf"--notify '([^'\n]*\| {containing} [^'\n]*)'\n", manual)[1]


@needs_tools
def test_the_manuals_webhook_recipe(monkeypatch):
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(200)
            self.end_headers()

    log('a "b"', rows(collapse_at=120))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/hook")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        outcome = watch("--fail-on", "never", "--json", notify=recipe("curl"))
        server.shutdown()
    message = json.loads(outcome.out)["runs"][0]["findings"][0]["message"]
    assert (posts[0], posts[-1]) == (f'a "b": finding: {message}', 'a "b": finished')


@needs_tools
def test_the_manuals_mail_recipe(tmp_path, monkeypatch):
    write(tmp_path / "bin/mail", '#!/bin/sh\necho "$3" > to; cat > body\n').chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("EMAIL", "me@example.org")
    log("a", rows())
    watch(notify=recipe("mail"))
    assert Path("to").read_text() == "me@example.org\n"
    assert json.loads(Path("body").read_text())["event"] == "finished"


def test_a_command_that_reads_none_of_a_large_event_does_not_end_the_guard():
    for step in range(1, 1200):
        Path(f"runs/a/checkpoint-{step}").mkdir(parents=True)
    log("a", rows())
    flags = ["--follow", "--notify", "exec <&-; sleep 0.2; exit 4"]
    guard = subprocess.run([sys.executable, "-m", "rltui", "check", "runs", *flags], capture_output=True)
    assert guard.returncode == 0 and b"exited with status 4" in guard.stderr


def test_a_dropped_link_is_no_event_and_loses_none(tmp_path, sshd):
    sick = rows(collapse_at=120)
    path = log("a", sick[:100])
    flags = ["--follow", "--idle-timeout", "50", "--notify", RECORD]
    write_jsonl(Path("runs/b/metrics.jsonl"), rows(seed=1))
    guard = [sys.executable, "-m", "rltui", "check", f"box:{tmp_path}/runs", *flags]
    with subprocess.Popen(guard, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        until(told)
        sshd.relay.cut()
        append(path, jsonl_text(sick[100:190]))
        process.communicate(timeout=60)
    assert process.returncode == 1 and events()[0]["run"]["host"] == "box"
    assert [(event, kind) for _, event, kind in told()] == [
        ("finished", None),
        ("finding", "grad-blowup"),
        ("finding", "reward-collapse"),
    ]
