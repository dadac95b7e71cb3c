"""Choosing files, runs and metrics."""

from __future__ import annotations

import os
from pathlib import Path

from rltui.compare.ranking import SORT_KEYS
from rltui.loading.file_accounts import account_of
from rltui.model.remote_path import shown_name
from rltui.tui.actions.requests import OpenFolder, OpenTable
from rltui.tui.state.file_tree import FileRow
from rltui.tui.state.metric_tree import MetricRow
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.view import CHARTS, GRID, METRICS, MODES, RUNS, SINGLE, View


def file_row(data: ScreenData) -> FileRow | None:
    return data.files[data.file_index] if data.files else None


def fold(data: ScreenData, to_open: bool) -> View:
    view, row = data.view, file_row(data)
    if row is None:
        return view
    if row.is_open is not None and row.is_open != to_open:
        return view.with_files(toggled_folders=view.files.toggled_folders ^ {row.path})
    return view.with_files(highlighted=row.path.parent) if row.depth and not to_open else view


def choose_file(data: ScreenData) -> View | OpenTable:
    row = file_row(data)
    if row is None or not row.is_table:
        return narrow_to_file(data)
    view = data.view.with_files(highlighted=row.path, scope=row.path).but(focus=RUNS)
    return OpenTable(row.path, view)


def narrow_to_file(data: ScreenData) -> View:
    row = file_row(data)
    if row is None:
        return data.view
    view = fold(data, to_open=True)
    if row.is_table:
        return view.but(notice=f"Enter opens {row.path.name} as a run")
    if row.is_open is None and not row.runs:
        return view.but(notice=f"{row.path.name}: {account_of(data.catalog, row.path).reason}")
    if not row.runs:
        causes = [problem.message for problem in data.catalog.problems if problem.path == row.path]
        cause = f": {causes[0]}" if causes else " holds no training log"
        return view.but(notice=shown_name(row.path) + cause)
    view = view.with_files(scope=None if data.catalog.roots == (row.path,) else row.path)
    return view.but(focus=RUNS) if row.is_open is None else view


def go_up(data: ScreenData) -> View | OpenFolder:
    view, scope, roots = data.view, data.view.files.scope, data.catalog.roots
    if scope in roots:
        return view.with_files(scope=None, highlighted=scope)
    if scope is not None:
        up = scope.parent
        return view.with_files(scope=None if roots == (up,) else up, highlighted=up)
    if not roots:
        return view
    if data.catalog.links:
        return view.but(notice="to see more of another box, start rltui with the folder above")
    parent = Path(os.path.commonpath([root.parent for root in roots]))
    return OpenFolder(parent, view.with_files(highlighted=roots[0], toggled_folders=frozenset()))


def toggle_overlay(data: ScreenData) -> View:
    view, run = data.view, data.run
    if run is None:
        return view
    others = tuple(run_id for run_id in view.runs.overlay if run_id != run.id)
    if run.id in view.runs.overlay:
        return view.with_runs(overlay=others, highlighted=run.id)
    notice = "" if others else "kept on the charts: move to another run to compare"
    return view.with_runs(overlay=(*others, run.id), highlighted=run.id).but(notice=notice)


def open_run(data: ScreenData) -> View:
    view, run = data.view, data.run
    return view.with_runs(highlighted=run.id, overlay=()).but(focus=CHARTS) if run else view


def sort_by(data: ScreenData, key: str, reverse: bool = False) -> View:
    notice = f"runs sorted by {key}{', reversed' * reverse}"
    return data.view.with_runs(sort=key, reverse=reverse).but(notice=notice)


def reverse_order(data: ScreenData) -> View:
    return sort_by(data, data.sort_key, not data.view.runs.reverse)


def next_sort(data: ScreenData) -> View:
    keys = [*SORT_KEYS[:2], *(column.id for column in data.extra_columns), *SORT_KEYS[2:]]
    return sort_by(data, keys[(keys.index(data.sort_key) + 1) % len(keys)])


def toggle_attempts(data: ScreenData) -> View:
    show = not data.view.runs.all_attempts
    if show and not any(run.history.attempts for run in data.catalog.runs):
        return data.view.but(notice="no run was resumed, so there are no earlier attempts")
    notice = "earlier attempts are listed as name~1" if show else "earlier attempts are hidden"
    return data.view.with_runs(all_attempts=show).but(notice=notice)


def metric_row(data: ScreenData) -> MetricRow | None:
    rows = data.metric_rows
    return next((row for row in rows if row.key == data.view.metrics.highlighted), rows[0] if rows else None)


def toggle_metric(data: ScreenData) -> View:
    view, row = data.view, metric_row(data)
    if row is None or (view.focus != METRICS and data.chart_key is None):
        return view
    names = {*(row.members or [row.key])} if view.focus == METRICS else {data.chart_key or ""}
    metrics, charts = view.metrics, view.charts
    if view.focus != METRICS and data.chart_key in dict(charts.merged):
        return view.with_charts(merged=tuple(pair for pair in charts.merged if pair[0] != data.chart_key))
    if not names <= data.ticked:
        first = next(name for name in data.metrics if name in names)
        view = view.with_metrics(added=metrics.added | names, removed=metrics.removed - names)
        return view.with_charts(focused=first, merge_target=first)
    view = view.with_metrics(added=metrics.added - names, removed=metrics.removed | names)
    view = view.with_charts(pinned=tuple(name for name in charts.pinned if name not in names))
    if view.charts.mode != GRID or view.metrics.filter:
        return view
    others = [name for name in data.chart_keys if name not in names]
    return view.with_charts(focused=others[min(data.chart_index, len(others) - 1)] if others else None)


def open_metric(data: ScreenData) -> View:
    view, row = data.view, metric_row(data)
    if row is None:
        return view
    if row.members:
        return view.with_metrics(toggled_groups=view.metrics.toggled_groups ^ {row.key})
    return _toggle_enlarged(view, row.key).with_charts(merge_target=row.key)


def open_chart(data: ScreenData) -> View:
    return _toggle_enlarged(data.view, data.chart_key)


def _toggle_enlarged(view: View, chart: str | None) -> View:
    return view.with_charts(focused=chart, mode=GRID if view.charts.mode == SINGLE else SINGLE)


def next_mode(data: ScreenData) -> View:
    return data.view.with_charts(mode=MODES[(MODES.index(data.view.charts.mode) + 1) % len(MODES)])
