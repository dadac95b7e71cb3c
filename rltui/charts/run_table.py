"""The table of runs, as the app and `rltui ls` show it."""

from __future__ import annotations

from rltui.charts.sparkline import sparkline
from rltui.charts.table import Column
from rltui.charts.text import Span, inert
from rltui.metrics.ranking import headline
from rltui.metrics.words import duration, number, short_count
from rltui.runs.run import Run

TREND_WIDTH = 8
_STATE_INKS = {"live": "good", "failed": "bad bold", "idle": "dim", "finished": ""}

COLUMNS = (
    Column("run", least=18, key="name"),
    Column("state", key="state"),
    Column("step", right=True, key="step"),
    Column("metric", least=8, spare=4),
    Column("last", right=True, width=6, key="last"),
    Column("best", right=True, width=6, key="best"),
    Column("trend", spare=3),
)


def run_cells(run: Run, now: float, is_best: bool, ink: str = "") -> list[Span]:
    lead = headline(run)
    cells = [(inert(run.name), ""), state_cell(run, now), (progress_text(run), "")]
    if lead is None:
        return [*cells, ("no metrics", "dim"), ("–", "dim"), ("–", "dim"), ("", "")]
    best = (f"★ {number(lead.best)}", "good bold") if is_best else (number(lead.best), "")
    trend = sparkline(run.series[lead.metric], TREND_WIDTH)
    return [*cells, (inert(lead.metric), "dim"), (number(lead.last), ""), best, (trend, ink)]


def state_cell(run: Run, now: float) -> Span:
    state = run.state(now)
    return f"idle {duration(max(60, run.quiet_for(now)))}" if state == "idle" else state, _STATE_INKS[state]


def progress_text(run: Run) -> str:
    if run.last_step is None:
        return "–"
    steps = [run.last_step, run.total_steps] if run.total_steps else [run.last_step]
    return "/".join(short_count(step) if step >= 1e6 else f"{step:.10g}" for step in steps)
