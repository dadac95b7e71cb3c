"""What is measured, on which logs, and against which targets."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks import measure
from benchmarks.report import Result
from benchmarks.samples import samples
from benchmarks.tree import RUNS, prepare_tree
from benchmarks.workloads import LONG, REFERENCE, SMALL, SWEEP, Workload, prepare

IDLE_SECONDS = 5


def start(trials: int) -> Iterator[Result]:
    if REFERENCE.is_dir():
        yield _first_chart("First chart, reference logs", REFERENCE, trials, target=0.7)
    yield _first_chart("First chart, small", prepare(SMALL), trials)


def load(trials: int) -> Iterator[Result]:
    yield from _load("long", LONG, trials, seconds=1.5, megabytes=220)
    yield from _load("sweep", SWEEP, trials)


def cursor(trials: int) -> Iterator[Result]:
    yield from _keys("Cursor key, long", LONG, "h" * 8 + "l" * 4, trials, target=16, redraws_curves=False)


def redraw(trials: int) -> Iterator[Result]:
    # Each key goes one way only, to a view that no cache can hold yet.
    yield from _keys("Smoothing, long", LONG, "}}}", trials, target=50)
    yield from _keys("Zoom, long", LONG, "+++++", trials, target=50)
    yield from _keys("Another run, sweep", SWEEP, "j" * 8, trials, target=50)


def compare(trials: int) -> Iterator[Result]:
    many = Workload(runs=1000, steps=200, metrics=30)
    for label, keys in (
        ("Sort", "sssS"),
        ("Filter", ["/", *"run-0", "\x15", *"reward>0.75"]),
        ("Page", ["\x1b[6~"] * 6),
    ):
        yield next(_keys(f"{label}, 1,000 runs", many, keys, trials, 50, redraws_curves=False, before="g"))
    yield next(_keys("Four overlaid runs, zoom", SWEEP, "++++", trials, 100, before="g j j j"))


def idle(trials: int) -> Iterator[Result]:
    for name, workload in (("long", LONG), ("sweep", SWEEP)):
        with measure.app(prepare(workload)) as terminal:
            measure.loaded(terminal, workload.steps)
            samples = [measure.idle(terminal, IDLE_SECONDS) for _ in range(trials)]
        # Summed, because a median would hide a rare repaint.
        yield Result(
            f"Idle, {name}: written in {trials * IDLE_SECONDS} s", [sum(n for n, _ in samples)], "B", 0
        )
        yield Result(f"Idle, {name}: CPU", [100 * share for _, share in samples], "%", 1)


def parse(trials: int) -> Iterator[Result]:
    """Reading alone, in one process, as the app's workers do it."""
    scalars = LONG.steps * LONG.metrics
    for log_format, target in (
        ("jsonl", None),
        ("csv", 100),
        ("console", 30),
        ("tensorboard", 1),
        ("wandb", None),
    ):
        (path,) = (path for path in prepare(LONG, log_format).rglob("*") if path.is_file())
        is_text = log_format in ("jsonl", "csv", "console")
        amount, unit = (path.stat().st_size, "MB/s") if is_text else (scalars, "M/s")
        rates = [amount / 1e6 / measure.parse_seconds(path) for _ in range(trials)]
        yield Result(f"Parsing, long: {log_format}", rates, unit, target, at_least=True)


def tree(trials: int) -> Iterator[Result]:
    seconds = [measure.listing_seconds(prepare_tree(), RUNS) for _ in range(trials)]
    yield Result("rltui ls, 50,000 files with 200 runs", seconds, "s", 2)


def rules(trials: int) -> Iterator[Result]:
    for name, workload, target in (("long", LONG, 200), ("sweep", SWEEP, 2000)):
        samples = [1000 * measure.judging_seconds(prepare(workload)) for _ in range(trials)]
        yield Result(f"All rules, {name}", samples, "ms", target)


CASES: dict[str, Callable[[int], Iterator[Result]]] = {
    case.__name__: case for case in (start, load, cursor, redraw, compare, idle, parse, tree, rules, samples)
}


def _first_chart(label: str, path: Path, trials: int, target: float | None = None) -> Result:
    samples = []
    for _ in range(trials):
        with measure.app(path) as terminal:
            samples.append(measure.first_chart(terminal))
    return Result(label, samples, "s", target)


def _load(
    name: str, workload: Workload, trials: int, seconds: float | None = None, megabytes: float | None = None
) -> Iterator[Result]:
    times, peaks = [], []
    for _ in range(trials):
        with measure.app(prepare(workload)) as terminal:
            times.append(measure.loaded(terminal, workload.steps))
            peaks.append(measure.peak_memory(terminal) / 1e6)
    yield Result(f"Loaded, {name}", times, "s", seconds)
    yield Result(f"Loaded, {name}: peak memory", peaks, "MB", megabytes)


def _keys(
    label: str,
    workload: Workload,
    keys: Sequence[str],
    trials: int,
    target: float,
    redraws_curves: bool = True,
    before: str = "",
) -> Iterator[Result]:
    samples = []
    for _ in range(trials):
        with measure.app(prepare(workload)) as terminal:
            measure.loaded(terminal, workload.steps)
            terminal.send(before)
            samples += measure.key_to_paint(terminal, keys, redraws_curves=redraws_curves)
    yield Result(f"{label}: key to paint", [1000 * seconds for seconds, _ in samples], "ms", target)
    yield Result(f"{label}: written", [written / 1000 for _, written in samples], "KB")
