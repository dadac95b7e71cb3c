"""Very many runs or metrics, and what verdicts add to `ls`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import measure, usage
from benchmarks.report import Peer, Result
from benchmarks.terminal import fresh_home
from benchmarks.workloads import SWEEP, Workload, prepare

SMALL_RUNS, A_TENTH_OF_THEM = Workload(10_000, 100, 10), Workload(1_000, 100, 10)
MANY_METRICS, A_TENTH_OF_THE_METRICS = Workload(1, 100, 5_000), Workload(1, 100, 500)
CHECKING_SECONDS = 5
_RLTUI = "from rltui.cli.main import main; main()"
# The rules are neither imported nor run, and every run gets the same verdict.
_RLTUI_WITHOUT_VERDICTS = f"""
import sys
from types import SimpleNamespace as Fake
result = Fake(diagnosis=Fake(verdict="learning"))
sys.modules["rltui.findings.checker"] = Fake(check_run=lambda run: result)
{_RLTUI}"""


def export(trials: int) -> Iterator[Result]:
    def seconds(workload: Workload) -> list[float]:
        lines = workload.steps * workload.metrics
        return [_seconds(_RLTUI, ["export", "--long", prepare(workload)], lines) for _ in range(trials)]

    a_tenth = Peer("a tenth", seconds(A_TENTH_OF_THE_METRICS), 10)
    yield Result("export --long, 5,000 metrics", seconds(MANY_METRICS), "s", peer=a_tenth)


def verdicts(trials: int) -> Iterator[Result]:
    arguments: list[str | Path] = ["ls", prepare(SWEEP)]
    with tempfile.TemporaryDirectory() as filled:
        _seconds(_RLTUI, arguments, SWEEP.runs, filled)
        for label, cache in (("ls with verdicts, sweep", None), ("The same, from the cache", filled)):
            ours, without = [], []
            for _ in range(trials * measure.SHORT_REPEATS):
                ours.append(_seconds(_RLTUI, arguments, SWEEP.runs, cache))
                without.append(_seconds(_RLTUI_WITHOUT_VERDICTS, arguments, SWEEP.runs, cache))
            yield Result(label, ours, "s", peer=Peer("without", without, 1.3))


def many_runs(trials: int) -> Iterator[Result]:
    first_charts, seconds, a_tenth, megabytes = [], [], [], []
    for _ in range(trials):
        with measure.app(prepare(A_TENTH_OF_THEM)) as terminal:
            a_tenth.append(measure.loaded(terminal, A_TENTH_OF_THEM))
        with measure.app(prepare(SMALL_RUNS)) as terminal, usage.peak_memory(terminal, every=0.5) as peak:
            first_charts.append(measure.first_chart(terminal))
            seconds.append(measure.loaded(terminal, SMALL_RUNS))
            # The verdicts come in after the load, and take memory too.
            time.sleep(CHECKING_SECONDS)
        megabytes.append(peak.proportional)
    yield Result("First chart, 10,000 runs", first_charts, "s", 1)
    yield Result("Loaded, 10,000 runs", seconds, "s", 10, peer=Peer("a tenth", a_tenth))
    yield Result("Peak memory, 10,000 runs, PSS", megabytes, "MB", 1000)


def _seconds(program: str, arguments: list[str | Path], lines: int, cache: str | None = None) -> float:
    """It must print at least that many lines, and no warning."""
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | fresh_home(Path(home)) | ({"XDG_CACHE_HOME": cache} if cache else {})
        started = time.perf_counter()
        done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, env=env)
        seconds = time.perf_counter() - started
    if done.returncode or done.stderr or done.stdout.count(b"\n") < lines:
        raise measure.MeasurementError(f"rltui {arguments[0]} failed or warned:\n{done.stderr.decode()}")
    return seconds
