"""`rltui ls`: the table of runs."""

from __future__ import annotations

import time

import click

from rltui.charts.run_table import COLUMNS, run_cells
from rltui.charts.table import lay_out
from rltui.cli.documents import print_runs
from rltui.cli.options import Request, json_option, reads_runs
from rltui.cli.output import print_lines, terminal_width
from rltui.cli.reading import read_runs
from rltui.metrics.leaderboard import SORT_KEYS, best_run, sort_runs


@click.command("ls", short_help="List runs, with their state and headline metric.")
@reads_runs
@click.option(
    "--sort", type=click.Choice(SORT_KEYS), default="name", help="The best, newest or furthest first."
)
@json_option
def command(request: Request, sort: str, as_json: bool) -> None:
    """List runs. `last` and `best` are means of the headline metric over up to 20 steps.

    \b
    Example:
      rltui ls ./runs --sort best
    """
    list_runs(request, sort, as_json)


def list_runs(request: Request, sort: str = "name", as_json: bool = False) -> None:
    catalog, now = read_runs(request), time.time()
    runs = sort_runs(catalog.runs, sort, False, now)
    if as_json:
        print_runs(catalog, runs, now)
        return
    best = best_run(runs)
    table = lay_out(COLUMNS, [run_cells(run, now, run is best, "accent") for run in runs], terminal_width())
    print_lines([table.heading, *table.rows])
