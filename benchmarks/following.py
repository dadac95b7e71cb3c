"""Following a sweep while every run gains a row a second."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import measure, usage
from benchmarks.report import Result
from benchmarks.workloads import SECONDS_PER_STEP, SWEEP, columns, json_lines

WARM_UP, SECONDS = 5, 20
# The new rows themselves take half a megabyte.
FLAT_MEGABYTES = 5


def follow(_trials: int) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        rows = dict(_live_run(Path(folder), run) for run in range(SWEEP.runs))
        with measure.app(Path(folder)) as terminal:
            measure.loaded(terminal, SWEEP)
            _append(rows, range(WARM_UP))
            memory, written = usage.memory_now(terminal).resident, terminal.bytes_written
            cpu, started = usage.cpu_seconds(terminal), time.perf_counter()
            _append(rows, range(WARM_UP, WARM_UP + SECONDS))
            share = (usage.cpu_seconds(terminal) - cpu) / (time.perf_counter() - started)
            growth = usage.memory_now(terminal).resident - memory
            rate = (terminal.bytes_written - written) / SECONDS
            # An app that fell behind would look cheap.
            last_step = f"step {SWEEP.steps + WARM_UP + SECONDS:,}"
            terminal.wait_for(lambda text: f"{SWEEP.runs} live" in text and last_step in text, 5)
    label = f"Following {SWEEP.runs} live runs"
    yield Result(f"{label}: CPU", [100 * share], "%", 5)
    yield Result(f"{label}: growth in {SECONDS} s, RSS", [growth], "MB", FLAT_MEGABYTES)
    yield Result(f"{label}: written", [rate / 1000], "KB/s")


def _live_run(folder: Path, run: int) -> tuple[Path, list[bytes]]:
    """Its log so far, and the rows that are still to come."""
    more = WARM_UP + SECONDS
    data = columns(replace(SWEEP, steps=SWEEP.steps + more), run, time.time() + more * SECONDS_PER_STEP)
    path = folder / f"run-{run:03}" / "metrics.jsonl"
    path.parent.mkdir()
    path.write_bytes(json_lines(data, 0, SWEEP.steps))
    return path, json_lines(data, SWEEP.steps, SWEEP.steps + more).splitlines(keepends=True)


def _append(rows: dict[Path, list[bytes]], seconds: range) -> None:
    """Spread evenly over each second, as separate jobs would write."""
    due = time.perf_counter()
    for second in seconds:
        for path, lines in rows.items():
            with path.open("ab") as file:
                file.write(lines[second])
            due += 1 / len(rows)
            time.sleep(max(0, due - time.perf_counter()))
