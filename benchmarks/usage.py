"""The CPU time and memory of a program and all its children."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import psutil

from benchmarks.terminal import Terminal


@dataclass
class Memory:
    """In MB. `proportional` (PSS) splits each page among its users; `resident` (RSS) counts it for each."""

    proportional: float = 0
    resident: float = 0


def processes(terminal: Terminal) -> list[psutil.Process]:
    try:
        process = psutil.Process(terminal.process.pid)
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def cpu_seconds(terminal: Terminal) -> float:
    total = 0.0
    for process in processes(terminal):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def memory_now(terminal: Terminal) -> Memory:
    total = Memory()
    for process in processes(terminal):
        # A worker may end at any moment.
        with contextlib.suppress(psutil.Error):
            info = process.memory_full_info() if psutil.LINUX else process.memory_info()
            total.proportional += getattr(info, "pss", info.rss) / 1e6
            total.resident += info.rss / 1e6
    return total


@contextlib.contextmanager
def peak_memory(terminal: Terminal, every: float) -> Iterator[Memory]:
    """Sampled, because workers end with the load and take their own peaks with them."""
    peak, done = Memory(), threading.Event()

    def sample() -> None:
        while not done.wait(every):
            now = memory_now(terminal)
            peak.proportional = max(peak.proportional, now.proportional)
            peak.resident = max(peak.resident, now.resident)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()
