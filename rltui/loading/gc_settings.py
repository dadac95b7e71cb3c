"""Tunes Python's garbage collector, which `cli/main.py` turns off to shorten start-up."""

import gc
import time

# After a full collection, pause for this many times as long as it took.
COLLECTION_PAUSE = 200


def resume_collection() -> None:
    """What start-up created is never garbage, and parsing creates many objects but no cycles."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


def freeze_survivors() -> None:
    """For a load: what outlives one collection is there to stay, and to walk it again would hold up keys."""
    if gc.get_count()[1]:
        gc.freeze()


class FullCollector:
    """At that threshold Python hardly ever collects old cycles, and glibc keeps what was freed."""

    def __init__(self, first_pause: float = 30.0) -> None:
        self._version: object = None
        self._paused_until = time.monotonic() + first_pause

    def collect_if_due(self, version: object) -> None:
        """`version` stays equal while the program is idle, and so makes no garbage."""
        if version == self._version or time.monotonic() < self._paused_until:
            return
        import ctypes

        started = time.thread_time()
        gc.collect()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
        self._version = version
        self._paused_until = time.monotonic() + COLLECTION_PAUSE * (time.thread_time() - started)
