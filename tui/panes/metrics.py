"""The metric list."""

from __future__ import annotations

from rltui.charts.sparkline import sparkline
from rltui.metrics.headline import is_uninformative
from rltui.text.lines import Line, cut_middle, escape_controls, pad, spread
from rltui.tui.actions.navigation import highlight_metric
from rltui.tui.actions.selection import metric_row, open_metric, toggle_metric
from rltui.tui.panes.base import Pane, position
from rltui.tui.state.metric_tree import MetricRow
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.view import METRICS, View
from rltui.tui.tabs.base import message


class MetricsPane(Pane):
    area_id = METRICS

    def depends_on(self, data: ScreenData) -> object:
        return data.shown, data.run, data.ticked, data.view.focus, data.view.metrics

    def _row(self, data: ScreenData) -> int:
        row = metric_row(data)
        return data.metric_rows.index(row) if row else 0

    def body(self, data: ScreenData, width: int, height: int) -> list[Line]:
        if data.all_metrics and not data.metric_rows:
            return message("No metric matches.", width)
        return self.list_lines(data, data.metric_rows, self._row(data), _line)

    def status(self, data: ScreenData) -> Line:
        return position(self._row(data), len(data.metric_rows), data.layout.inside(METRICS)[1])

    def click_body(self, data: ScreenData, x: int, y: int, twice: bool) -> View:
        if not 0 <= y < len(data.metric_rows) - self.top:
            return data.view
        row = data.metric_rows[self.top + y]
        changed = data.with_view(highlight_metric(data, row.key).but(focus=METRICS))
        if row.members or twice:
            return open_metric(changed)
        return toggle_metric(changed) if x <= 2 + 2 * row.in_group else changed.view


def _line(data: ScreenData, row: MetricRow, width: int) -> Line:
    if row.members:
        ticked = len(data.ticked.intersection(row.members))
        count = f" {ticked}/{len(row.members)} " if ticked else f" {len(row.members)} "
        return spread(
            [(" ▾ " if row.is_open else " ▸ ", "dim"), (escape_controls(row.label), "bold")],
            [(count, "dim")],
            width,
        )
    owner, spark_width = data.run_with_metric(row.key), 7 if width < 50 else 24
    is_dim = is_uninformative(owner.run, row.key)
    tick = f"{'   ' if row.in_group else ' '}{'✓' if row.key in data.ticked else '·'} "
    name = cut_middle(escape_controls(row.label), width - len(tick) - spark_width - 2)
    spark = pad(sparkline(owner.run.series[row.key], spark_width), spark_width)
    return spread(
        [(tick, "good" if row.key in data.ticked else "frame"), (name, "dim" if is_dim else "")],
        [(f" {spark} ", "frame" if is_dim else f"run{owner.colour}")],
        width,
    )
