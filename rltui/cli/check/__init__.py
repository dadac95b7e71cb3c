"""`rltui check`: what is going wrong, once or for as long as a job runs."""

from __future__ import annotations

import sys
import time
from dataclasses import replace
from typing import Any

import click

from rltui.cli.check.follow import RunWatcher
from rltui.cli.check.report import partial_reading_lines, report_lines
from rltui.cli.formula_options import alert_option
from rltui.cli.formulas import report_mistakes
from rltui.cli.json_output import diagnosis_json, finding_json, print_json, runs_json, step_value
from rltui.cli.notify import notify_command, notify_option
from rltui.cli.options import RunSource, json_option, reads_runs
from rltui.cli.output import as_typed, print_lines, terminal_width, warn
from rltui.cli.reading import measuring, read_runs
from rltui.cli.where import FollowedFilter, matching_runs, matching_with_measures, where_option
from rltui.display.findings import example_text, heading
from rltui.findings.background import with_clock_findings
from rltui.findings.checker import check_run
from rltui.findings.finding import CRITICAL, SEVERITIES, WARNING, CheckResult, Finding
from rltui.jobs.monitor import with_jobs
from rltui.loading.measured_runs import CatalogMeasurer
from rltui.metrics.formula_mistakes import mistakes_in_values
from rltui.model.catalog import Catalog
from rltui.model.problem import Problem
from rltui.model.run import Run
from rltui.text.lines import escape_controls

NEVER = "never"


@click.command("check", short_help="Diagnose each run: what happened, since when, and what to do.")
@reads_runs
@where_option
@alert_option
@click.option(
    "--fail-on",
    type=click.Choice([WARNING, CRITICAL, NEVER]),
    default=CRITICAL,
    show_default=True,
    help="The lowest severity that gives exit status 1. With never, --follow watches a sweep to its end.",
)
@click.option(
    "--follow",
    is_flag=True,
    help="Keep watching, until the runs finish or have an ongoing finding of that severity.",
)
@click.option(
    "--wait-for-new",
    is_flag=True,
    help="With --follow, judge only the runs that appear or gain rows from now on.",
)
@click.option(
    "--idle-timeout",
    type=click.FloatRange(min=0),
    metavar="SECONDS",
    help="With --follow, end with status 0 after this long without a new row.",
)
@notify_option
@click.option("-v", "--verbose", is_flag=True, help="Add the notes, each finding's advice, and every run.")
@json_option
def command(
    source: RunSource,
    where: str,
    fail_on: str,
    follow: bool,
    wait_for_new: bool,
    idle_timeout: float | None,
    notify: str | None,
    verbose: bool,
    as_json: bool,
) -> None:
    """Diagnose each run, with the findings that show it and the checkpoint to keep.

    Several runs are listed first, a line each, the worst first. The verdicts are failing, unstable, flat,
    unknown, too-early, learning and solved.

    \b
    Examples:
      rltui check ./runs
      rltui check ./runs --where verdict=failing
      rltui check ./runs --alert 'kl > 0.5 for 5 steps'
      rltui check ./runs/tonight --follow --wait-for-new --idle-timeout 3600
      if [ $? -eq 1 ]; then scancel "$JOB"; fi
      rltui check ./sweep --follow --fail-on never --notify 'cat >> events.jsonl'
    """
    level = (*SEVERITIES, NEVER).index(fail_on)
    measurer = CatalogMeasurer(is_bounded=True)
    if follow:
        with notify_command(notify or source.options.settings.notify) as notifier:
            watcher = RunWatcher(
                source,
                measurer,
                level,
                idle_timeout,
                lambda run, finding: _announce(run, finding, as_json),
                wait_for_new,
                FollowedFilter(where, expects_new_runs=wait_for_new),
                notifier.send if notifier else None,
            )
            failed = watcher.watch()
        catalog, results = watcher.catalog, watcher.results
    elif wait_for_new:
        raise click.UsageError("--wait-for-new needs --follow")
    elif notify is not None:
        raise click.UsageError("--notify needs --follow")
    elif idle_timeout is not None:
        raise click.UsageError("--idle-timeout needs --follow")
    else:
        catalog = matching_with_measures(
            with_jobs(read_runs(source)),
            where,
            lambda runs: matching_runs(runs, where, time.time()),
            lambda read: measuring(read, measurer.measure),
        )
        formulas = source.options.formulas
        report_mistakes(mistakes_in_values(formulas.alerts, formulas, catalog.runs, are_measured=True))
        results = {run.id: with_clock_findings(check_run(run), run, time.time()) for run in catalog.runs}
        failed = any(finding.rank >= level for result in results.values() for finding in result.findings)
    catalog = _with_failures(catalog, results)
    shares = {key: one.share_read for key, one in measurer.measured.items()}
    if as_json:
        print_json(
            runs_json(
                catalog,
                catalog.runs,
                time.time(),
                lambda run: _run_json(results[run.id], shares.get(run.id, 1.0)),
            )
        )
    elif catalog.runs:
        lines = report_lines(catalog.runs, results, time.time(), terminal_width(), verbose)
        lines += partial_reading_lines(catalog.runs, shares, terminal_width())
        print_lines([[], *lines] if follow else lines)
    elif where:
        warn("no run matches")
    sys.exit(int(failed))


def _with_failures(catalog: Catalog, results: dict[str, CheckResult]) -> Catalog:
    failures = [Problem(run.path, cause) for run in catalog.runs for cause in results[run.id].failures]
    for problem in failures:
        warn(f"{as_typed(problem.path)}: {problem.message}")
    return replace(catalog, problems=(*catalog.problems, *failures))


def _announce(run: Run, finding: Finding, as_json: bool) -> None:
    if as_json:  # standard output holds the one document
        warn(f"{run.name}: {finding.severity} {finding.kind}: {finding.message}")
        return
    start = [(time.strftime("%H:%M:%S "), "dim"), (f"{escape_controls(run.name)}: ", "bold")]
    print_lines([[*start, *heading(finding), (f"  {escape_controls(finding.message)}", "")]])
    if finding.example:
        print_lines([[(f"  {example_text(finding.example)}", "dim")]])
    sys.stdout.flush()


def _run_json(result: CheckResult, samples_read: float) -> dict[str, Any]:
    choice = result.checkpoint
    return {
        "diagnosis": diagnosis_json(result.diagnosis),
        "findings": [finding_json(finding) for finding in result.findings],
        "best_checkpoint": {
            "step": step_value(choice.step),
            "path": choice.location,
            "reason": choice.reason,
        },
        "not_judged": [{"kind": entry.kind, "reason": entry.reason} for entry in result.not_judged],
        "samples_read": samples_read,
    }
