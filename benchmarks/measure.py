"""Time the app from outside, by what reaches its terminal."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.terminal import BRAILLE, RLTUI, Terminal, fresh_home, is_loaded
from benchmarks.usage import cpu_seconds
from benchmarks.workloads import Workload
from rltui.findings.checker import check_run
from rltui.loading.loader import read_once
from rltui.loading.log_reader import LogReader
from rltui.model.run import LoadOptions

SIZE = (160, 45)
LOAD_TIMEOUT = 240
# A repaint has ended after this long without output.
QUIET = 0.25
# Times as many trials, for rows that compare two short times: the machine's speed varies more than they do.
SHORT_REPEATS = 5
# Several cells, because a spinner is one.
CURVE = re.compile(BRAILLE.pattern + "{3}")
_BRAILLE_BYTES = re.compile(rb"\xe2[\xa0-\xa3]")


class MeasurementError(Exception):
    """The app did not do the work that was to be timed."""


@contextmanager
def app(path: Path, cache: str | None = None) -> Iterator[Terminal]:
    """With no saved view, and with an empty cache unless one is given."""
    with tempfile.TemporaryDirectory() as home:
        env = fresh_home(Path(home)) | ({"XDG_CACHE_HOME": cache} if cache else {})
        with Terminal([RLTUI, path], SIZE, env) as terminal:
            yield terminal


def first_chart(terminal: Terminal) -> float:
    """Seconds from the start of the process."""
    # The raw bytes are watched first, so that pyte takes no CPU from the start.
    while len(_BRAILLE_BYTES.findall(bytes(terminal.output))) < 100 and not gave_up(terminal):
        time.sleep(0.01)
    return terminal.wait_for(CURVE) - terminal.started


def first_chart_seconds(path: Path) -> float:
    with app(path) as terminal:
        return first_chart(terminal)


def gave_up(terminal: Terminal) -> bool:
    return terminal.process.poll() is not None or time.perf_counter() > terminal.started + LOAD_TIMEOUT


def loaded(terminal: Terminal, workload: Workload) -> float:
    """Seconds from the start of the process until all is read, with the cursor on the last step."""

    def loaded_to_the_last_step(text: str) -> bool:
        top = text.partition("\n")[0]
        return is_loaded(text) and f" {workload.runs:,} run" in top and f"step {workload.steps:,}" in top

    return terminal.wait_for(loaded_to_the_last_step, LOAD_TIMEOUT, quiet=QUIET) - terminal.started


def last_paint(terminal: Terminal) -> float:
    """Seconds from the start of the process to the paint after which it rests for a second."""
    while not gave_up(terminal):
        before = cpu_seconds(terminal)
        time.sleep(1)
        if cpu_seconds(terminal) - before < 0.1 and terminal.last_read < time.perf_counter() - 1:
            return terminal.last_read - terminal.started
    raise MeasurementError(f"the program never came to rest:\n{terminal.text}")


def loaded_and_painted(terminal: Terminal, workload: Workload) -> float:
    """As LEET is timed. For rltui, the last paint brings the verdicts."""
    seconds, loaded_at = last_paint(terminal), loaded(terminal, workload)
    return seconds if seconds >= loaded_at else last_paint(terminal)


def key_to_paint(terminal: Terminal, keys: Sequence[str], *, redraws_curves: bool) -> list[tuple[float, int]]:
    """For each key, the seconds from its write to the repaint's last byte, and the bytes.

    A key that changes nothing, as at the end of a range, is not counted: it would flatter the median.
    """

    def view() -> object:
        return BRAILLE.findall(terminal.text) if redraws_curves else terminal.text

    samples = []
    terminal.settle(0.5)
    for key in keys:
        before, written = view(), terminal.bytes_written
        sent = terminal.send(key)
        while terminal.last_read < sent and time.perf_counter() < sent + 2:
            time.sleep(0.02)
        terminal.settle(QUIET)
        ended = terminal.last_read
        if view() == before:
            # The curves may only be late, and must not be counted against the next key.
            terminal.settle(2)
            ended = terminal.last_read
        if view() != before:
            samples.append((ended - sent, terminal.bytes_written - written))
    if not samples:
        raise MeasurementError(f"the keys {keys} changed nothing:\n{terminal.text}")
    return samples


def idle(terminal: Terminal, seconds: float) -> tuple[int, float]:
    """The bytes written, and the share of one core used, while no key is pressed."""
    terminal.settle(1)
    written, cpu, started = terminal.bytes_written, cpu_seconds(terminal), time.perf_counter()
    time.sleep(seconds)
    return terminal.bytes_written - written, (cpu_seconds(terminal) - cpu) / (time.perf_counter() - started)


def parse_seconds(path: Path) -> float:
    log, started = LogReader(path, named=True), time.perf_counter()
    while log.poll(final=True):
        pass
    if not log.row_count or log.problems():
        raise MeasurementError(f"{path} was not read whole: {log.problems()}")
    return time.perf_counter() - started


def checking_seconds(path: Path) -> float:
    # Read anew each time, so that nothing is cached.
    runs = read_once([path], LoadOptions()).runs
    started = time.perf_counter()
    if failures := [failure for run in runs for failure in check_run(run).failures]:
        raise MeasurementError(failures[0])
    return time.perf_counter() - started


def listing_seconds(path: Path, runs: int) -> float:
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        listed = subprocess.run(
            [RLTUI, "ls", path], capture_output=True, env=os.environ | fresh_home(Path(home))
        )
        seconds = time.perf_counter() - started
    if sum(b" has the " not in line for line in listed.stdout.splitlines()) != runs + 1:  # names the best run
        raise MeasurementError(f"not all {runs} runs were listed:\n{listed.stderr.decode()}")
    return seconds
