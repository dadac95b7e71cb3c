"""Key to paint, once everything is loaded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchmarks import measure
from benchmarks.report import Peer, Result
from benchmarks.terminal import Terminal
from benchmarks.workloads import LONG, SWEEP, Workload, prepare

CURSOR_KEYS = "h" * 8 + "l" * 4
CURSOR_MS, CURSOR_KB = 16, 8
# Each goes to a view that no cache holds: a series keeps only its latest smoothing.
REDRAWING_KEYS: dict[str, Sequence[str]] = {
    "Page": ["\x1b[6~"] * 8,
    "Another run": "j" * 8,
    "Smoothing": "{{{}}}",
    "Zoom": "++++",
}
REDRAW_MS = 16
BUSY_SHARE = 0.05  # of a core

Presses = list[tuple[float, int]]


def cursor(trials: int) -> Iterator[Result]:
    presses = _presses(LONG, CURSOR_KEYS, trials, redraws_curves=False)
    yield from results("Cursor key, long", presses, CURSOR_MS, CURSOR_KB)


def redraw(trials: int) -> Iterator[Result]:
    yield from _beside_cursor("long", LONG, ("Smoothing", "Zoom"), trials)
    yield from _beside_cursor("sweep", SWEEP, ("Another run",), trials)


def compare(trials: int) -> Iterator[Result]:
    many = Workload(runs=1000, steps=200, metrics=30)
    for label, keys in (("Sort", "sssS"), ("Filter", ["/", *"run-0", "\x15", *"reward>0.75"])):
        presses = _presses(many, keys, 1, redraws_curves=False, before="g")
        yield next(results(f"{label}, 1,000 runs", presses, 50))
    yield from _beside_cursor("1,000 runs", many, ("Page",), 1)
    yield next(results("Four overlaid runs, zoom", _presses(SWEEP, "++++", trials, before="g j j j"), 100))


def many_keys(_trials: int) -> Iterator[Result]:
    yield from _beside_cursor("10,000 runs", Workload(10_000, 100, 10), tuple(REDRAWING_KEYS), 1)


def _beside_cursor(name: str, workload: Workload, actions: Sequence[str], trials: int) -> Iterator[Result]:
    """Against the cursor key in the same app, which redraws no curve."""
    times: dict[str, list[float]] = {action: [] for action in (*actions, "cursor")}
    for _ in range(trials):
        with _idle_app(workload, "g") as terminal:
            for action, own in times.items():
                keys = REDRAWING_KEYS.get(action, CURSOR_KEYS[:6])
                presses = measure.key_to_paint(terminal, keys, redraws_curves=action in REDRAWING_KEYS)
                own += [1000 * seconds for seconds, _ in presses]
    for action in actions:
        peer = Peer("cursor", times["cursor"])
        yield Result(f"{action}, {name}: key to paint", times[action], "ms", REDRAW_MS, peer=peer)


def results(label: str, presses: Presses, ms: float, kilobytes: float | None = None) -> Iterator[Result]:
    yield Result(f"{label}: key to paint", [1000 * seconds for seconds, _ in presses], "ms", ms)
    yield Result(f"{label}: written", [written / 1000 for _, written in presses], "KB", kilobytes)


def _presses(
    workload: Workload, keys: Sequence[str], trials: int, redraws_curves: bool = True, before: str = ""
) -> Presses:
    presses = []
    for _ in range(trials):
        with _idle_app(workload, before) as terminal:
            presses += measure.key_to_paint(terminal, keys, redraws_curves=redraws_curves)
    return presses


@contextmanager
def _idle_app(workload: Workload, keys: str) -> Iterator[Terminal]:
    """With every verdict in: one that is painted after a key would be timed as part of it."""
    with measure.app(prepare(workload)) as terminal:
        measure.loaded(terminal, workload)
        terminal.send(keys)
        while measure.idle(terminal, 1)[1] > BUSY_SHARE and not measure.gave_up(terminal):
            pass
        yield terminal
