"""The table of runs, as the app and `rltui ls` show it."""

from __future__ import annotations

import re

from rltui.charts.sparkline import sparkline
from rltui.compare.best_run import BestRun
from rltui.compare.columns import CONFIG, CursorWindow, RunColumn, value_of
from rltui.compare.configs import setting_text
from rltui.compare.ranking import scores_of
from rltui.display.annotations import tags_cell
from rltui.metrics.headline import headline
from rltui.model.job import Job
from rltui.model.link import LinkState
from rltui.model.run import Run
from rltui.text.lines import Line, Span, cut_middle, escape_controls
from rltui.text.numbers import duration, number, short_count, signed, step_text
from rltui.text.table import TableColumn

TREND_WIDTH = 8
_STATE_STYLES = {"live": "good", "failed": "bad bold", "idle": "dim", "finished": ""}

_COLUMNS = (
    TableColumn("run", shrink_to=18, key="name"),
    TableColumn("tags", shrink_to=12, drop_priority=1),
    TableColumn("box", shrink_to=10, drop_priority=3),
    TableColumn("verdict", width=8, key="verdict"),
    TableColumn("state", key="state"),
    TableColumn("step", right=True, key="step", drop_priority=2),
    TableColumn("metric", shrink_to=8, drop_priority=5),
    TableColumn("avg last", right=True, width=6, key="last"),
    TableColumn("avg best", right=True, width=6, key="best"),
    TableColumn("trend", drop_priority=4),
)


def main_columns(has_held_out: bool) -> list[TableColumn]:
    """Where room is short, the headline gives way to the held-out metric that picks the best run."""
    priorities = {"best": 3, "step": 3, "last": 2} if has_held_out else {}
    return [c._replace(drop_priority=priorities.get(c.key, c.drop_priority)) for c in _COLUMNS]


def run_cells(
    run: Run,
    verdict: Span,
    now: float,
    is_best: bool,
    style: str = "",
    with_box: bool = False,
    marks_hidden: bool = False,
) -> list[Span]:
    summary = headline(run)
    box = (escape_controls(box_text(run)) if with_box else "", "dim")
    cells = [
        (escape_controls(run.name), ""),
        tags_cell(run, marks_hidden),
        box,
        verdict,
        state_cell(run, now),
        (progress_text(run), ""),
    ]
    if summary is None:
        return [
            *cells,
            ("no objective" if run.series else "no metrics", "dim"),
            ("–", "dim"),
            ("–", "dim"),
            ("", ""),
        ]
    best = starred((number(summary.best), ""), is_best)
    trend = sparkline(run.series[summary.metric], TREND_WIDTH)
    return [
        *cells,
        (escape_controls(summary.metric), "dim"),
        (number(summary.last), "dim" if summary.stand_in else ""),
        ("stand-in", "dim") if summary.stand_in else best,
        (trend, style),
    ]


def box_text(run: Run) -> str:
    hosts = {member.host or "local" for member in run.members or (run,)}
    return hosts.pop() if len(hosts) == 1 else f"{len(hosts)} boxes"


def starred(cell: Span, is_best: bool) -> Span:
    return (f"★ {cell[0]}", "good bold") if is_best else cell


def best_text(best: BestRun, count: int) -> str:
    """What the best of `count` runs was chosen by."""
    among = f" of the {best.compared} runs that log it" if best.compared < count else ""
    return f"the {'highest' if best.direction > 0 else 'lowest'} {escape_controls(best.metric)}{among}"


def state_cell(run: Run, now: float) -> Span:
    state = run.state(now)
    if run.link and not run.connected and state in ("live", "idle"):
        return ("connecting", "dim") if run.link.state is LinkState.CONNECTING else ("offline", "warn")
    if run.job and (cell := _job_cell(run.job, state, now)):
        return cell
    if state == "live" and (left := run.time_left()):
        return f"live, {duration(left)} left", _STATE_STYLES[state]
    return f"idle {duration(max(60, run.quiet_for(now)))}" if state == "idle" else state, _STATE_STYLES[state]


def _job_cell(job: Job, state: str, now: float) -> Span | None:
    if state == "failed" and job.failure and job.slurm_state not in (None, "FAILED"):
        return f"failed: {job.slurm_state}".replace("OUT_OF_MEMORY", "OOM").lower(), _STATE_STYLES[state]
    if state != "idle":
        return None
    if job.hung_since is not None:
        return f"hung {duration(now - job.hung_since)}", "warn bold"
    return ("queued", "dim") if job.is_queued else ("exited", "") if job.exited else None


def run_title(run: Run, now: float, step_name: str = "step") -> Line:
    progress = f"  {escape_controls(step_name)} {progress_text(run)}"
    return [(escape_controls(run.name), "bold"), ("  ", ""), state_cell(run, now), (progress, "dim")]


def progress_text(run: Run) -> str:
    if run.last_step is None:
        return "–"
    steps = [run.last_step, run.total_steps] if run.total_steps else [run.last_step]
    return "/".join(short_count(step) if step >= 1e6 else f"{step:.10g}" for step in steps)


def table_column(column: RunColumn, at: CursorWindow) -> TableColumn:
    key = escape_controls(column.key)
    if column.kind == CONFIG:
        title = re.sub(r"^learning_rate$", "lr", key.rpartition(".")[2])
        return TableColumn(cut_middle(title, 16), shrink_to=12, key=column.id)
    statistic = f"@{step_text(at.cursor)}" if column.kind == "cursor" else column.kind
    return TableColumn(f"{cut_middle(key, 16)} {statistic}", right=True, key=column.id)


def column_cell(run: Run, column: RunColumn, at: CursorWindow, baseline: Run | None = None) -> Span:
    value = value_of(run, column, at)
    base = None if baseline is None or baseline is run else value_of(baseline, column, at)
    if column.kind == CONFIG:
        text = escape_controls(setting_text(value)[:60]) if column.key in run.config else "–"
        return text, "dim" if value is None or (baseline is not run and baseline and value == base) else ""
    if value is None or base is None:
        return number(value), ""
    return f"{number(value)} ({signed(value - base, 2)})", ""


def baseline_difference_cell(run: Run, baseline: Run) -> Span:
    """How the headline's last level differs from the baseline's."""
    own, base = headline(run), headline(baseline)
    if run is baseline:
        return "baseline", "accent"
    if (
        not own
        or not base
        or own.stand_in
        or own.last is None
        or base.last is None
        or scores_of(run).role != scores_of(baseline).role
    ):
        return "–", "dim"
    return difference_cell(own.last - base.last, own.direction)


def difference_cell(difference: float, direction: int) -> Span:
    return signed(
        difference
    ), "good" if difference * direction > 0 else "bad" if difference * direction < 0 else ""
