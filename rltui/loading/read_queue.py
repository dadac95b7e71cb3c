"""The logs that have unread bytes. Each is read in this process, by a worker, or from the cache."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from rltui.loading.log_reader import LogReader
from rltui.parsers.api import FileRole
from rltui.parsers.registry import FORMATS_BY_ID, detect, may_be_log
from rltui.parsers.samples.paths import is_named_as_dump
from rltui.storage.files import FileStamp
from rltui.storage.hung_calls import PathHung, guarded_call

if TYPE_CHECKING:
    from rltui.loading.worker_pool import WorkerPool

# A smaller load is over before a worker process has started.
LARGE_LOAD_BYTES = 40 * 1024 * 1024
LARGE_FILE_BYTES = 128 * 1024
# A log that is read before the others are found goes neither to a worker nor into the cache.
EARLY_FILE_BYTES = 4 * 1024 * 1024
# Bytes do not show all that is slow, such as consoles or very many small logs. So after this many files and
# seconds of processor time, the rest goes to workers if it is expected to take longer than the last figure.
TIMED_FILES, TIMED_SECONDS, SLOW_LOAD_SECONDS = 8, 0.3, 1.5


class ReadQueue:
    def __init__(self, final: bool, is_wanted: Callable[[LogReader], bool]) -> None:
        self._final = final
        self._is_wanted = is_wanted
        self._members: set[LogReader] = set()
        self._queue: deque[LogReader] = deque()  # the members that this process reads
        self._needs_plan = False
        self._pool: WorkerPool | None = None
        self._preview: LogReader | None = None
        self._started: set[LogReader] = set()
        self._all_bytes = self._finished_bytes = 0
        self._timed_files, self._timed_seconds = 0, 0.0  # of the first reads in this process
        self._was_slow = False

    def __bool__(self) -> bool:
        return bool(self._members)

    def __contains__(self, log: LogReader) -> bool:
        return log in self._members

    @property
    def progress(self) -> float:
        done = self._finished_bytes + sum(log.done_bytes for log in self._started)
        return min(1.0, done / max(1, self._all_bytes))

    @property
    def has_workers(self) -> bool:
        return self._pool is not None

    def add(self, log: LogReader) -> None:
        if log not in self._members:
            self._members.add(log)
            self._queue.append(log)
            self._needs_plan = True
            self._all_bytes += log.size

    def read_some(self) -> list[LogReader]:
        """Read a bounded amount, and return the logs that were read from."""
        if self._needs_plan:
            self._plan()
        elif self._is_slow():
            self._hand_over_the_rest()
        if self._preview is not None:
            # The first chart need not wait for a worker to start. The worker's rows replace these.
            log, self._preview = self._preview, None
            log.poll(self._final)
            return [log]
        logs = self._receive(self._pool, 0 if self._queue else 0.05) if self._pool else []
        if self._queue and not logs:
            logs = [log := self._queue[0]]
            self._read_here(log)
        return logs

    def read_newest_small_log(self) -> LogReader | None:
        """Without planning the rest, as more logs are about to be added."""
        unread = (log for log in self._queue if log.is_likely_log and log.is_unread)
        small = (log for log in unread if 0 < log.size <= EARLY_FILE_BYTES)
        if log := max(small, key=lambda log: log.modified, default=None):
            self._queue.remove(log)
            self._queue.appendleft(log)
            self._read_here(log)
        return log

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.close()

    def _read_here(self, log: LogReader) -> None:
        is_first_read, started = not log.loaded, time.thread_time()
        self._started.add(log)
        has_more = self._is_wanted(log) and log.poll(self._final)
        if is_first_read:
            self._timed_files += not has_more
            # A worker would hand back a file without rows.
            self._timed_seconds += time.thread_time() - started if log.row_count else 0
        if not has_more:
            self._finish(self._queue.popleft())

    def _is_slow(self) -> bool:
        files, seconds = self._timed_files, self._timed_seconds
        if self._was_slow or self._pool or min(files, len(self._queue)) < TIMED_FILES:
            return False
        return seconds >= TIMED_SECONDS and seconds / files * len(self._queue) >= SLOW_LOAD_SECONDS

    def _hand_over_the_rest(self) -> None:
        """Not files that the user named, which may be opened in another way."""
        rest = [log for log in self._queue if log.is_unread and log.size and not log.named]
        rest = [log for log in rest if may_be_log(log.path.name) and self._is_wanted(log)]
        rest = [log for log in rest if _needs_worker(log)]
        self._was_slow = True
        if len(rest) >= TIMED_FILES:
            self._start_pool(rest)

    def _start_pool(self, logs: list[LogReader]) -> None:
        from rltui.loading.worker_pool import WorkerPool

        self._pool = WorkerPool(logs, self._final)
        in_pool = set(self._pool.waiting.values())
        self._queue = deque(log for log in self._queue if log not in in_pool)

    def _plan(self) -> None:
        # The app opens on the run that was written last, so that is read first.
        order = sorted(self._queue, key=lambda log: (not log.is_likely_log, -log.modified))
        large = [log for log in order if log.is_unread and log.is_likely_log and log.size >= LARGE_FILE_BYTES]
        large = [log for log in large if self._is_wanted(log)]
        if _is_large_load(large):
            large = [log for log in large if not _is_sample_file(log)]
        if _is_large_load(large):
            large = [log for log in large if _needs_worker(log)]
        self._queue, self._needs_plan = deque(order), False
        if self._pool is None and _is_large_load(large):
            self._start_pool(large)
            self._preview = large[0]

    def _receive(self, pool: WorkerPool, seconds: float) -> list[LogReader]:
        from rltui.loading.cached_rows import UnchangedLog

        received = pool.receive(seconds)
        for log, (_, format_id, update, end) in received:
            if update is None:
                self._queue.append(log)
                continue
            update.reset = log not in self._started
            self._started.add(log)
            source = UnchangedLog(log.path, end) if isinstance(end, FileStamp) else end
            log.use_source(FORMATS_BY_ID[format_id], source)
            log.apply(update)
            log.loaded = source is not None
            if log.loaded:
                self._finish(log)
        if not pool.waiting:
            from rltui.storage.cache import prune

            self.close()
            prune()
        return [log for log, _ in received]

    def _finish(self, log: LogReader) -> None:
        self._members.discard(log)
        self._started.discard(log)
        self._finished_bytes += log.size
        if not self._members:
            self._timed_files, self._timed_seconds, self._was_slow = 0, 0.0, False


def _is_large_load(logs: list[LogReader]) -> bool:
    return sum(log.size for log in logs) >= LARGE_LOAD_BYTES


def _is_sample_file(log: LogReader) -> bool:
    """Workers do not read those. Only a file that may be one is opened, to keep planning quick."""
    if log.size >= LARGE_LOAD_BYTES or is_named_as_dump(log.path):
        with suppress(Exception):  # met again, and reported, when the file is read
            return guarded_call(str(log.path), detect, log.path).role is FileRole.SAMPLES
    return False


def _needs_worker(log: LogReader) -> bool:
    """Not if it is a plug-in's, since workers load none, nor if it can be pointed at a cache entry."""
    from rltui.loading.cached_rows import MIN_CACHED_BYTES, CachedSource

    with suppress(OSError, PathHung):
        if guarded_call(str(log.path), log.plugin_format):
            return False
        is_large = log.size >= MIN_CACHED_BYTES
        if is_large and (cached := guarded_call(str(log.path), CachedSource.find, log.path)):
            log.use_source(FORMATS_BY_ID[cached.format_id], cached)
            return False
    return True
