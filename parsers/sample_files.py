"""Files of prompts and completions. They belong to a run, and are read as one only if there is no other."""

from __future__ import annotations

from pathlib import Path

from rltui.parsers.files import GrowingFile
from rltui.parsers.jsonl import JsonLinesDecoder, leading_rows
from rltui.parsers.judge import JUDGED_ROWS, are_sample_rows
from rltui.parsers.model import Format

ID = "samples"


def _sniff(head: bytes, path: Path) -> bool:
    return b"{" in head and are_sample_rows(leading_rows(head)[:JUDGED_ROWS])


FORMAT = Format(ID, _sniff, lambda path: GrowingFile(path, JsonLinesDecoder()))
