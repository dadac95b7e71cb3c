"""Key to paint, once everything is loaded."""

from collections.abc import Iterator, Sequence

from benchmarks import measure
from benchmarks.report import Result
from benchmarks.workloads import LONG, SWEEP, Workload, prepare

CURSOR_KEYS = "h" * 8 + "l" * 4
CURSOR_MS, CURSOR_KB = 16, 8

Presses = list[tuple[float, int]]


def cursor(trials: int) -> Iterator[Result]:
    presses = _presses(LONG, CURSOR_KEYS, trials, redraws_curves=False)
    yield from results("Cursor key, long", presses, CURSOR_MS, CURSOR_KB)


def redraw(trials: int) -> Iterator[Result]:
    # Each key goes one way only, to a view that no cache can hold yet.
    yield from results("Smoothing, long", _presses(LONG, "}}}", trials), 50)
    yield from results("Zoom, long", _presses(LONG, "+++++", trials), 50)
    yield from results("Another run, sweep", _presses(SWEEP, "j" * 8 * trials, 1), 50)


def compare(trials: int) -> Iterator[Result]:
    many = Workload(runs=1000, steps=200, metrics=30)
    for label, keys in (
        ("Sort", "sssS"),
        ("Filter", ["/", *"run-0", "\x15", *"reward>0.75"]),
        ("Page", ["\x1b[6~"] * 6),
    ):
        presses = _presses(many, keys, 1, redraws_curves=False, before="g")
        yield next(results(f"{label}, 1,000 runs", presses, 50))
    yield next(results("Four overlaid runs, zoom", _presses(SWEEP, "++++", trials, before="g j j j"), 100))


def results(label: str, presses: Presses, ms: float, kilobytes: float | None = None) -> Iterator[Result]:
    yield Result(f"{label}: key to paint", [1000 * seconds for seconds, _ in presses], "ms", ms)
    yield Result(f"{label}: written", [written / 1000 for _, written in presses], "KB", kilobytes)


def _presses(
    workload: Workload, keys: Sequence[str], trials: int, redraws_curves: bool = True, before: str = ""
) -> Presses:
    presses = []
    for _ in range(trials):
        with measure.app(prepare(workload)) as terminal:
            measure.loaded(terminal, workload)
            terminal.send(before)
            presses += measure.key_to_paint(terminal, keys, redraws_curves=redraws_curves)
    return presses
