"""Any split of a file into chunks reads the same."""

import json
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rltui.assembly.table import Table
from rltui.loading.loader import Loader
from rltui.model.run import LoadOptions
from rltui.parsers.json import uniform_lines
from rltui.parsers.json.lines import JsonLinesDecoder
from tests.support import curve, jsonl_text, points, read, write

NUMBERS = st.floats() | st.integers(-(10**20), 10**20) | st.none()
CELLS = NUMBERS | st.booleans() | st.sampled_from(["1.5", "nan", "null", "", "é}", "a|b", "NaN here"])
# Under other names, texts may label runs, which is decided from the rows that have come so far.
TEXT_NAMES = st.sampled_from(["step", "gpu", "显存/mem"])
NAMES = TEXT_NAMES | st.sampled_from(["loss", "kl", "奖励"])
ROWS = st.one_of(
    st.dictionaries(NAMES, NUMBERS, min_size=1),
    st.dictionaries(TEXT_NAMES, CELLS | st.dictionaries(TEXT_NAMES, CELLS), min_size=1),
    st.fixed_dictionaries({"step": st.integers(0, 9), "data": st.dictionaries(st.just("kl"), NUMBERS)}),
)
LINES = ROWS.map(lambda row: json.dumps(row, ensure_ascii=False)) | st.sampled_from(
    ["", "oops", '{"step":3,"lo', '{"a":{"b":1}', '{"step":1,"kl":2}{"step":2,"kl":3}']
)


@st.composite
def files_in_chunks(draw):
    form = draw(st.sampled_from(["{}\n", "{}\r\n", "| {} |\n"]))
    lines = [*jsonl_text(curve([1, 2])).splitlines(), *draw(st.lists(LINES, max_size=8))]
    data = (draw(st.sampled_from(["", "\ufeff"])) + "".join(map(form.format, lines))).encode()
    cuts = sorted(draw(st.sets(st.integers(1, len(data) - 1), max_size=12)))
    return [data[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(data)])]


def decoded(chunks):
    decoder, table = JsonLinesDecoder(), Table()
    for batch in [*(batch for chunk in chunks for batch in decoder.feed(chunk)), *decoder.peek_end()]:
        table.append(batch)
    rows = table.snapshot()
    columns = {n: (rows.row_numbers(n).tolist(), str(rows.column(n)[1].tolist())) for n in rows.names}
    return rows.count, columns, table.problems, table.texts


@settings(max_examples=120)
@given(files_in_chunks())
@example([b'{"step":1,"loss":1}\n{"step":0,"loss":"diverged","kl":0}\n{"step":0,"loss":0}\n'])
def test_any_split_decodes_the_same(chunks):
    data = b"".join(chunks)
    assert decoded(chunks) == decoded([data]) == decoded([bytes([byte]) for byte in data])


@pytest.mark.parametrize("wrap", [dict, lambda cells: {"step": 1, "data": cells}])
def test_rows_of_numbers_read_in_pieces_as_they_do_one_by_one(wrap, monkeypatch):
    rng = random.Random(0)
    values = [None, float("nan"), -float("inf"), 7, *(rng.gauss(0, 1) for _ in range(30))]
    rows = [{key: rng.choice(values) for key in rng.sample("abcd", rng.randrange(5))} for _ in range(300)]
    data = jsonl_text(map(wrap, [dict.fromkeys("abcde"), *rows])).encode()
    monkeypatch.setattr(uniform_lines, "_PIECE_BYTES", 200)
    in_pieces = decoded([data])
    monkeypatch.setattr(uniform_lines, "MAX_KEYS", 0)
    assert in_pieces == decoded([data])
    assert (in_pieces[0], {*"abcd"} <= in_pieces[1].keys(), "e" in in_pieces[1]) == (301, True, False)


def seen(catalog):
    runs = [{name: str(points(run, name)) for name in run.series} for run in catalog.runs]
    return runs, catalog.problems


@given(files_in_chunks())
def test_a_followed_file_reads_as_the_finished_one(tmp_path, chunks):
    path = write(tmp_path / "a.jsonl", "")
    loader = Loader([path], LoadOptions())
    for chunk in chunks:
        with path.open("ab") as file:
            file.write(chunk)
        loader.start_poll()
        catalog = loader.read_all()
    assert seen(catalog) == seen(read(path))
