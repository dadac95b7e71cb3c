"""Large loads, which go through worker processes."""

import json
import math
import os
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest

from rltui.loading import read_queue
from rltui.loading.cached_rows import CachedSource
from rltui.loading.file_accounts import all_accounts
from rltui.loading.follower import Follower
from rltui.loading.loader import Loader, read_once
from rltui.loading.log_reader import LogReader
from rltui.loading.worker_pool import WorkerPool
from rltui.model.run import LoadOptions
from rltui.storage.cache import cache_folder
from tests.support import aged, append, curve, jsonl_text, write, write_jsonl
from tests.tui.terminal.support import has_ended, until


def workers():
    """On a busy machine, one that was killed can take a while to end."""
    return [child for child in psutil.Process().children() if not has_ended(child)]


@pytest.fixture(scope="module")
def log_text():
    rows = (
        {"step": s, "loss": 1 / s, **({"eval": math.nan} if s % 700 == 0 else {})} for s in range(1, 40_000)
    )
    return jsonl_text(rows) + "oops\n"


@pytest.fixture
def logs(tmp_path, monkeypatch, log_text):
    for name in "abc":
        write(tmp_path / f"{name}.jsonl", log_text)
    write(tmp_path / "prose.log", "nothing to see\n" * 20_000)
    monkeypatch.setattr(read_queue, "LARGE_LOAD_BYTES", 1)
    return tmp_path


def test_workers_read_what_the_parent_would_and_following_goes_on(logs, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(read_queue, "LARGE_LOAD_BYTES", math.inf)
        expected = read_once([logs], LoadOptions())
    loader = Loader([logs], LoadOptions())
    used_workers = False
    while loader.advance():
        used_workers = used_workers or bool(workers())
    catalog = loader.catalog()
    assert used_workers
    until(lambda: not workers())
    assert catalog.problems == expected.problems and len(catalog.problems) == 3
    for run in expected.runs:
        for name, series in run.series.items():
            np.testing.assert_array_equal(catalog.by_id[run.id].series[name].steps, series.steps)
            np.testing.assert_array_equal(catalog.by_id[run.id].series[name].values, series.values)
    with (logs / "a.jsonl").open("a") as file:
        file.write('{"step": 40000, "loss": 0}\n')
    loader.start_poll()
    assert max(run.last_step for run in loader.read_all().runs) == 40_000


def test_the_first_run_is_shown_without_waiting_for_the_workers(logs, monkeypatch):
    monkeypatch.setattr("rltui.loading.follower.FIRST_PUBLISH_SECONDS", 600)
    (logs / "prose.log").unlink()
    follower, catalogs = Follower([logs], LoadOptions()), []
    follower.on_change = lambda: catalogs.append(follower.catalog)
    follower.start()
    try:
        until(lambda: catalogs)
    finally:
        follower.stop()
    assert len(catalogs[0].runs) == 1 and catalogs[0].progress < 1


def test_the_app_keeps_a_core_until_its_first_chart(logs, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr("rltui.loading.worker_pool.FIRST_CHART_SECONDS", 0)
    before = set(psutil.Process().children())
    with closing(WorkerPool([LogReader(logs / f"{name}.jsonl", True) for name in "abc"], False)) as pool:
        assert len(set(psutil.Process().children()) - before) == 1
        pool.receive(0)
        assert len(set(psutil.Process().children()) - before) == 2


def test_quitting_while_a_worker_starts_leaves_none_behind(logs, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr("rltui.loading.worker_pool.FIRST_CHART_SECONDS", 0)
    pool = WorkerPool([LogReader(logs / f"{name}.jsonl", True) for name in "abc"], False)
    quitting, pipe = threading.Thread(target=pool.close), os.pipe

    def pipe_while_quitting():
        monkeypatch.setattr(os, "pipe", pipe)
        quitting.start()
        quitting.join(0.2)
        return pipe()

    monkeypatch.setattr(os, "pipe", pipe_while_quitting)
    with suppress(OSError):  # its connections may be closed by now
        pool.receive(0)
    quitting.join()
    until(lambda: not workers())


def test_logs_are_read_even_if_no_worker_starts(logs, monkeypatch):
    monkeypatch.setattr("sys.executable", "/no/such/python")
    assert [run.last_step for run in read_once([logs], LoadOptions()).runs] == [39_999] * 3


def test_a_worker_that_dies_before_reading_its_paths_does_not_end_the_command():
    program = """
import pathlib, signal, sys
from rltui.loading import log_reader, worker_pool
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
sys.executable = "true"
pool = worker_pool.WorkerPool([log_reader.LogReader(pathlib.Path("x" * 200), False)] * 2000, True)
while pool.waiting:
    pool.receive(0.05)
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0


def test_a_small_log_that_a_worker_read_is_followed(tmp_path, monkeypatch):
    monkeypatch.setattr(read_queue, "LARGE_LOAD_BYTES", 1)
    monkeypatch.setattr(read_queue, "LARGE_FILE_BYTES", 1)
    log = aged(write_jsonl(tmp_path / "metrics.jsonl", curve([3, 2, 1])), 60)
    time.sleep(0.1)  # past a tick of the file system's clock
    loader = Loader([tmp_path], LoadOptions())
    assert loader.read_all().runs[0].last_step == 3
    append(log, '{"step": 4, "loss": 0}\n')
    loader.start_poll()
    (run,) = loader.read_all().runs
    assert run.series["loss"].values.tolist() == [3, 2, 1, 0] and run.arrivals


def test_a_module_in_the_current_folder_is_never_imported(logs, monkeypatch):
    (logs / "numpy.py").write_text(f"open({str(logs / 'imported')!r}, 'w')")
    monkeypatch.chdir(logs)
    assert len(read_once([logs], LoadOptions()).runs) == 3
    assert not (logs / "imported").exists()


def test_files_of_a_worker_that_hangs_come_back(logs, monkeypatch):
    (logs / "hanging.py").write_text("import sys, time; sys.stdin.read(); time.sleep(600)")
    monkeypatch.syspath_prepend(logs)
    monkeypatch.setattr("rltui.loading.worker_pool.WORKER_MODULE", "hanging")
    monkeypatch.setattr("rltui.loading.worker_pool.SILENT_SECONDS", 0.2)
    assert [run.last_step for run in read_once([logs], LoadOptions()).runs] == [39_999] * 3
    until(lambda: not workers())


@pytest.mark.parametrize("name", ["completions.jsonl", "7.jsonl"])
def test_a_large_sample_file_starts_no_worker(tmp_path, monkeypatch, name):
    monkeypatch.setattr(read_queue, "LARGE_LOAD_BYTES", 200_000)
    (tmp_path / "metrics.jsonl").write_text('{"step": 1, "reward": 0}\n{"step": 2, "reward": 1}\n')
    row = {"step": 1, "prompt": "p", "completion": "word " * 200, "reward": 1}
    (tmp_path / name).write_text(f"{json.dumps(row)}\n" * 300)
    loader = Loader([tmp_path], LoadOptions())
    while loader.advance():
        assert not workers()
    assert [run.sample_files for run in loader.catalog().runs] == [(tmp_path / name,)]


def test_a_worker_reads_on_while_the_parent_is_busy(logs, tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setattr("rltui.loading.worker_pool.MAX_WORKERS", 1)
    time.sleep(0.1)  # a log that has only just changed is not cached
    with closing(WorkerPool([LogReader(logs / f"{name}.jsonl", True) for name in "abc"], True)) as pool:
        for name in "abc":  # together they overfill the pipe
            deadline = time.monotonic() + 60
            while CachedSource.find(logs / f"{name}.jsonl") is None:
                assert time.monotonic() < deadline
                time.sleep(0.02)
        assert len(pool.waiting) == 3


def test_the_rest_of_a_slow_load_goes_to_workers_and_reads_the_same(tmp_path, monkeypatch):
    for run in range(12):
        losses = enumerate(np.random.default_rng(run).random(30).round(4).tolist(), 1)
        rows = [{"step": step, "loss": loss} for step, loss in losses]
        write(tmp_path / f"run{run}/metrics.jsonl", jsonl_text(rows) + "oops\n")
        write(tmp_path / f"run{run}/config.json", json.dumps({"lr": run}))
        write(
            tmp_path / f"run{run}/cout.txt", "".join(f"step {r['step']} | loss {r['loss']}\n" for r in rows)
        )
        write(tmp_path / f"run{run}/notes.txt", "nothing to see\n")
        write(tmp_path / f"run{run}/scores.csv", "name,score\na,1\nb,2\n")

    def seen(catalog):
        runs = {
            run.name: (run.files, run.config, run.file_accounts, run.series["loss"].values.tolist())
            for run in catalog.runs
        }
        return runs, catalog.problems, dict(all_accounts(catalog))

    expected = seen(read_once([tmp_path], LoadOptions()))
    for name, value in (("TIMED_FILES", 2), ("TIMED_SECONDS", 0), ("SLOW_LOAD_SECONDS", 0)):
        monkeypatch.setattr(read_queue, name, value)
    monkeypatch.setattr("rltui.loading.worker_pool.START_SECONDS", 600)
    loader, used_workers = Loader([tmp_path], LoadOptions(), final=True), False
    while loader.advance():
        used_workers = used_workers or bool(workers())
    assert used_workers and len(expected[0]) == 12 and seen(loader.catalog()) == expected
    assert not cache_folder().exists()
