"""MLflow's SQLite database and its file store."""

from __future__ import annotations

from pathlib import Path

from rltui.parsers.api import LogFormat, Source
from rltui.storage.files import SQLITE_MAGIC, read_bytes


def _matches(head: bytes, path: Path) -> bool:
    if head.startswith(b"artifact_uri:"):  # a run's meta.yaml, whose keys are sorted
        return b"\nexperiment_id:" in head and b"\nstatus:" in head
    if not head.startswith(SQLITE_MAGIC):
        return False
    from rltui.parsers.common.database import has_schema
    from rltui.parsers.mlflow.database import MlflowSchema

    return has_schema(path, MlflowSchema)


def _open(path: Path) -> Source:
    if read_bytes(path, len(SQLITE_MAGIC)) != SQLITE_MAGIC:
        from rltui.parsers.mlflow.folder import RunFolder

        return RunFolder(path)
    from rltui.parsers.common.database import Database
    from rltui.parsers.mlflow.database import MlflowSchema

    return Database(path, MlflowSchema)


FORMAT = LogFormat(
    "mlflow",
    _matches,
    _open,
    usual_name=r"\.db$",
    priority=40,
    written_by_trainer=True,
    may_lie_above_run=True,
    is_cacheable=lambda path: False,
)
