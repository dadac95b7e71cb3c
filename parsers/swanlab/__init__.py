"""SwanLab's `backup.swanlab` and `run-<id>.swanlab`, and the folder per metric of its local mode."""

from __future__ import annotations

import re
from pathlib import Path

from rltui.parsers.api import LogFormat, Source
from rltui.parsers.common.magic import has_magic
from rltui.parsers.common.sources import GrowingFile

MAGIC = b":SWL\xd6\xe1"
# Records are JSON up to version 1, and protobuf from version 2.
NEWEST_VERSION = 2
_METRIC_LINE = re.compile(rb'\{"index": "?-?\d+"?, "data": .*, "create_time": ')


def _matches(head: bytes, path: Path) -> bool:
    if _METRIC_LINE.match(head) and path.suffix == ".log" and path.parent.parent.name == "logs":
        from rltui.parsers.swanlab.metric_folders import check_is_first_file

        check_is_first_file(path)
        return True
    return has_magic(head, MAGIC, NEWEST_VERSION, "SwanLab")


def _open(path: Path) -> Source:
    if path.suffix == ".log":
        from rltui.parsers.swanlab.metric_folders import MetricFolders

        return MetricFolders(path)
    from rltui.parsers.swanlab.decoder import SwanlabDecoder

    return GrowingFile(path, SwanlabDecoder())


FORMAT = LogFormat(
    "swanlab",
    _matches,
    _open,
    usual_name=r"\.swanlab$",
    priority=55,
    written_by_trainer=True,
    named_by_folder=True,
    may_lie_above_run=True,
    is_cacheable=lambda path: path.suffix != ".log",
)
