"""Moving in the focused pane, and between panes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from rltui.tui.actions.compare import group_by
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.search import search_pattern
from rltui.tui.state.view import CHARTS, DETAILS, FILES, GRID, METRICS, PANES, RUNS, STATS, View
from rltui.tui.tabs.registry import current_tab, listed_tabs

FAR = 10**9
_Item = TypeVar("_Item")


def _moved_by(items: Sequence[_Item], current: _Item | None, by: int) -> _Item | None:
    return _item_near(items, (items.index(current) if current in items else 0) + by)


def _item_near(items: Sequence[_Item], place: int) -> _Item | None:
    return items[min(len(items) - 1, max(0, place))] if items else None


def move(data: ScreenData, by: int, pane: str | None = None) -> View:
    view, pane = data.view, pane or data.view.focus
    if pane == FILES:
        row = _item_near(data.files, data.file_index + by)
        return view.with_files(highlighted=row.path if row else None)
    if pane == RUNS:
        run = _moved_by(data.runs, data.run, by)
        return view.with_runs(highlighted=run.id).with_details(row=0) if run else view
    if pane == METRICS:
        return highlight_metric(
            data, _moved_by([row.key for row in data.metric_rows], view.metrics.highlighted, by)
        )
    if pane == CHARTS:
        return view.with_charts(focused=_moved_by(data.chart_keys, data.chart_key, by))
    return current_tab(view).move(data, by)


def highlight_metric(data: ScreenData, key: str | None) -> View:
    return data.view.with_metrics(highlighted=key).with_charts(
        focused=key if key in data.metrics else data.view.charts.focused
    )


def page(data: ScreenData, direction: int) -> View:
    focus = data.view.focus
    return move(
        data, direction * (data.grid.size if focus == CHARTS else max(1, data.layout.inside(focus)[1] - 1))
    )


def focus_on(data: ScreenData, pane: str) -> View:
    view = data.view.with_charts(merge_target=data.chart_key).but(focus=pane)
    if pane == METRICS and any(row.key == data.chart_key for row in data.metric_rows):
        return view.with_metrics(highlighted=data.chart_key)
    return view


def next_pane(data: ScreenData, direction: int) -> View:
    return focus_on(data, PANES[(PANES.index(data.view.focus) + direction) % len(PANES)])


def next_tab(data: ScreenData, direction: int) -> View:
    tabs = [tab.id for tab in listed_tabs(data.view)]
    return data.view.with_tab(tabs[(tabs.index(data.view.details.tab) + direction) % len(tabs)])


def toggle_maximised(data: ScreenData) -> View:
    return data.view.but(maximised=not data.view.maximised)


def back(data: ScreenData) -> View:
    """Undo one thing: what narrows the focused pane first, then what narrows the others."""
    view = data.view
    is_narrowed = view.maximised or (view.details.filter and current_tab(view).has_own_filter)
    if view.focus == DETAILS and view.details.subview and not is_narrowed:
        return view.with_subview(None)
    if view.maximised and search_pattern(view):
        return view.but(maximised=False)
    is_overview = not view.maximised and view.charts.mode == GRID
    if is_overview and view.charts.pinned and not view.filter_of(view.focus):
        view = view.with_charts(pinned=(), focused=None).with_findings(selected=None, changes=())
        return view.with_details(tab=STATS, subview=None, row=0)
    if is_overview and view.runs.group_by is not None and not (view.steps.zoom or view.runs.filter):
        return group_by(data, None)
    if data.run:  # the highlight stays, even if it was a filter that put it there
        view = view.with_runs(highlighted=data.run.id)
    undone = (
        view.with_filter(view.focus, ""),
        view.but(maximised=False),
        view.with_charts(mode=GRID),
        view.with_steps(zoom=None),
        *(view.with_filter(pane, "") for pane in PANES),
        view.with_files(scope=None),
        view.with_runs(overlay=()),
        view.with_runs(baseline=None),
    )
    return next((other for other in undone if other != view), data.view.but(focus=RUNS))
