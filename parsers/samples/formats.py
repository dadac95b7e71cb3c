"""Files of prompts and completions. They belong to a run, and are read as one only if there is no other."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from rltui.parsers.api import FileRelation, FileRole, LogFormat, OtherTable, Source, UnreadableFile
from rltui.parsers.common.json_text import as_text
from rltui.parsers.common.rows import Row
from rltui.parsers.common.table_classifier import ROWS_TO_INSPECT
from rltui.parsers.json import document
from rltui.parsers.json.lines import leading_rows
from rltui.parsers.parquet import schema_bytes
from rltui.parsers.samples import classifier
from rltui.parsers.samples.documents import (
    HEAD_BYTES,
    TEXT_HEAD_BYTES,
    SampleLayout,
    csv_rows,
    from_csv_header,
    layout_of,
    leading_json_rows,
)
from rltui.parsers.samples.fields import field_keys, number_in
from rltui.parsers.samples.keys import ANY_COMPLETION, DIALOGUE_KEYS, REWARD_KEYS, usual_name
from rltui.parsers.samples.paths import is_named_as_dump, is_named_as_text_dump, stated_step, step_in_name
from rltui.storage.files import read_bytes, without_gz

_SCHEMA_BYTES = 16 * 1024
_SCANNED_BYTES = 64 * 1024  # at a time, to stay in the processor's cache
# In a parquet footer, a name follows its field's tag and its length.
_COLUMN_NAME = re.compile(rb"[\x18\x28\x38\x48]([\x01-\x20])(?=([\w ]+))")
_TEXT_KEYS = frozenset((*ANY_COMPLETION, *DIALOGUE_KEYS, "answer", "chosen", "output_1"))
_POSSIBLE_KEY = re.compile(rb"[A-Za-z][\w -]{3,48}")
_SCORED_TITLE = re.compile(rb"\s*[-=]{3}[^\n]{0,200}reward: ?-?\d", re.IGNORECASE)
_TEXT_SUFFIXES = (".txt", ".log", "")
_DATA_SET = "it is a data set: its prompts come with no reward or step of training"


def first_rows(head: bytes, path: Path, layout: SampleLayout) -> list[Row]:
    """Enough of a table to tell what it holds. Empty if a glance shows that it has no text."""
    if layout is SampleLayout.PARQUET:
        return _parquet_stand_in(path)
    if layout is SampleLayout.CSV:
        return _first_csv_rows(head, path)
    if layout is not SampleLayout.JSON and layout is not SampleLayout.WANDB_TABLE:
        return leading_rows(head)[:ROWS_TO_INSPECT] if b"{" in head else []
    if not _has_text_key(head[:HEAD_BYTES].split(b'"')):
        return []
    return leading_json_rows(read_bytes(path, HEAD_BYTES), layout)[:ROWS_TO_INSPECT]


def _has_text_key(names: Iterable[bytes]) -> bool:
    return any(
        usual_name(name.decode()) in _TEXT_KEYS for name in filter(_POSSIBLE_KEY.fullmatch, set(names))
    )


def _parquet_stand_in(path: Path) -> list[Row]:
    """Two rows of one step with the file's column names, from a search of its footer.

    pyarrow.parquet takes 50 ms and 45 MB to import, and TRL writes parquet files beside most runs, so that
    would delay their first chart.
    """
    names = tuple(as_text(name[: length[0]]) for length, name in _COLUMN_NAME.findall(schema_bytes(path)))
    fields = field_keys(names)
    texts = {*fields.prompts, *fields.completions, *fields.dialogues, *classifier.REFERENCE_KEYS}
    return [{name: "" if name in texts else 1 for name in names}] * 2


def _first_csv_rows(head: bytes, path: Path) -> list[Row]:
    header = from_csv_header(head).partition(b"\n")[0]
    if not _has_text_key(name.strip(b"_ ") for name in re.findall(rb"[\w ]+", header)):
        return []
    rows: list[Row] = []
    with suppress(UnreadableFile):  # reported when the samples are read
        rows.extend(islice(csv_rows(read_bytes(path, HEAD_BYTES)), ROWS_TO_INSPECT))
    fields = field_keys(tuple(rows[0])) if rows else field_keys(())
    texts = (row.get(key) for row in rows for key in fields.prompts + fields.completions + fields.dialogues)
    return rows if any(text and number_in(text) is None for text in texts) else []


def _is_text_dump(head: bytes, path: Path) -> bool:
    """Any console may print completions, so a dump must also be named as one, or open with a reward."""
    suffix = without_gz(path).suffix.lower()
    if suffix == ".md":
        return _is_markdown_dump(head, path)
    if suffix not in _TEXT_SUFFIXES or not (is_named_as_text_dump(path) or _SCORED_TITLE.match(head)):
        return False
    from rltui.parsers.samples.text_dump import PROCESS, SEPARATOR, TRAINING_LINE, has_labels, text_rows

    lines = as_text(head).splitlines()
    if b"\0" in head or any(map(PROCESS.match, head.splitlines())):  # a launcher's output is a console
        return False
    if metric_lines := sum(1 for line in lines if TRAINING_LINE.search(line)):
        # A dump may head each group with its step's metrics. A console shows an example now and then.
        return sum("reward" in row for row in text_rows(head.splitlines(), True)) >= 2 * metric_lines
    return has_labels(head) or (suffix == ".txt" and any(map(SEPARATOR.fullmatch, lines)))


def _is_markdown_dump(head: bytes, path: Path) -> bool:
    """Notes quote completions too, so these must have steps and rewards."""
    if not is_named_as_dump(path):
        return False
    from rltui.parsers.samples.text_dump import text_rows

    rows = text_rows(head.splitlines(), True)
    return sum("step" in row and not row.keys().isdisjoint(REWARD_KEYS) for row in rows) >= 2


def _matches(head: bytes, path: Path) -> bool:
    layout = layout_of(head, path)
    if layout is SampleLayout.TEXT and _is_text_dump(head, path):
        return True
    rows = first_rows(head, path, layout) if layout is not SampleLayout.TEXT else []
    if not rows:
        return False
    # One object may be a config, or a run's results with its history in them.
    is_one_object = len(rows) == 1 and (
        layout is SampleLayout.JSON or without_gz(path).suffix.lower() == ".json"
    )
    is_table = layout is SampleLayout.WANDB_TABLE and classifier.has_text_columns(rows[0])
    if not (is_table or classifier.are_sample_rows(rows)):
        if not is_one_object and classifier.are_prompts_with_references(rows):
            raise OtherTable(_DATA_SET)
        return False
    samples = classifier.first_samples(rows)
    if is_one_object and not is_table and not _is_sample_of_one_step(rows[0], path):
        is_nested = not field_keys(tuple(rows[0])).completions
        if len(samples) < 2 and not classifier.are_scored(samples):
            return False
        if is_nested and stated_step(path) is None and document.FORMAT.matches(head, path):
            return False
    if classifier.is_data_set(samples, path):
        raise OtherTable(_DATA_SET)
    return True


def _is_sample_of_one_step(row: Row, path: Path) -> bool:
    """Whether the file was written for one prompt, which needs no reward to tell it from a config."""
    inner = (value[0] if isinstance(value, list) and value else value for value in row.values())
    if classifier.have_training_metrics([one for one in inner if isinstance(one, dict)]):
        return False  # a run's history, with an example
    fields = field_keys(tuple(row))
    is_named = stated_step(Path(path.name)) is not None or is_named_as_dump(path)
    return bool(fields.prompts) and (is_named or any(number_in(row[key]) is not None for key in fields.steps))


def shows_samples(path: Path) -> bool:
    """Whether a run's log has completions among its metrics."""
    from rltui.parsers.samples.text_dump import has_labels

    head = read_bytes(path, TEXT_HEAD_BYTES)
    layout = layout_of(head, path)
    if layout is SampleLayout.TEXT:
        return b"\0" not in head[:512] and has_labels(head)
    if layout is SampleLayout.JSON_LINES:  # an example may be logged only now and then
        if _has_no_strings_but_keys(head):
            return False
        head = b"\n".join(islice(_lines_with_text(head), ROWS_TO_INSPECT))
    return classifier.has_completions(first_rows(head, path, layout))


def _has_no_strings_but_keys(json_text: bytes) -> bool:
    """Rules out a log of numbers sooner than a look at each line. It may end inside a key."""
    other_quotes = 0
    for start in range(0, len(json_text), _SCANNED_BYTES):
        text = np.frombuffer(json_text[start : start + _SCANNED_BYTES + 1], np.uint8)
        is_quote = text[:-1] == ord('"')
        key_ends = np.count_nonzero(is_quote & (text[1:] == ord(":")))
        other_quotes += int(np.count_nonzero(is_quote) - 2 * key_ends)
    return other_quotes <= 1


def _lines_with_text(head: bytes) -> Iterator[bytes]:
    """Rows of metrics differ only in their numbers, so the keys of one such row stand for all."""
    has_text: dict[bytes, bool] = {}
    for line in BytesIO(head):
        shape = line.translate(None, b"0123456789.+-e")
        if shape not in has_text:
            has_text[shape] = _has_text_key(line.split(b'"'))
        if has_text[shape]:
            yield line.rstrip()


def _open(path: Path) -> Source:
    from rltui.parsers.samples.readers import open_as_metrics

    return open_as_metrics(path, layout_of(read_bytes(path, _SCHEMA_BYTES), path))


FORMAT = LogFormat("samples", _matches, _open, role=FileRole.SAMPLES, files_in_folder=FileRelation.SHARDS)
# Such a file may be the evaluation of any model, so it takes more to attach it to a run.
WITHOUT_STEPS = replace(FORMAT)


def format_of(head: bytes, path: Path) -> LogFormat:
    """For a file that FORMAT matches."""
    if stated_step(path) is not None or (
        step_in_name(path) is not None and without_gz(path).stem.isdecimal()
    ):
        return FORMAT
    rows = first_rows(head, path, layout_of(head, path))
    has_steps = classifier.have_steps(classifier.first_samples(rows))
    return (
        FORMAT if has_steps or (is_named_as_dump(path) and step_in_name(path) is not None) else WITHOUT_STEPS
    )
