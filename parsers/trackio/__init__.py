"""Trackio's SQLite database, and the small files that it writes in its place on a network disk."""

from __future__ import annotations

import re
from pathlib import Path

from rltui.parsers.api import LogFormat, Source
from rltui.storage.files import SQLITE_MAGIC, read_bytes

_INBOX_RECORD = re.compile(rb'\{"v": ?1, ?"kind": ?"(?:metric|system_metric|alert)", ?"project"')


def _matches(head: bytes, path: Path) -> bool:
    if _INBOX_RECORD.match(head):
        from rltui.parsers.trackio.inbox import check_is_first_file

        check_is_first_file(path)
        return True
    if not head.startswith(SQLITE_MAGIC):
        return False
    from rltui.parsers.common.database import has_schema
    from rltui.parsers.trackio.database import TrackioSchema

    return has_schema(path, TrackioSchema)


def _open(path: Path) -> Source:
    if read_bytes(path, len(SQLITE_MAGIC)) != SQLITE_MAGIC:
        from rltui.parsers.trackio.inbox import InboxFiles

        return InboxFiles(path)
    from rltui.parsers.common.database import Database
    from rltui.parsers.trackio.database import TrackioSchema

    return Database(path, TrackioSchema)


FORMAT = LogFormat(
    "trackio",
    _matches,
    _open,
    usual_name=r"\.db$",
    priority=50,
    written_by_trainer=True,
    may_lie_above_run=True,
    is_cacheable=lambda path: False,
)
