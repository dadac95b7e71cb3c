"""Time W&B LEET, TensorBoard and polars, offline and on the values that rltui gets."""

import json
import re
import subprocess
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks import measure, usage
from benchmarks.measure import SIZE, MeasurementError
from benchmarks.terminal import KEYS, Terminal, fresh_home
from benchmarks.workloads import CHECKOUT, ENDED, Workload, columns, prepare

POLARS_READERS = {"jsonl": "read_ndjson", "csv": "read_csv"}
_POLARS_TRIAL = """
import sys, time, polars
started = time.perf_counter()
rows = len(getattr(polars, sys.argv[1])(sys.argv[2]))
print(time.perf_counter() - started, rows)
"""
_WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def leet_first_chart(workload: Workload, log_format: str) -> float:
    with _leet(workload, log_format) as terminal:
        return measure.first_chart(terminal)


def leet_load(workload: Workload, log_format: str) -> tuple[float, usage.Memory]:
    """Seconds to its last paint before it goes idle, and its peak memory.

    Its screen gives the state of one run only, so the bytes that it read vouch for the others.
    """
    size = sum(path.stat().st_size for path in prepare(workload, log_format).rglob("*.wandb"))
    with _leet(workload, log_format) as terminal, usage.peak_memory(terminal, every=0.5) as peak:
        terminal.wait_for(re.compile(rf"Runs \[(\d+-\d+ of )?{workload.runs}\b"))
        if workload.runs > 1:
            terminal.send(KEYS["ctrl+a"])
            terminal.wait_for("Press y to confirm")
            terminal.send("y")
        seconds = measure.last_paint(terminal)
        if psutil.LINUX and sum(each.io_counters().read_chars for each in usage.processes(terminal)) < size:
            raise MeasurementError(f"LEET came to rest before it had read every run:\n{terminal.text}")
        # pyte lacks some of LEET's cursor moves, and a resize has the screen drawn afresh.
        terminal.resize(SIZE[0], SIZE[1] + 1)
        # The state comes from the file's last record, and the step from its summaries.
        last_step = rf".*_step +{workload.steps}\b" if log_format == "wandb" else ""
        terminal.wait_for(re.compile(f"State: Finished{last_step}", re.DOTALL))
    return seconds, peak


def tensorboard_seconds(workload: Workload) -> float:
    """From its start until its API returns the last step of every run."""
    folder = prepare(workload, "tensorboard")
    last_tag = list(columns(Workload(1, 1, workload.metrics), 0, ENDED))[-1]
    argv = [_program("tensorboard"), "--logdir", folder, "--host", "127.0.0.1", "--port", "0"]
    with tempfile.TemporaryDirectory() as home, Terminal(argv, SIZE, {"TMPDIR": home}) as terminal:
        terminal.wait_for(address := re.compile(r"http://127\.0\.0\.1:\d+/"), 60)
        scalars = address.findall(terminal.text)[0] + "data/plugin/scalars/scalars?"
        for run in sorted(folder.iterdir()):
            url = scalars + urllib.parse.urlencode({"run": run.name, "tag": last_tag})
            while _last_step(url) != workload.steps:
                if measure.gave_up(terminal):
                    raise MeasurementError(f"TensorBoard never served all of {run.name}:\n{terminal.text}")
                time.sleep(0.05)
        return time.perf_counter() - terminal.started


def polars_seconds(path: Path, log_format: str, rows: int) -> float:
    """The read alone, without the import, on all cores."""
    command = [_program("python"), "-c", _POLARS_TRIAL, POLARS_READERS[log_format], path]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.stdout.split()[1:] != [str(rows)]:
        raise MeasurementError(f"polars did not read {path} whole:\n{done.stderr}")
    return float(done.stdout.split()[0])


def _program(name: str) -> Path:
    if not (path := CHECKOUT / ".venv-peers" / "bin" / name).exists():
        raise MeasurementError(f"{path} is missing; `make bench` installs it")
    return path


@contextmanager
def _leet(workload: Workload, log_format: str) -> Iterator[Terminal]:
    """In a new folder of links: it wants the runs side by side, and saves its selection among them."""
    with tempfile.TemporaryDirectory() as home:
        runs = Path(home) / "wandb"
        for path in prepare(workload, log_format).rglob("*.wandb"):
            (runs / path.parent.name).mkdir(parents=True)
            (runs / path.parent.name / path.name).symlink_to(path)
        env = {"HOME": home, "WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
        with Terminal([_program("wandb"), "leet", runs], SIZE, env | fresh_home(Path(home))) as terminal:
            yield terminal


def _last_step(url: str) -> int | None:
    try:
        with _WITHOUT_PROXY.open(url, timeout=60) as reply:
            points = json.load(reply)
    except urllib.error.URLError:
        return None
    return points[-1][1] if points else None
