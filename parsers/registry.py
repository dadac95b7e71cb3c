"""The list of built-in formats, and detection of a file's format from its content."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from rltui.parsers import (
    config,
    console,
    markdown,
    mlflow,
    parquet,
    sb3_evaluations,
    swanlab,
    tensorboard,
    trackio,
    wandb,
)
from rltui.parsers.api import LogFormat, NotALog, UnreadableFile
from rltui.parsers.common.json_text import document_in
from rltui.parsers.csv import formats as csv
from rltui.parsers.json import checkpoint_index, document, lines, trainer_state
from rltui.parsers.samples import formats as samples
from rltui.storage.files import gzip_fault, is_gzip_name, read_bytes, without_gz

# Tried in this order.
FORMATS = (
    tensorboard.FORMAT,
    mlflow.FORMAT,
    trackio.FORMAT,
    wandb.FORMAT,
    swanlab.FORMAT,
    sb3_evaluations.FORMAT,
    samples.FORMAT,
    parquet.FORMAT,
    trainer_state.FORMAT,
    checkpoint_index.FORMAT,
    lines.FORMAT,
    config.FORMAT,
    document.FORMAT,
    markdown.FORMAT,
    csv.MONITOR,
    csv.CSV,
    console.FORMAT,
)
FORMATS_BY_ID = {log_format.id: log_format for log_format in FORMATS}
HEAD_BYTES = 32 * 1024
# A first row can be long, and detection needs all of it.
LONG_HEAD_BYTES = 4 * 1024 * 1024
_TEXT_LOG_SUFFIXES = frozenset({".jsonl", ".csv", ".tsv"})
# Weights, media, archives and source code are never opened.
_SKIPPED_SUFFIXES = frozenset(
    """safetensors bin pt pth ckpt distcp pkl pickle npy npz h5 onnx gguf msgpack model tiktoken arrow
    png jpg jpeg gif webp svg pdf mp4 avi mov wav mp3 flac zip tar gz tgz bz2 xz zst 7z whl
    py pyc pyi ipynb sh c h cc cpp cu rs go js ts css html so o a jinja lock swp""".split()  # noqa: SIM905
)
_NOT_TEXT_WHEN_UNPACKED = (".db", ".sqlite", ".parquet", ".npz", ".nii", "-ubyte")
# What PowerShell's `>` and a spreadsheet's "Unicode text" write.
_UTF_16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[\t-~]\0){8}")
_TRAINING_WORD = re.compile(rb"(?i)(?:loss|reward|step|epoch|episode|iter|iteration)s?\b")
# Saved with every checkpoint, and large.
_TOKENIZER_FILES = frozenset({"tokenizer.json", "vocab.json", "vocab.txt", "merges.txt"})
_USUAL_NAME = re.compile("|".join(one.usual_name for one in FORMATS if one.usual_name))


def may_be_log(name: str) -> bool:
    name = name.lower()
    if name in _TOKENIZER_FILES:
        return False
    if is_gzip_name(name):
        name = name[:-3]
        if name.endswith(_NOT_TEXT_WHEN_UNPACKED):
            return False
    return (
        name.rpartition(".")[2] not in _SKIPPED_SUFFIXES
        or "tfevents" in name  # these end in a host name
        or sb3_evaluations.is_evaluations_name(name)
    )


def has_usual_name(name: str) -> bool:
    return _USUAL_NAME.search(name) is not None


def _is_named_as_log(path: Path) -> bool:
    return console.is_named_as_log(path) or without_gz(path).suffix.lower() in _TEXT_LOG_SUFFIXES


def detect(path: Path) -> LogFormat:
    """Raises OSError, NotALog or UnreadableFile."""
    head = read_bytes(path, HEAD_BYTES)
    if len(head) == HEAD_BYTES and len(head.split(b"\n", 4)) <= 4 and document_in(head).startswith(b"{"):
        head = read_bytes(path, HEAD_BYTES + LONG_HEAD_BYTES)
    if not head and (fault := gzip_fault(path)):
        raise UnreadableFile(fault)
    if _UTF_16.match(head):
        is_log = _is_named_as_log(path) or _TRAINING_WORD.search(head.replace(b"\0", b""))
        raise (UnreadableFile if is_log else NotALog)("the text is UTF-16, not UTF-8; save it as UTF-8")
    if not head.removeprefix(codecs.BOM_UTF8).strip():
        raise NotALog("the file is empty")
    for candidate in FORMATS:
        if candidate.matches(head, path):
            return samples.format_of(head, path) if candidate is samples.FORMAT else candidate
    if _is_named_as_log(path) and (fault := gzip_fault(path)):
        raise UnreadableFile(fault)
    if b"\0" not in head:
        raise NotALog("not a training log: no rows of metrics were found")
    binary = "the file is binary, or text that is not UTF-8"
    raise UnreadableFile(binary) if without_gz(path).suffix.lower() in _TEXT_LOG_SUFFIXES else NotALog(binary)
