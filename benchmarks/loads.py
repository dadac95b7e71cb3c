"""Starting, loading and loading again, beside the peers."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from statistics import median
from typing import NamedTuple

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
# With history records only, and with the client's summary records too.
WANDB_KINDS = ("wandb-history", "wandb")
FORMATS = [log_format for log_format in WRITERS if log_format != "wandb-history"]
# How long the app is left alone after a load, to fill its cache.
CACHING_SECONDS = 3


class LoadMeasurements(NamedTuple):
    ours: dict[str, list[float]]  # seconds, by format
    leet: dict[str, list[float]]
    leet_peaks: list[usage.Memory]
    tensorboard: list[float]


def start(trials: int) -> Iterator[Result]:
    if REFERENCE.is_dir():
        yield Result(
            "First chart, reference logs",
            [measure.first_chart_seconds(REFERENCE) for _ in range(trials)],
            "s",
            0.7,
        )
    for name, workload in {"small": SMALL, **LARGE}.items():
        ours: dict[str, list[float]] = {log_format: [] for log_format in WRITERS}
        theirs: dict[str, list[float]] = {kind: [] for kind in WANDB_KINDS}
        for _ in range(trials):
            for log_format, samples in ours.items():
                samples.append(measure.first_chart_seconds(prepare(workload, log_format)))
            for kind, samples in theirs.items():
                samples.append(peers.leet_first_chart(workload, kind))
        yield from _worst_first(
            Result(f"First chart, {name}: {kind}", samples, "s", peer=_leet(theirs, kind, 0.6))
            for kind, samples in ours.items()
        )


def load(trials: int) -> Iterator[Result]:
    for name, workload, text_ratio, wandb_ratio, events_ratio in (
        ("long", LONG, 0.2, 0.4, 1),
        ("sweep", SWEEP, 0.1, 0.2, 0.5),
    ):
        loads, label = _loads(workload, trials), f"Loaded, {name}"
        yield from _worst_first(
            Result(f"{label}: {kind}", loads.ours[kind], "s", peer=_leet(loads.leet, kind, wandb_ratio))
            for kind in WANDB_KINDS
        )
        yield Result(f"{label}: jsonl", loads.ours["jsonl"], "s", peer=_leet(loads.leet, "jsonl", text_ratio))
        tensorboard = Peer("TensorBoard", loads.tensorboard, events_ratio)
        yield Result(f"{label}: tensorboard", loads.ours["tensorboard"], "s", peer=tensorboard)


def reopen(trials: int) -> Iterator[Result]:
    for name, workload in LARGE.items():
        for log_format in FORMATS:
            with tempfile.TemporaryDirectory() as cache_home:
                _, *samples = (_load(workload, log_format, cache_home) for _ in range(1 + trials))
            leet = _leet(_loads(workload, trials).leet, log_format, 0.25)
            yield Result(f"Opened again, {name}: {log_format}", samples, "s", peer=leet)


def memory(trials: int) -> Iterator[Result]:
    leet = min(_loads(LONG, trials).leet_peaks, key=lambda peak: peak.proportional)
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
        base_time = Peer("a tenth", [_load(base, "jsonl") for _ in range(trials)], 11)
        base_memory = Peer("a tenth", [peak.proportional for peak in _peaks(base, "jsonl", peak_trials)], 11)
        with measure.app(prepare(workload)) as terminal:
            with usage.peak_memory(terminal, every=0.2) as peak:
                seconds = measure.loaded_and_painted(terminal, workload)
            presses = measure.key_to_paint(terminal, keys.CURSOR_KEYS, redraws_curves=False)
            redraws = measure.key_to_paint(terminal, "+++++", redraws_curves=True)
        yield Result(f"Loaded, {name}", [seconds], "s", peer=base_time)
        megabytes = 400 if workload == SWEEP_TENFOLD else None
        yield Result(f"Peak memory, {name}, PSS", [peak.proportional], "MB", megabytes, peer=base_memory)
        yield from keys.results(f"Cursor key, {name}", presses, keys.CURSOR_MS, keys.CURSOR_KB)
        yield next(keys.results(f"Zoom, {name}", redraws, 50))


def _leet(seconds: dict[str, list[float]], log_format: str, ratio: float) -> Peer:
    """On the same file, or, for a format that LEET does not read, on the kind on which it is quicker."""
    return Peer("LEET", seconds.get(log_format) or min(seconds.values(), key=median), ratio)


def _worst_first(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: median(result.peer.samples) / median(result.samples))


def _load(workload: Workload, log_format: str, cache_home: str | None = None) -> float:
    with measure.app(prepare(workload, log_format), cache_home) as terminal:
        return measure.loaded_and_painted(terminal, workload)


@cache
def _loads(workload: Workload, trials: int) -> LoadMeasurements:
    """rltui and its peers take turns, so that both meet the machine at the same speed."""
    loads = LoadMeasurements(defaultdict(list), defaultdict(list), [], [])
    for _ in range(trials):
        for log_format in ("jsonl", *WANDB_KINDS, "tensorboard"):
            loads.ours[log_format].append(_load(workload, log_format))
            if log_format in WANDB_KINDS:
                seconds, peak = peers.leet_load(workload, log_format)
                loads.leet[log_format].append(seconds)
                loads.leet_peaks.append(peak)
        loads.tensorboard.append(peers.tensorboard_seconds(workload))
    return loads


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
