"""Replays labelled runs row by row through the decision of `check --follow`.

`python -m benchmarks.replay [FOLDER...]`, where each folder holds a `manifest.json`.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import click
from msgspec.structs import replace as replace_fields

from benchmarks.accuracy import FOLDERS
from rltui.cli.check.follow import stopping_findings
from rltui.findings.checker import check_run
from rltui.findings.finding import CRITICAL, SEVERITIES, WARNING, CheckResult, Finding
from rltui.loading.loader import read_once
from rltui.model.history import History
from rltui.model.run import LoadOptions, Run

# A longer run is checked at every nth row, so that it has no more checks than this.
MAX_CHECKS = 500


class Told(NamedTuple):
    step: float  # the last one logged at the time
    finding: Finding


class Delay(NamedTuple):
    onset: float
    raised: float
    rows: int


@dataclass
class Replay:
    name: str
    case: dict[str, Any]  # its entry in the manifest
    run: Run
    stride: int
    results: list[tuple[float, CheckResult]]  # by the last step logged

    def first_stop(self, fail_on: str) -> Told | None:
        level = SEVERITIES.index(fail_on)
        stops = (Told(step, one) for step, result in self.results for one in stopping_findings(result, level))
        return next(stops, None)

    def alarms(self) -> Iterator[Told]:
        return (Told(step, alarm) for step, result in self.results for alarm in result.alarms)

    def delay(self, must: dict[str, Any]) -> Delay | None:
        """A label gives a range, so the onset is the earlier of the first and the last date told in it."""
        low, high = must["onset"]
        dated = [
            (step, alarm.start_step or 0)
            for step, alarm in self.alarms()
            if alarm.kind == must["kind"] and low <= (alarm.start_step or 0) <= high
        ]
        if not dated:
            return None
        raised, onset, steps = dated[0][0], min(dated[0][1], dated[-1][1]), self.run.history.steps
        return Delay(onset, raised, int(((steps > onset) & (steps <= raised)).sum()))

    def withdrawn(self) -> dict[str, list[float]]:
        """By kind, the steps that had an alarm of which the whole run has none, ongoing or ended."""
        kept = {alarm.kind for alarm in self.results[-1][1].alarms}
        steps: dict[str, list[float]] = {}
        for step, alarm in self.alarms():
            if alarm.kind not in kept:
                steps.setdefault(alarm.kind, []).append(step)
        return steps


def run_until(run: Run, step: float) -> Run:
    """The run as it was just after this step, with no sign of how it ends."""
    whole = run.history
    cut = {name: series.between(None, step) for name, series in whole.series.items()}
    history = History(
        series={name: series for name, series in cut.items() if len(series)},
        steps=whole.steps[whole.steps <= step],
        step_key=whole.step_key,
        clock=(whole.clock and whole.clock.between(None, step)) or None,
        info=replace_fields(whole.info, outcome=None, reason=None, failure_offset=None, summary={}),
        resumes=tuple(resume for resume in whole.resumes if resume <= step),
    )
    return replace(run, history=history, checkpoints=tuple(c for c in run.checkpoints if c.step <= step))


def replay(name: str, case: dict[str, Any], run: Run, max_checks: int = MAX_CHECKS) -> Replay:
    stride = max(1, math.ceil(len(run.history.steps) / max_checks))
    steps = run.history.steps[stride - 1 : -1 : stride].tolist()
    results = [(step, check_run(run_until(run, step))) for step in steps]
    return Replay(name, case, run, stride, [*results, (run.last_step or 0, check_run(run))])


def labelled_runs(folders: Sequence[Path]) -> Iterator[tuple[str, dict[str, Any], Run]]:
    for folder in folders:
        for case in json.loads((folder / "manifest.json").read_text()):
            runs = read_once([folder / case["case"]], LoadOptions()).runs if "must" in case else ()
            for run in runs:
                yield f"{folder.name}/{case['case']}" + f":{run.name}" * (len(runs) > 1), case, run


def _print_false_stops(replays: Sequence[Replay], fail_on: str) -> None:
    healthy = [one for one in replays if one.case.get("healthy")]
    stops = [(one, stop) for one in healthy if (stop := one.first_stop(fail_on))]
    print(f"\nHealthy runs that exit 1 with --fail-on {fail_on}: {len(stops)} of {len(healthy)}")
    for one, (step, finding) in stops:
        allowed = "; its label allows the kind" * (finding.kind in one.case.get("may", ()))
        print(f"  {one.name}: {finding.kind} at step {step:.10g} of {one.run.last_step or 0:.10g}{allowed}")


def _print_delays(replays: Sequence[Replay]) -> None:
    print(f"\n{'Fault':<46}{'onset':>10}{'raised':>10}{'steps later':>13}{'rows later':>12}")
    delays: list[Delay | None] = []
    for one in replays:
        for must in one.case["must"]:
            delays.append(delay := one.delay(must))
            print(f"  {one.name + ' ' + must['kind']:<44}", end="")
            if delay is None:
                print(f"{'never':>20}")
            else:
                onset, raised, rows = delay
                print(f"{onset:>10.10g}{raised:>10.10g}{raised - onset:>13.10g}{rows:>12}")
    print(
        f"Faults raised with their onset in range: {len(found := [*filter(None, delays)])} of {len(delays)}"
    )
    if found:
        steps, rows_later = median(d.raised - d.onset for d in found), median(d.rows for d in found)
        print(f"Median delay: {steps:.10g} steps, {rows_later:g} logged rows")


def _print_withdrawn(replays: Sequence[Replay]) -> None:
    withdrawn = [(one, kind, steps) for one in replays for kind, steps in one.withdrawn().items()]
    print(f"\nAlarms that the whole run no longer has, not even as ended: {len(withdrawn)}")
    for one, kind, steps in withdrawn:
        note = "; now a note" * any(finding.kind == kind for finding in one.results[-1][1].findings)
        name = one.name + " (healthy)" * bool(one.case.get("healthy"))
        print(
            f"  {name}: {kind} at {len(set(steps))} checks, steps {steps[0]:.10g} to {steps[-1]:.10g}{note}"
        )


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--max-checks", type=click.IntRange(min=1), default=MAX_CHECKS, help="Of one run.")
def main(folders: Sequence[Path], max_checks: int) -> None:
    for folder in folders:
        if not (folder / "manifest.json").is_file():
            raise click.UsageError(f"{folder} has no manifest.json")
    folders = folders or [folder for folder in FOLDERS if (folder / "manifest.json").is_file()]
    replays = [replay(*labelled, max_checks) for labelled in labelled_runs(folders)]
    if not replays:
        print(f"No labelled runs in {', '.join(map(str, folders or FOLDERS))}")
        return
    strides = [one.stride for one in replays if one.stride > 1]
    print(f"Runs replayed: {len(replays)}, in {sum(len(one.results) for one in replays)} checks")
    if strides:
        every = f"checked every {min(strides)} to {max(strides)} rows"
        print(f"Runs of over {max_checks} rows: {len(strides)}, {every}")
    for failure in sorted(
        {cause for one in replays for _, result in one.results for cause in result.failures}
    ):
        print(f"Error: {failure}")
    _print_false_stops(replays, CRITICAL)
    _print_false_stops(replays, WARNING)
    _print_delays(replays)
    _print_withdrawn(replays)


if __name__ == "__main__":
    main()
