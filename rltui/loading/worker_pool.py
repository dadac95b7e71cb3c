"""Hands a large load to a few worker processes, which end with the load.

The workers are plain subprocesses. `ProcessPoolExecutor` took 1.4 times as long to start them and loky 2.2
times, and neither can send a file's rows before it is finished. multiprocessing would also run the script
that called `rltui.load` again in each worker.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, cast

from rltui.parsers.api import Source, Update
from rltui.storage.files import FileStamp

if TYPE_CHECKING:
    from rltui.loading.log_reader import LogReader

WORKER_MODULE = "rltui.loading.worker"
MAX_WORKERS = 4
NICENESS = 5
START_SECONDS = 1.0
# For this long the workers leave the app a core, to draw its first chart.
FIRST_CHART_SECONDS = 0.12
# Workers that run send far more often. What the parent reads in their place is not cached.
OVERDUE_SECONDS = 0.4
SILENT_SECONDS = 15.0
TASK_BYTES = 4


class WorkerResult(NamedTuple):
    task: int
    format_id: str = ""
    update: Update | None = None  # None hands the file back: the parent reads it, and reports any error
    # With the last update, for following: the log's source, or else the stamp that it was read at.
    end: Source | FileStamp | None = None


def take_task(task_pipe: int) -> int | None:
    """All processes read the same pipe, so each takes as many files as it has time for."""
    data = os.read(task_pipe, TASK_BYTES)
    return int.from_bytes(data, "little") if data else None


class WorkerPool:
    def __init__(self, logs: list[LogReader], final: bool) -> None:
        self._workers: dict[Connection, subprocess.Popen[bytes]] = {}
        self._starting = threading.Lock()  # on quitting, `close` is called from another thread
        self._task_pipe, write_end = os.pipe()
        # All tasks are written at once. Those that do not fit in the pipe's buffer are left to the caller.
        _enlarge(write_end)
        os.set_blocking(write_end, False)
        tasks = b"".join(task.to_bytes(TASK_BYTES, "little") for task in range(len(logs)))
        self.waiting = dict(enumerate(logs[: os.write(write_end, tasks) // TASK_BYTES]))
        os.close(write_end)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._paths = b"\0".join(os.fsencode(log.path) for log in self.waiting.values())
        self._final, self._unstarted = final, min(MAX_WORKERS, cores, len(self.waiting))
        self._start_workers(cores if final else max(1, cores - 1))
        self._silent_for = 0.0
        self._started_at = time.monotonic()

    def _start_workers(self, count: int) -> None:
        with self._starting, suppress(OSError):  # if none can be started, `receive` hands the logs back
            for _ in range(min(count, self._unstarted)):
                self._unstarted -= 1
                self._start_worker()

    def _start_worker(self) -> None:
        read_end, write_end = os.pipe()
        connection = Connection(read_end, writable=False)
        _enlarge(write_end)
        import_path = os.pathsep.join(filter(None, sys.path))
        arguments = map(str, (self._task_pipe, write_end, int(self._final)))
        try:
            worker = subprocess.Popen(
                [sys.executable, "-m", WORKER_MODULE, *arguments],
                cwd=Path(__file__).parent,  # `-m` imports from this folder, which must not be the user's
                env={**os.environ, "PYTHONPATH": import_path, "OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=(self._task_pipe, write_end),
            )
        finally:
            os.close(write_end)
        self._workers[connection] = worker
        with suppress(OSError):  # from here, so that its imports give way to the first chart too
            os.setpriority(os.PRIO_PROCESS, worker.pid, os.nice(0) + NICENESS)
        threading.Thread(target=_write_and_close, args=(worker.stdin, self._paths), daemon=True).start()

    def receive(self, seconds: float) -> list[tuple[LogReader, WorkerResult]]:
        if self._unstarted and time.monotonic() > self._started_at + FIRST_CHART_SECONDS:
            self._start_workers(self._unstarted)
        # If the workers have died or hang in a read, the parent takes their files and can report why.
        if not self._workers or self._silent_for > SILENT_SECONDS:
            return [(self.waiting.pop(task), WorkerResult(task)) for task in list(self.waiting)]
        ready = cast("list[Connection]", wait(list(self._workers), seconds))
        self._silent_for = 0.0 if ready else self._silent_for + seconds
        has_started = time.monotonic() > self._started_at + START_SECONDS
        is_overdue = seconds and has_started and self._silent_for > OVERDUE_SECONDS
        if is_overdue and len(self.waiting) > len(self._workers):
            # On a busy machine the low-priority workers hardly run, so the parent takes a file too.
            task = take_task(self._task_pipe)
            return [] if task is None else [(self.waiting.pop(task), WorkerResult(task))]
        received = []
        for connection in ready:
            try:
                results: list[WorkerResult] = connection.recv()
            except (EOFError, OSError):
                connection.close()
                self._workers.pop(connection).wait()
                continue
            for result in results:
                received.append((self.waiting[result.task], result))
                if result.update is None or result.end is not None:
                    del self.waiting[result.task]
        return received

    def close(self) -> None:
        with self._starting:
            self._unstarted = 0
        os.close(self._task_pipe)
        for connection, worker in list(self._workers.items()):
            worker.kill()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(0.1)
            connection.close()


def _write_and_close(pipe: IO[bytes], data: bytes) -> None:
    """For a thread of its own: the worker may be slow to start, or die at once, which must not end rltui."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
    with suppress(OSError), pipe:
        pipe.write(data)


def _enlarge(pipe: int) -> None:
    """A larger buffer lets a worker read on while the parent is busy with the screen."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
