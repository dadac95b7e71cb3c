"""The thread that checks runs as they change."""

import gc
import threading
import time
import weakref

from rltui.findings import background
from rltui.findings.checker import check_run
from rltui.loading.loader import read_once
from rltui.model.run import LoadOptions
from tests.findings.example_runs import grpo
from tests.support import aged, write_jsonl
from tests.tui.terminal.support import until

DEADLINE = 30


def test_no_old_run_is_kept_during_the_pause_after_a_check(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "SHOWN_PAUSE", 10**9)
    monkeypatch.setattr(background, "QUIET_PAUSE", 10**11)
    monkeypatch.setattr(background, "OTHER_PAUSE", 10**10)
    checker, published, old = background.BackgroundChecker(), threading.Event(), []
    checker.on_change = published.set

    def request(count):
        write_jsonl(tmp_path / "job.jsonl", grpo(collapse_at=120)[:count])
        (run,) = runs = read_once([tmp_path], LoadOptions()).runs
        checker.request(runs, runs, loading=False)
        return weakref.ref(run), weakref.ref(run.history)

    checker.start()
    try:
        # The first check starts no pause, and the second one that outlasts the test.
        for count in (100, 190):
            old += request(count)
            assert published.wait(DEADLINE)
            published.clear()
        request(200)
        deadline = time.monotonic() + DEADLINE
        while any(ref() is not None for ref in old):
            assert time.monotonic() < deadline
            gc.collect()
    finally:
        checker.stop()


def test_a_run_that_has_doubled_is_checked_during_a_pause(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "OTHER_PAUSE", 10**10)
    checker = background.BackgroundChecker()
    checker.start()
    try:
        # The second check starts a pause that outlasts the test.
        for count in (3, 4, 200):
            (run,) = runs = read_once([write_jsonl(tmp_path / "job.jsonl", grpo(count))], LoadOptions()).runs
            checker.request(runs, (), loading=False)
            until(lambda run=run: run.id in checker._checked and checker._checked[run.id].is_current(run))
        until(lambda: run.id in checker.reports and checker.reports[run.id].diagnosis.verdict == "learning")
    finally:
        checker.stop()


def test_a_run_that_has_gone_quiet_is_checked_during_the_pause_for_busy_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(background, "OTHER_PAUSE", 10**10)
    checker = background.BackgroundChecker()
    checker.start()
    try:
        for count, age in ((110, 0), (111, 0), (200, 60)):
            log = aged(write_jsonl(tmp_path / "job.jsonl", grpo(collapse_at=120)[:count]), age)
            (run,) = runs = read_once([log], LoadOptions()).runs
            checker.request(runs, (), loading=False)
            until(lambda run=run: run.id in checker._checked and checker._checked[run.id].is_current(run))
        until(lambda: run.id in checker.reports and checker.reports[run.id].diagnosis.verdict == "failing")
    finally:
        checker.stop()


def test_an_alarm_in_a_half_read_log_leaves_no_note(tmp_path):
    checker = background.BackgroundChecker()
    checker.start()
    try:
        for rows, loading in ((grpo(collapse_at=120)[:190], True), (grpo(200), False)):
            (run,) = runs = read_once([write_jsonl(tmp_path / "job.jsonl", rows)], LoadOptions()).runs
            checker.request(runs, runs, loading)
            until(lambda run=run: checker.reports.get(run.id) == check_run(run))
            assert bool(check_run(run).alarms) == loading
    finally:
        checker.stop()
