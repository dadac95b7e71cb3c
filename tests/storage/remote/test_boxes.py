"""The commands, the guard and the app on other boxes, through a real sshd."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import rltui
from rltui.cli.check.job_progress import is_silent
from rltui.findings.rules.crash_and_stall import stalled
from rltui.loading.loader import Loader
from rltui.loading.remote_paths import local_paths
from rltui.model.link import Link, LinkState
from rltui.model.run import LoadOptions
from rltui.storage.remote import ssh, ssh_host
from rltui.storage.remote.open_mirrors import mirror_at
from rltui.tui.actions.clipboard import copy
from tests.storage.remote.same_results import assert_same_results, write_every_format
from tests.support import aged, cli_json, read_run, run_cli, write
from tests.tui.driver import opened, training_rows, write_log
from tests.tui.terminal.support import until


@pytest.fixture
def home(sshd, monkeypatch):
    monkeypatch.setattr(ssh, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(ssh_host, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(ssh_host, "LAST_RETRY_SECONDS", 0.1)
    return sshd.folder / "home"


def write_run(folder, last=20, slope=0.009):
    return write_log(folder / "metrics.jsonl", training_rows(last, slope=slope))


def drop(sshd):
    sshd.relay.is_refusing = True
    sshd.relay.cut()


def copied_logs():
    return list(Path(os.environ["XDG_CACHE_HOME"]).rglob("metrics.jsonl"))


def test_every_command_and_format(home):
    folder = write_every_format(home / "grpo")
    with local_paths(["gpu1:grpo/csv"]):  # so that the commands share one connection
        assert_same_results(folder, f"gpu1:{folder}", "gpu1")


def test_names_and_hosts_across_boxes(home, tmp_path):
    for folder in ("one/ppo", "one/dpo", "two/ppo"):
        write_run(home / folder)
    write_run(tmp_path / "ppo")
    paths = ["gpu1:one", "gpu1:one/dpo", "gpu2:~/two", tmp_path / "ppo"]
    assert [(r["name"], r["path"], r["host"], r["connected"]) for r in cli_json("ls", *paths)["runs"]] == [
        ("dpo", "gpu1:one/dpo/metrics.jsonl", "gpu1", True),
        ("gpu1:ppo", "gpu1:one/ppo/metrics.jsonl", "gpu1", True),
        ("gpu2:ppo", "gpu2:two/ppo/metrics.jsonl", "gpu2", True),
        ("ppo", str(tmp_path / "ppo/metrics.jsonl"), None, None),
    ]
    assert [line.split()[1] for line in run_cli("ls", *paths).out.splitlines()[:5]] == [
        *("box", "gpu1", "gpu1", "gpu2", "local")
    ]


def test_a_path_that_is_gone_does_not_show_its_last_copy(home):
    log = write_run(home / "ppo")
    assert len(rltui.load("gpu1:ppo")) == 20
    log.parent.rename(home / "other")
    assert run_cli("ls", "gpu1:ppo") == (2, "", "rltui: gpu1:ppo: no such file or folder\n")
    with pytest.raises(FileNotFoundError, match=r"^gpu1:ppo: no such"):
        rltui.load("gpu1:ppo")


def test_two_instances_and_the_size_limit(home, monkeypatch):
    write_run(home / "ppo")
    monkeypatch.setenv("RLTUI_CACHE_MB", "0")
    with local_paths(["gpu1:ppo"]) as (first,):
        with local_paths(["gpu1:ppo"]) as (second,):
            assert all(mirror_at(root).wait_for_copy(30) for root in (first, second))
            assert len(copied_logs()) == 2
        assert copied_logs() == [first / "metrics.jsonl"]
    assert copied_logs() == []


def test_a_run_behind_a_dropped_link_is_neither_idle_nor_stalled(home, sshd, monkeypatch):
    log = write_run(home / "ppo")
    with local_paths(["gpu1:ppo"]) as roots:
        loader = Loader(roots, LoadOptions())

        def poll_until(condition):
            until(lambda: loader.start_poll() or any(map(condition, loader.read_all().runs)))
            return loader.catalog().runs[0]

        poll_until(lambda run: run.connected)
        write_log(log, training_rows(21, 21), append=True)
        run, tomorrow = poll_until(lambda run: run.last_step == 21), time.time() + 86400
        assert stalled(run, tomorrow)
        drop(sshd)
        run = poll_until(lambda run: not run.connected)
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: tomorrow)
            assert (run.state(tomorrow), stalled(run, tomorrow), is_silent(run, 600)) == ("live", None, False)
        write_log(log, training_rows(30, 22), append=True)
        sshd.relay.is_refusing = False
        assert poll_until(lambda run: run.connected).last_step == 30


def test_live_is_judged_by_the_clock_of_the_box(tmp_path):
    run = read_run(aged(write_run(tmp_path), 3600))
    assert run.state(time.time()) == "idle"
    assert run.with_link(Link(LinkState.UP, clock_offset=-3600), None).state(time.time()) == "live"


def test_the_guard_waits_out_a_dropped_link(home, sshd):
    log = write_run(home / "ppo")
    command = [sys.executable, "-m", "rltui", "check", "gpu1:ppo", "--follow", "--wait-for-new"]
    with subprocess.Popen(
        [*command, "--idle-timeout=60"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as guard:
        try:
            assert b"waiting for a run" in guard.stderr.readline()
            drop(sshd)
            assert guard.stderr.readline().startswith(b"rltui: gpu1:ppo: the link dropped")
            write_log(log, [{**row, "loss": float("nan")} for row in training_rows(30, 21)], append=True)
            sshd.relay.is_refusing = False
            output, errors = guard.communicate(timeout=60)
        finally:
            guard.kill()
    assert guard.returncode == 1 and b"nonfinite" in output and b"gpu1:ppo: connected again" in errors


def test_a_request_to_an_ssh_that_has_stopped_reading_does_not_kill_the_command(tmp_path, monkeypatch):
    script = r"exec <&-; printf '\000rltui-ready\000'; sleep 1"
    write(tmp_path / "bin/ssh", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    command = [sys.executable, "-m", "rltui", "ls", "gpu1:ppo"]
    listed = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert listed.returncode == 2 and "the link dropped" in listed.stderr


async def test_the_app_across_boxes(home, sshd, tmp_path):
    log = write_run(home / "one/ppo")
    write_run(home / "dpo", slope=0.01)
    write_run(tmp_path / "sft", slope=0.02)
    with local_paths(["gpu1:one", "gpu2:dpo", tmp_path / "sft"]) as roots:
        async with opened(*roots, overlay_all=True) as ui:
            await ui.wait_for(lambda: len(ui.view.runs.overlay) == 3 and "3 live" in ui.pane("header"))
            assert "gpu1:one gpu2:dpo sft" in ui.pane("header") and "gpu1" in ui.line("runs", "ppo")
            await ui.press("1 g")
            assert copy(ui.data).text == "gpu1:one"
            drop(sshd)
            await ui.wait_for("2 boxes offline")
            assert "offline" in ui.line("runs", "ppo") and "1 live" in ui.pane("header")
            for key in ("backspace", "R", *"]" * 8):
                await ui.press(key)
                assert "mirrors" not in ui.text and "%3A" not in ui.text
            await ui.press("R")
            write_log(log, training_rows(33, 21), append=True)
            sshd.relay.is_refusing = False
            await ui.wait_for("3 live")
            assert " 33 " in ui.line("runs", "ppo") and not ui.data.problems and not ui.view.notice


async def test_the_view_is_remembered_whichever_copy_is_used(home):
    for name in ("ppo", "dpo"):
        write_run(home / "runs" / name)
    with local_paths(["gpu1:runs"]) as first, local_paths(["gpu1:runs"]) as second:
        async with opened(*first, remember=True) as ui:
            await ui.wait_for("2 live")
            await ui.press("b")
            baseline = ui.data.baseline.name
        async with opened(*second, remember=True) as ui:
            await ui.wait_for(lambda: ui.data.baseline)
            assert ui.data.baseline.name == baseline


async def test_a_silent_box_holds_up_nothing(home, sshd, tmp_path, monkeypatch):
    monkeypatch.setattr(ssh_host, "LOGIN_WAIT_SECONDS", 0)
    write_run(tmp_path / "sft")
    sshd.relay.is_silent = True
    with local_paths(["gpu1:runs", tmp_path / "sft"]) as roots:
        async with opened(*roots) as ui:
            await ui.press("h")
            assert "gpu1 connecting" in ui.pane("header") and "step 19" in ui.pane("header")
            assert ui.run_names == ["sft"] and not ui.data.problems
