"""Reads hostile files under a cap on memory and processor time, and prints what came of each.

`python -m tests.limits.capped FOLDER` reads them all in one process, since starting takes longer than most.
"""

from __future__ import annotations

import json
import resource
import shutil
import signal
import sys
import warnings
from pathlib import Path
from tempfile import mkdtemp

from rltui.assembly import table
from rltui.loading.loader import read_once
from rltui.model.run import LoadOptions
from rltui.parsers.parquet import table as parquet_table
from rltui.parsers.samples import parquet
from rltui.storage import gzip_content
from tests.limits.hostile import CASES, FEWER_METRICS, FEWER_RUNS, FEWER_UNPACKED_BYTES

# Of address space, beyond what the imports took.
ROOM_BYTES = 768 * 1024 * 1024
# Of processor time for each file, which a busy machine does not use up.
SECONDS = 20


class OutOfTime(BaseException):
    pass


def _on_timer(*_: object) -> None:
    raise OutOfTime


def _cap_memory() -> None:
    import psutil

    if sys.platform == "linux":  # macOS does not enforce it
        cap = psutil.Process().memory_info().vms + ROOM_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def _read(path: Path) -> dict[str, object]:
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    try:
        catalog = read_once([path], LoadOptions())
    except (Exception, OutOfTime) as error:
        return {"runs": None, "causes": [repr(error)]}
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return {"runs": len(catalog.runs), "causes": [problem.cause for problem in catalog.problems]}


def main() -> None:
    table.MAX_COLUMNS, table.MAX_RUNS = FEWER_METRICS, FEWER_RUNS
    parquet.MAX_UNPACKED_BYTES = FEWER_UNPACKED_BYTES
    gzip_content.MAX_RATIO = 20
    parquet_table.MAX_CELLS = 1_000_000
    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGPROF, _on_timer)
    _cap_memory()
    for name, case in CASES.items():
        folder = Path(mkdtemp(dir=sys.argv[1]))
        print(json.dumps([name, _read(case.write(folder))]), flush=True)
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
