"""The cache of large logs: quick, bounded, disposable and never stale."""

import math
import os
import time
from pathlib import Path

import pytest

from rltui.loading import read_queue
from rltui.loading.loader import Loader
from rltui.model.run import LoadOptions
from tests.support import aged, append, jsonl_text, read, write


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(read_queue, "LARGE_LOAD_BYTES", 1)
    monkeypatch.setattr("rltui.loading.worker_pool.START_SECONDS", 600)
    rows = [{"step": s, "loss": s + 0.5, **({"x": math.nan} if s % 9 == 0 else {})} for s in range(1, 9000)]
    rows[0]["config"] = {"lr": 1e-6, "betas": [0.9, 0.99]}
    path = aged(write(tmp_path / "a.jsonl", jsonl_text(rows) + 'oops\n{"step": 9'), 60)
    time.sleep(0.1)  # past a tick of the file system's clock
    return path


def entries():
    return list((Path(os.environ["XDG_CACHE_HOME"]) / "rltui").glob("*"))


def seen(catalog):
    (run,) = catalog.runs
    series = {name: (own.steps.tobytes(), own.values.tobytes()) for name, own in run.series.items()}
    return series, run.config, run.formats, catalog.problems


def test_a_second_opening_parses_nothing_and_shows_the_same(log, monkeypatch):
    first = seen(read(log))
    assert len(entries()) == 1 and [path.name for path in log.parent.iterdir()] == ["a.jsonl"]
    monkeypatch.setattr("rltui.loading.log_reader.detect", None)
    monkeypatch.setattr("rltui.loading.worker_pool.WorkerPool", None)
    assert seen(read(log)) == first and len(first[3]) == 2


def test_a_rewrite_with_the_same_size_and_time_is_seen(log):
    read(log)
    before = log.stat()
    log.write_bytes(log.read_bytes().replace(b"5000.5", b"7777.5"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read(log).runs[0].series["loss"].values[4999] == 7777.5


def test_a_cached_log_is_still_followed(log):
    read(log)
    loader = Loader([log], LoadOptions())
    loader.read_all()
    append(log, '000, "loss": 1}\n')
    loader.start_poll()
    assert loader.read_all().runs[0].last_step == 9000


@pytest.mark.parametrize("damage", ["cut", "flip"])
def test_a_damaged_entry_is_passed_over(log, damage):
    first = seen(read(log))
    (entry,) = entries()
    whole = entry.read_bytes()
    for share in (0, 0.0001, 0.5, 0.999):
        data, place = bytearray(whole), int(share * len(whole))
        data[place] ^= 0xFF
        entry.write_bytes(data[:place] if damage == "cut" else data)
        assert seen(read(log)) == first, share


def test_it_is_bounded_and_can_be_turned_off(log, monkeypatch):
    monkeypatch.setenv("RLTUI_CACHE_MB", "0")
    read(log)
    assert entries() == []
    monkeypatch.setenv("RLTUI_CACHE_MB", "1")
    for number in range(9):
        write(log.with_name(f"copy{number}.jsonl"), log.read_bytes())
    time.sleep(0.1)
    read(log.parent)
    assert 0 < sum(entry.stat().st_size for entry in entries()) <= 1_000_000


def test_a_cache_that_cannot_be_written_costs_nothing(log, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(log))
    assert read(log).runs[0].last_step == 8999


def test_a_log_of_several_files_is_not_cached_under_the_stamp_of_its_first(log):
    def line(step):
        return f'{{"index": {step}, "data": {1 / step}, "create_time": "2024-01-01T00:00:00"}}\n'

    logs = log.parent / "run-20240101_000000-abc/logs"
    aged(write(logs / "loss/1000.log", "".join(map(line, range(1, 2000)))), 60)
    time.sleep(0.1)
    assert read(logs).runs[0].last_step == 1999
    write(logs / "loss/2000.log", line(2000))
    assert read(logs).runs[0].last_step == 2000
