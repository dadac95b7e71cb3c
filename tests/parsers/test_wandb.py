"""`.wandb` files: the fixtures are one script's output under several versions of the client."""

from __future__ import annotations

import copy
import json
import random
import struct
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from benchmarks.workloads import ENDED, Workload, columns
from benchmarks.writers.wandb_file import CONFIG, EXIT, HISTORY, field, framed, item, whole, write_wandb
from rltui.assembly.table import Table
from rltui.loading.log_reader import LogReader
from rltui.parsers.api import SYSTEM, TIME, ParseProblem, UnreadableFile
from rltui.parsers.common import blocks as wandb_blocks
from rltui.parsers.registry import detect
from rltui.parsers.wandb.decoder import WandbDecoder
from tests.support import points, read_run, write

FIXTURES = Path(__file__).parents[1] / "fixtures" / "wandb"
REAL = ["0.16", "0.19-failed", "0.32", "0.32-typed"]


def real(name: str) -> bytes:
    return (FIXTURES / f"{name}.wandb").read_bytes()


def file_of(records: Iterable[bytes]) -> bytes:
    return b"".join(framed(records))


def row(**cells: Any) -> bytes:
    return field(HISTORY, b"".join(item(key, value) for key, value in cells.items()))


def nested(path: list[str], value: bytes) -> bytes:
    return field(1, b"".join(field(2, part.encode()) for part in path) + value)


def decode(data: bytes, cuts: Iterable[int] = ()) -> dict[str, Table]:
    decoder, tables = WandbDecoder(), {"": Table(), SYSTEM: Table()}
    bounds = [0, *sorted(cuts), len(data)]
    batches = [batch for low, high in pairwise(bounds) for batch in decoder.feed(data[low:high])]
    for batch in batches + copy.deepcopy(decoder).peek_end():
        tables[batch.run_key].append(batch)
    return tables


def cells(table: Table) -> dict[str, dict[int, float]]:
    held = table.snapshot()
    return {
        name: dict(zip(held.row_numbers(name).tolist(), held.column(name)[1].tolist()))
        for name in sorted(table.names)
    }


@cache
def counting(count: int = 1200) -> bytes:
    return file_of(row(_step=step, loss=step / 8) for step in range(count))


@pytest.mark.parametrize("name", REAL)
def test_real_files(name: str) -> None:
    assert detect(FIXTURES / f"{name}.wandb").id == "wandb"
    tables = decode(real(name))
    found, info = cells(tables[""]), tables[""].info
    logged = {"loss", "train/global_step", "eval/acc", "ok", "deep/x", "neg"}
    assert set(found) == logged | {"_step", "_runtime", TIME}
    np.testing.assert_equal([*found["loss"].values()], [1, np.nan, np.nan, 1, np.inf, 0.25])
    assert [*found["neg"].values()] == [0, -1, -2, -3, -4, -5]
    assert [*found["ok"].values()] == [1, 0, 1, 0, 1, 0]
    assert (info.name, info.job_id) == ("warm-start", "abc123")
    assert info.config == {"lr": 0.001, "opt.name": "adam", "opt.betas": [0.9, 0.99], "seed": 7}
    ending = ("failed", "exit code 3") if "failed" in name else ("finished", None)
    assert (info.outcome, info.reason) == ending
    assert not tables[""].problems
    system = cells(tables[SYSTEM])
    assert "system/proc.memory.rssMB" in system
    assert abs(system[TIME][0] - found[TIME][0]) < 60


def test_global_step_outranks_the_count_of_log_calls(tmp_path: Path) -> None:
    run = read_run(write(tmp_path / "run-abc123.wandb", real("0.32")))
    assert points(run, "neg")[:2] == [(10, 0), (20, -1)]


@pytest.mark.parametrize("summaries", [True, False])
def test_benchmark_file_reads_back_exactly(tmp_path: Path, summaries: bool) -> None:
    data = columns(Workload(runs=1, steps=300, metrics=50), 0, ENDED)
    write_wandb(tmp_path, data, summaries)
    found = cells(decode(next(tmp_path.rglob("*.wandb")).read_bytes())[""])
    for name, column in data.items():
        assert [*found[{"step": "_step", "timestamp": TIME}.get(name, name)].values()] == column.tolist()


@pytest.mark.parametrize("seed", range(6))
def test_rows_of_any_shape_and_any_split(seed: int) -> None:
    rng = random.Random(seed)
    paths = [["k" * size] for size in (1, 10, 127, 130, 300)] + [["a", "\n" * 10], ["é", "b"], [*"abcdefgh"]]
    records, expected = [], {"/".join(path): {} for path in paths}
    for number in range(400):
        body = nested(["note"], field(7, b"x" + b"\n" * rng.choice([0, 9, 400 * (seed % 2)])))
        for path in rng.sample(paths, rng.randrange(len(paths))):
            value = rng.choice([rng.uniform(-1, 1) * 10.0 ** rng.randint(-300, 300), 10, 2**70, -np.inf])
            forms = [field(16, json.dumps(value).encode()), b"\x31" + struct.pack("<d", value)]
            body += nested(path, rng.choice(forms))
            expected["/".join(path)][number] = value
        records.append(field(HISTORY, body + field(2, whole(1, number))))
    data = file_of(records)
    assert cells(decode(data)[""]) == expected
    assert cells(decode(data, rng.sample(range(len(data)), 40))[""]) == expected


@pytest.mark.parametrize("odd", [b"1,2", b"1x", b"1\0"])
def test_a_value_that_only_begins_as_a_number_costs_itself(odd: bytes) -> None:
    table = decode(file_of([row(a=0.5), field(HISTORY, nested(["a"], field(16, odd))), row(a=2)]))[""]
    assert cells(table) == {"a": {0: 0.5, 2: 2}}
    assert [*table.problems] == ["a value cannot be read"]


@pytest.mark.parametrize("seed", range(8))
def test_any_split_of_a_damaged_file_gives_the_same(seed: int) -> None:
    rng = random.Random(seed)
    data = bytearray(real(REAL[seed]) if seed < len(REAL) else counting())
    for _ in range(4):
        data[rng.randrange(7, len(data))] ^= 0x55
    cuts = [3, 32765, 32768, 32770, *rng.sample(range(len(data)), 30)]
    split = decode(bytes(data), [cut for cut in cuts if cut < len(data)])
    for run_key, table in decode(bytes(data)).items():
        assert repr(cells(table)) == repr(cells(split[run_key]))
        assert (table.problems, table.info) == (split[run_key].problems, split[run_key].info)


@pytest.mark.parametrize("offset", [0, 4, 5, 6, 12])
@pytest.mark.parametrize("step", [5, 1195])
def test_damage_costs_one_record(step: int, offset: int) -> None:
    data, place = bytearray(counting()), len(counting(step))
    data[place + offset] ^= 0x10
    table = decode(bytes(data))[""]
    assert set(range(1200)) - set(cells(table)["_step"].values()) == {step}
    assert [*table.problems.values()] == [ParseProblem("a record is damaged", f"byte {place}")]


@pytest.mark.parametrize("size", range(32725, 32742))
def test_records_around_a_block_end(size: int) -> None:
    table = decode(file_of([field(4, bytes(size + 12)), row(loss=1)]), range(32755, 32775))[""]
    assert (cells(table), table.problems) == ({"loss": {0: 1}}, {})


def test_a_record_past_the_limit_costs_only_itself(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(wandb_blocks, "MAX_RECORD_BYTES", 1 << 20)
    table = decode(file_of([row(loss=1, big="x" * 2**19), row(loss=2, big="x" * 2**21), row(loss=3)]))[""]
    assert cells(table) == {"loss": {0: 1, 1: 3}}
    assert [*table.problems] == ["a record is longer than 1 MB"]


def test_nonsense_under_a_sound_checksum_is_reported() -> None:
    bad_value = field(HISTORY, nested(["loss"], field(16, b"1,2")) + item("kl", 5))
    bad_setting = field(CONFIG, nested(["lr"], field(16, b"{")))
    table = decode(file_of([b"\xff", bad_value, bad_setting, row(loss=3)]))[""]
    assert cells(table) == {"kl": {0: 5}, "loss": {1: 3}}
    assert set(table.problems) == {f"a {what} cannot be read" for what in ("record", "value", "setting")}


def test_leaving_a_shared_run_does_not_end_it() -> None:
    assert decode(file_of([field(EXIT, whole(3, 1))]))[""].info.outcome is None


def test_an_empty_file_that_fills_is_followed(tmp_path: Path) -> None:
    data, path = counting(10), write(tmp_path / "run-a.wandb", b"")
    log = LogReader(path, named=False)

    def grow(more: bytes) -> tuple[int, list[str]]:
        with path.open("ab") as file:
            file.write(more)
        while log.poll(final=True):
            pass
        return sum(len(part.history.steps) for part in log.parts(None)), [p.cause for p in log.problems()]

    assert grow(b"") == (0, [])
    assert grow(data[:-5]) == (9, ["the last record is unfinished"])
    assert grow(data[-5:]) == (10, [])


def test_a_later_version_is_refused(tmp_path: Path) -> None:
    with pytest.raises(UnreadableFile, match="version 2"):
        detect(write(tmp_path / "run-a.wandb", b":W&B\xe1\xbe\x02" + counting(1)[7:]))


def test_define_metric_gives_each_metric_its_axis(tmp_path: Path) -> None:
    # The client names the step metric in the file; it refers to one by index only in what it uploads.
    by_glob = field(12, field(2, b"train/*") + field(4, b"train/update"))
    by_name = field(12, field(1, b"eval/acc") + field(4, b"eval/round"))
    records = [by_glob, by_name]
    for n in (1, 2, 3):
        records.append(row(**{"train/reward": n / 10, "train/update": 10 * n, "_step": 2 * n}))
        records.append(row(**{"eval/acc": n / 5, "eval/round": 7 * n, "_step": 2 * n + 1}))
    run = read_run(write(tmp_path / "run.wandb", file_of(records)))
    assert run.history.info.step_keys == {"train/*": "train/update", "eval/acc": "eval/round"}
    assert points(run, "train/reward") == [(10, 0.1), (20, 0.2), (30, 0.3)]
    assert points(run, "eval/acc") == [(7, 0.2), (14, 0.4), (21, 0.6)]
