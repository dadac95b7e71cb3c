"""The app on a run with 1 GB of rollouts, beside the same run without them."""

import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import measure, usage
from benchmarks.keys import CURSOR_KEYS, CURSOR_MS
from benchmarks.report import Peer, Result
from benchmarks.samples import GROUP, PROMPTS, STEPS, prepare_rollouts
from benchmarks.terminal import Terminal
from benchmarks.workloads import SMALL, prepare

# About a tenth of the completions have it.
PATTERN = r"half\s+plus\s+half\s+plus\s+sums"
SEARCHED = re.compile(rf"[1-9][\d,]*/{STEPS * PROMPTS * GROUP:,} match")
# "No slower" allows for this much noise.
SAME = 1.1
SAMPLES_TAB = ("5", "]", "]", "]")


def prepare_run() -> Path:
    """The small workload, with the rollouts in its run's folder."""
    rollouts = prepare_rollouts()
    target = rollouts.with_name(f"run-with-{rollouts.stem}")
    if not target.exists():
        partial = target.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        shutil.copytree(prepare(SMALL), partial)
        (partial / "run-000" / "completions.jsonl").hardlink_to(rollouts)
        partial.rename(target)
    return target


def rollouts(trials: int) -> Iterator[Result]:
    bare: dict[str, list[float]] = {"chart": [], "keys": [], "memory": []}
    ours: dict[str, list[float]] = {name: [] for name in (*bare, "search", "next", "escape")}
    pairs = ((prepare(SMALL), bare), (prepare_run(), ours))
    for path, found in pairs * (trials * measure.SHORT_REPEATS):
        found["chart"].append(measure.first_chart_seconds(path))
    for path, found in pairs * trials:
        with measure.app(path) as terminal, usage.peak_memory(terminal, 0.25) as peak:
            measure.loaded(terminal, SMALL)
            found["keys"] += _milliseconds(terminal, CURSOR_KEYS)
            if found is ours:
                _search(terminal, ours)
        found["memory"].append(peak.proportional)
    label = "Rollouts, 1 GB"
    yield Result(f"{label}: first chart", ours["chart"], "s", peer=Peer("without", bare["chart"], SAME))
    keys = Peer("without", bare["keys"], SAME)
    yield Result(f"{label}: cursor key", ours["keys"], "ms", CURSOR_MS, peer=keys)
    yield Result(f"{label}: search", ours["search"], "s", 3)
    yield Result(f"{label}: another match", ours["next"], "ms", 50)
    yield Result(f"{label}: Esc during a search", ours["escape"], "ms", 200)
    added = [peak - without for peak, without in zip(ours["memory"], bare["memory"])]
    yield Result(f"{label}: added memory", added, "MB", 300)


def _milliseconds(terminal: Terminal, keys: str) -> list[float]:
    return [1000 * seconds for seconds, _ in measure.key_to_paint(terminal, keys, redraws_curves=False)]


def _search(terminal: Terminal, found: dict[str, list[float]]) -> None:
    terminal.press(*SAMPLES_TAB)
    terminal.wait_for(
        lambda text: "Solve problem" in text and "indexing" not in text, 60, quiet=measure.QUIET
    )
    terminal.press("/")
    sent = terminal.send(f"{PATTERN}\r")
    # Progress is painted more often than this, so pyte runs only once the search has ended.
    found["search"].append(terminal.wait_for(SEARCHED, 60, quiet=0.6) - sent)
    found["next"] += _milliseconds(terminal, "," * 6)
    terminal.press("esc", "/")
    terminal.send(f"{PATTERN}\r")
    time.sleep(0.6)
    terminal.wait_for("searching")
    sent = terminal.send("\x1b")
    found["escape"].append(1000 * (terminal.wait_for(lambda text: "searching" not in text, quiet=0.1) - sent))
