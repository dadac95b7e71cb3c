"""Searches all of a run's completions, and counts the matches by step."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from queue import SimpleQueue

import numpy as np

from rltui.model.series import Mask
from rltui.samples.columns import SampleChunk
from rltui.samples.match_counts import MatchCounts, Spans
from rltui.samples.patterns import match_spans, matching

# A search does little with each chunk, so larger ones than usual make it quicker.
SEARCH_CHUNK_BYTES = 4 * 1024 * 1024
# A slow pattern is given so few completions at once that the search can be stopped this often.
BATCH_SECONDS = 0.05
BATCHES_AHEAD = THREADS = 3

_Searched = tuple[SampleChunk, Mask]


def search(chunks: Iterable[SampleChunk], pattern: str) -> Iterator[_Searched]:
    """The samples in batches, and which completions match. Batches are searched while the next are read."""
    rows = 1
    pending: deque[Future[_Searched]] = deque()
    waiting: SimpleQueue[tuple[SampleChunk, Future[_Searched]] | None] = SimpleQueue()

    def work() -> None:
        nonlocal rows
        for batch, done in iter(waiting.get, None):
            try:
                if done.set_running_or_notify_cancel():
                    started = time.thread_time()
                    matches = matching(batch.completions, pattern)
                    rows = _next_size(rows, len(matches), time.thread_time() - started)
                    done.set_result((batch, matches))
            except Exception as error:
                done.set_exception(error)

    # Not an executor, which would keep the program from ending until the batch has. Nor a thread for each
    # batch: the system leaves such a brief one on the reader's core.
    for _ in range(THREADS):
        threading.Thread(target=work, name="rltui-search", daemon=True).start()
    try:
        for chunk in chunks:
            places, start = np.arange(len(chunk.steps)), 0
            while start < len(places):
                end = start + rows
                batch, start = chunk.where((places >= start) & (places < end)), end
                pending.append(done := Future[_Searched]())
                waiting.put((batch, done))
                while pending and (pending[0].done() or len(pending) > BATCHES_AHEAD):
                    yield pending.popleft().result()
        yield from (done.result() for done in pending)
    finally:
        for done in pending:
            done.cancel()
        for _ in range(THREADS):
            waiting.put(None)


def spans_within(texts: Sequence[str], pattern: str, seconds: float) -> list[Spans | None]:
    """`match_spans` of as many of the first texts as there is time for. The pattern must be valid."""
    found: list[Spans | None] = []
    deadline = time.monotonic() + seconds

    def work() -> None:
        rows = 1
        while len(found) < len(texts) and (started := time.monotonic()) < deadline:
            found.extend(match_spans(texts[len(found) : len(found) + rows], pattern))
            rows = _next_size(rows, rows, time.monotonic() - started)

    # In a thread, because one long text can take longer, and cannot be interrupted.
    thread = threading.Thread(target=work, name="rltui-search", daemon=True)
    thread.start()
    thread.join(seconds)
    return found.copy()


def _next_size(size: int, done: int, seconds: float) -> int:
    return max(1, int(min(2 * size, done * BATCH_SECONDS / max(seconds, 1e-6))))


class MatchCounter:
    def __init__(self) -> None:
        self._steps = [np.empty(0)]
        self._sums = [np.empty((6, 0))]

    def add(self, chunk: SampleChunk, matches: Mask) -> None:
        is_rewarded = np.isfinite(chunk.rewards)
        columns = [matches, np.ones(len(matches))]
        for side in (matches & is_rewarded, ~matches & is_rewarded):
            columns += [np.where(side, chunk.rewards, 0), side]
        self._steps.append(chunk.steps)
        self._sums.append(np.array(columns, np.float64))
        if len(self._steps) > 100:
            self.counts()

    def counts(self) -> MatchCounts:
        steps, places = np.unique(np.concatenate(self._steps), return_inverse=True)
        sums = np.array([np.bincount(places, row, len(steps)) for row in np.hstack(self._sums)], np.float64)
        self._steps, self._sums = [steps], [sums]
        return MatchCounts(steps, *sums)
