"""Runs every rule on a run."""

from __future__ import annotations

from rltui.findings.model import WARNING, Finding, Report
from rltui.metrics.words import duration
from rltui.runs.run import Run


def judge(run: Run) -> Report:
    return Report()


def stalled(run: Run, now: float) -> Finding | None:
    quiet = run.quiet_for(now)
    if not run.growth or run.state(now) != "idle" or quiet < 600:
        return None
    step = run.last_step
    return Finding("stalled", WARNING, None, step, step, True, f"No new row for {duration(quiet)}", "Check the job.")
