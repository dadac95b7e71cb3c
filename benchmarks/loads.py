"""Starting, loading and loading again, beside the peers."""

import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks import keys, measure, peers, usage
from benchmarks.report import Peer, Result
from benchmarks.workloads import (
    LONG,
    LONG_TENFOLD,
    REFERENCE,
    SMALL,
    SWEEP,
    SWEEP_TENFOLD,
    WRITERS,
    Workload,
    prepare,
)

LARGE = {"long": LONG, "sweep": SWEEP}
# How long the app is left alone after a load, to fill its cache.
CACHING_SECONDS = 3


def start(trials: int) -> Iterator[Result]:
    if REFERENCE.is_dir():
        yield Result(
            "First chart, reference logs", [_first_chart(REFERENCE) for _ in range(trials)], "s", 0.7
        )
    for name, workload in {"small": SMALL, **LARGE}.items():
        ours: dict[str, list[float]] = {"jsonl": [], "wandb": []}
        theirs = []
        for _ in range(trials):
            for log_format, samples in ours.items():
                samples.append(_first_chart(prepare(workload, log_format)))
            theirs.append(peers.leet_first_chart(workload))
        for log_format, samples in ours.items():
            yield Result(f"First chart, {name}: {log_format}", samples, "s", peer=Peer("LEET", theirs, 1))


def load(trials: int) -> Iterator[Result]:
    for name, workload, text_ratio, binary_ratio in (("long", LONG, 0.3, 1), ("sweep", SWEEP, 0.2, 0.5)):
        label, seconds = f"Loaded, {name}", 1.5 if workload == LONG else None
        leet = _leet(workload, text_ratio)
        yield Result(f"{label}: jsonl", _loads(workload, "jsonl", trials), "s", seconds, peer=leet)
        leet = _leet(workload, binary_ratio)
        yield Result(f"{label}: wandb", _loads(workload, "wandb", trials), "s", peer=leet)
        theirs = [peers.tensorboard_seconds(workload) for _ in range(trials if workload == LONG else 1)]
        tensorboard = Peer("TensorBoard", theirs, binary_ratio)
        yield Result(f"{label}: tensorboard", _loads(workload, "tensorboard", trials), "s", peer=tensorboard)


def reopen(trials: int) -> Iterator[Result]:
    for name, workload in LARGE.items():
        for log_format in WRITERS:
            cache_home = _first_load(workload, log_format)[1].name
            samples = [_load(prepare(workload, log_format), workload, cache_home) for _ in range(trials)]
            yield Result(f"Opened again, {name}: {log_format}", samples, "s", peer=_leet(workload, 0.25))


def memory(trials: int) -> Iterator[Result]:
    leet = peers.leet_load(LONG)[1]
    for log_format, count, megabytes in (
        ("jsonl", trials, 220),
        ("wandb", 1, None),
        ("tensorboard", 1, None),
    ):
        label, peaks = f"Peak memory, long: {log_format}", _peaks(LONG, log_format, count)
        samples = [peak.proportional for peak in peaks]
        yield Result(f"{label}, PSS", samples, "MB", megabytes, peer=Peer("LEET", [leet.proportional], 0.75))
        yield Result(
            f"{label}, RSS", [peak.resident for peak in peaks], "MB", peer=Peer("LEET", [leet.resident])
        )
    yield Result("Peak memory, sweep: jsonl, PSS", [_peaks(SWEEP, "jsonl", 1)[0].proportional], "MB")


def tenfold(trials: int) -> Iterator[Result]:
    for name, workload, base, peak_trials in (
        ("1,000,000 steps", LONG_TENFOLD, LONG, trials),
        ("1,000 runs", SWEEP_TENFOLD, SWEEP, 1),
    ):
        base_time = Peer("a tenth", _loads(base, "jsonl", trials), 11)
        base_memory = Peer("a tenth", [peak.proportional for peak in _peaks(base, "jsonl", peak_trials)], 11)
        with measure.app(prepare(workload)) as terminal:
            with usage.peak_memory(terminal, every=0.2) as peak:
                seconds = measure.loaded(terminal, workload)
                time.sleep(CACHING_SECONDS)
            presses = measure.key_to_paint(terminal, keys.CURSOR_KEYS, redraws_curves=False)
            redraws = measure.key_to_paint(terminal, "+++++", redraws_curves=True)
        yield Result(f"Loaded, {name}", [seconds], "s", peer=base_time)
        yield Result(f"Peak memory, {name}, PSS", [peak.proportional], "MB", peer=base_memory)
        yield from keys.results(f"Cursor key, {name}", presses, keys.CURSOR_MS, keys.CURSOR_KB)
        yield next(keys.results(f"Zoom, {name}", redraws, 50))


def _leet(workload: Workload, ratio: float) -> Peer:
    return Peer("LEET", [peers.leet_load(workload)[0]], ratio)


def _first_chart(path: Path) -> float:
    with measure.app(path) as terminal:
        return measure.first_chart(terminal)


def _load(path: Path, workload: Workload, cache_home: str | None = None) -> float:
    with measure.app(path, cache_home) as terminal:
        return measure.loaded(terminal, workload)


@cache
def _first_load(workload: Workload, log_format: str) -> tuple[float, tempfile.TemporaryDirectory[str]]:
    """Its seconds, and the cache that it filled, which lasts until the benchmarks end."""
    cache_home = tempfile.TemporaryDirectory()
    with measure.app(prepare(workload, log_format), cache_home.name) as terminal:
        seconds = measure.loaded(terminal, workload)
        time.sleep(CACHING_SECONDS)
    return seconds, cache_home


@cache
def _loads(workload: Workload, log_format: str, trials: int) -> list[float]:
    first = _first_load(workload, log_format)[0]
    return [first, *(_load(prepare(workload, log_format), workload) for _ in range(trials - 1))]


@cache
def _peaks(workload: Workload, log_format: str, trials: int) -> list[usage.Memory]:
    """From loads that are not timed, since sampling this often slows them."""
    peaks = []
    for _ in range(trials):
        with (
            measure.app(prepare(workload, log_format)) as terminal,
            usage.peak_memory(terminal, 0.02) as peak,
        ):
            measure.loaded(terminal, workload)
            time.sleep(CACHING_SECONDS)
        peaks.append(peak)
    return peaks
