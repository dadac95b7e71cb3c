"""Hugging Face's `trainer_state.json`: one document that holds the whole history."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rltui.model.run_info import RunInfo
from rltui.parsers.api import Batch, FileRelation, FileReplaced, LogFormat, ParseProblem
from rltui.parsers.common.json_text import as_text, decode_document, document_in, objects_in
from rltui.parsers.common.keys import normalize_key
from rltui.parsers.common.rows import Row, document_batches
from rltui.parsers.common.sources import RewrittenFile, TruncatedDocument
from rltui.parsers.common.values import limit_depth, parse_number

_HISTORY = re.compile(r'"log[_ -]?history\s*"\s*:\s*\[', re.IGNORECASE)
_SECOND_ROW = re.compile(r"\}[ \t\r]*\n\s*\{")
_SCALAR = re.compile(r'"(\w+)"\s*:\s*(true|-?[\d.]+(?:[eE][-+]?\d+)?)\s*[,}]')
_SETTINGS = ("max_steps", "num_train_epochs", "train_batch_size", "logging_steps", "save_steps", "eval_steps")
_OUTCOMES = ("best_metric", "best_global_step", "best_model_checkpoint")


def parse(data: bytes) -> Iterator[Batch]:
    document = document_in(data)
    if not document and data.count(b"\n") > 1:
        raise FileReplaced
    try:
        state = decode_document(document)
    except ValueError:
        return _parse_damaged(as_text(document))
    state = {normalize_key(key): value for key, value in state.items()} if isinstance(state, dict) else {}
    history = state.get("log_history", state.get("loghistory"))
    if not isinstance(history, list):
        raise FileReplaced
    rows = [row for row in history if isinstance(row, dict)]
    not_rows = len(history) - len(rows)
    problems = (
        [ParseProblem("log_history holds something that is not an object", count=not_rows)]
        if not_rows
        else []
    )
    return _batches(rows, _info(state), problems)


def _parse_damaged(text: str) -> Iterator[Batch]:
    history = _HISTORY.search(text)
    if history is None:
        raise TruncatedDocument("the file is cut short", iter(()))
    rows: list[Row] = []
    problems: list[ParseProblem] = []
    done, line, counted = history.end(), 1, 0
    for row, start, end in objects_in(text, history.end()):
        if text[done:start].lstrip(", \t\r\n").startswith("]"):
            break
        done = end
        if row is not None:
            rows.append(row)
        else:
            line, counted = line + text.count("\n", counted, start), start
            problems.append(ParseProblem("a row of log_history is damaged", f"line {line}"))
    state = dict(_SCALAR.findall(text[: history.start()] + text[done:]))
    if "]" not in text[done:] or not text.rstrip().endswith("}"):
        raise TruncatedDocument("the file is cut short", _batches(rows, _info(state), problems[:-1]))
    return _batches(rows, _info(state), problems)


def _batches(rows: list[Row], info: RunInfo, problems: list[ParseProblem]) -> Iterator[Batch]:
    yield Batch(info=info, problems=problems)
    yield from document_batches(rows, one_run=True)


def _info(state: dict[str, Any]) -> RunInfo:
    total, every = _positive(state.get("max_steps")), _positive(state.get("save_steps"))
    if every and every < 1:  # a share of the run
        every = round(every * total) if total else None
    return RunInfo(
        config={key: limit_depth(state[key]) for key in _SETTINGS if state.get(key) is not None},
        summary={key: limit_depth(state[key]) for key in _OUTCOMES if state.get(key) is not None},
        total_steps=total,
        outcome="finished" if _training_stopped(state) else None,
        saved_step=_positive(state.get("global_step")),
        save_every=every,
    )


def _training_stopped(state: Any) -> bool:
    for key in ("stateful_callbacks", "TrainerControl", "args", "should_training_stop"):
        state = state.get(key) if isinstance(state, dict) else None
    return state is True


def _positive(value: Any) -> float | None:
    number = parse_number(str(value))
    return number if number is not None and 0 < number < 1e18 else None


def _matches(head: bytes, path: Path) -> bool:
    first_row = head.partition(b"}\n{")[0] if head.startswith(b'{"') else head
    if b"istory" not in first_row and b"ISTORY" not in first_row:
        return False
    text = as_text(document_in(head))
    history = _HISTORY.search(text)
    # ms-swift's JSON Lines end with a row that holds a history too.
    return text.startswith("{") and history is not None and not _SECOND_ROW.search(text, 0, history.start())


FORMAT = LogFormat(
    "trainer-state",
    _matches,
    lambda path: RewrittenFile(path, parse),
    usual_name=r"state\.json$",
    priority=100,
    written_by_trainer=True,
    files_in_folder=FileRelation.SNAPSHOTS,
)
