"""Reads the records of a `.swanlab` file, which lie in the same blocks as those of a `.wandb` file."""

from __future__ import annotations

from typing import Any

from google.protobuf.message import DecodeError

from rltui.parsers.api import Batch, ParseProblem
from rltui.parsers.common.blocks import Records, RecordSplitter
from rltui.parsers.common.json_text import as_text, decode_json
from rltui.parsers.common.protobuf import build_messages
from rltui.parsers.swanlab.scalars import MALFORMED, Scalars

# Fields that may be absent are lists, which are quick to test.
_Record = build_messages(
    {
        "Record": "10 Start[] start, 11 Finish[] finish, 12 Column[] column, 13 Scalar[] scalar",
        "Start": "4 bytes name, 10 bytes id",
        "Finish": "1 int32 state, 2 bytes error",
        "Column": "3 bytes key, 13 bytes x_axis",
        "Scalar": "1 bytes key, 2 int64 step, 4 Time time, 5 Value value",
        "Time": "1 int64 seconds, 2 int32 nanos",
        "Value": "1 double number",
    }
)["Record"]
_FINISHED, _CRASHED, _ABORTED = 1, 2, 3
CRASHED = "SwanLab marks the run as crashed"
_MAX_REASON_LENGTH = 200


class SwanlabDecoder:
    def __init__(self) -> None:
        self._splitter = RecordSplitter()

    def feed(self, data: bytes) -> list[Batch]:
        return _batches(*self._splitter.take(data))

    def peek_end(self) -> list[Batch]:
        return _batches(*self._splitter.peek_end())


def _batches(records: Records, problems: list[ParseProblem]) -> list[Batch]:
    scalars = Scalars()
    scalars.problems += problems
    for place, view in records:
        record = bytes(view)
        try:
            if record.startswith(b"{"):
                _read_json(decode_json(record), scalars)
            else:
                _read_protobuf(_Record.FromString(record), scalars)
        except (DecodeError, *MALFORMED):
            scalars.problems.append(ParseProblem("a record cannot be read", f"byte {place}"))
    return scalars.batches()


def _read_json(record: dict[str, Any], scalars: Scalars) -> None:
    kind, data = record["model_type"], record["data"]
    if kind == "Scalar":
        scalars.add_json(data["key"], data["metric"])
    elif kind == "Experiment":
        scalars.info.name = str(data.get("name") or "") or None
        scalars.info.job_id = str(data.get("id") or "") or None
    elif kind == "Footer":
        scalars.end(None if data["success"] else CRASHED)


def _read_protobuf(record: Any, scalars: Scalars) -> None:
    for scalar in record.scalar:
        time = scalar.time
        scalars.add(as_text(scalar.key), scalar.step, time.seconds + time.nanos / 1e9, scalar.value.number)
        return
    for start in record.start:
        scalars.info.name, scalars.info.job_id = as_text(start.name) or None, as_text(start.id) or None
    for column in record.column:
        if column.x_axis and not column.x_axis.startswith(b"_"):  # `_step` and `_relative_time` are built in
            scalars.info.step_keys[as_text(column.key)] = as_text(column.x_axis)
    for finish in record.finish:
        if finish.state == _FINISHED:
            scalars.end(None)
        elif finish.state in (_CRASHED, _ABORTED):
            last_line = as_text(finish.error).strip().rpartition("\n")[2][:_MAX_REASON_LENGTH]
            scalars.end(last_line or (CRASHED if finish.state == _CRASHED else "the run was interrupted"))
