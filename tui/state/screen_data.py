"""What is on screen for a catalog and a view. Panes draw it and actions read it."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rltui.charts.chart import MANY_RUNS, Chart, ShownRun, chart_of, joint_chart
from rltui.loading.file_accounts import other_tables
from rltui.metrics.axes import x_at_step
from rltui.metrics.dashboard_charts import Charts, charts_of
from rltui.metrics.headline import is_uninformative, ranked_metrics
from rltui.metrics.steps import step_range
from rltui.model.series import Series
from rltui.text.name_patterns import has_words, matching
from rltui.tui.state.file_tree import FileRow, FileTree
from rltui.tui.state.layout import ContentRows, Grid, Layout, chart_grid, lay_out
from rltui.tui.state.metric_tree import MetricRow, metric_rows
from rltui.tui.state.run_findings import RunFindings
from rltui.tui.state.search import REWARD_CURVES, REWARDS, SHARE
from rltui.tui.state.view import CHARTS, METRICS, SINGLE, WALL, View

DEFAULT_CHARTS = 12


class ScreenData(RunFindings):
    def with_view(self, view: View) -> ScreenData:
        return replace(self, view=view)

    @cached_property
    def layout(self) -> Layout:
        view = self.view
        return lay_out(*self.size, view.focus, view.maximised, self._content_rows, view.details.tab)

    @property
    def _content_rows(self) -> ContentRows:
        def usual_metric_count() -> int:
            counts = sorted(len(run.series) for run in self.catalog.runs)
            return counts[len(counts) // 2] if counts else 0

        metrics = self.catalog.memoize("metric-count", None, usual_metric_count)
        return ContentRows(self._table_rows, metrics * 5 // 4 + 4)  # with room for the names of groups

    @property
    def _table_rows(self) -> int:
        count = len(self.catalog.runs if self.view.runs.group_by is None else self.listed)
        return count + (
            min(3, len(self.ablation_notes)) if self.view.runs.group_by else bool(self.other_tables)
        )

    @cached_property
    def other_tables(self) -> list[Path]:
        catalog = self.catalog

        def find() -> list[Path]:
            version = (catalog.unused_files, self._logs)
            return self.cache.memoize("other-tables", version, lambda: other_tables(catalog))

        return catalog.memoize("tables-on-screen", None, find)

    @property
    def _logs(self) -> tuple[tuple[Path, ...], ...]:
        return self.catalog.memoize("logs", None, lambda: tuple(run.files for run in self.catalog.runs))

    @cached_property
    def files(self) -> list[FileRow]:
        key = (self.other_tables, self.view.files.toggled_folders, self.view.files.filter)
        catalog = self.catalog
        tree = self.cache.memoize("file-tree", None, FileTree)
        return self.cache.memoize(
            "files", (catalog.roots, catalog.folders, self._logs, key), lambda: tree.rows(catalog, *key)
        )

    @cached_property
    def file_index(self) -> int:
        """Of the highlighted row of `files`."""
        rows, path = self.files, self.view.files.highlighted
        if path is None:
            return 0
        places = self.cache.memoize("file-places", (rows,), lambda: [str(row.path) for row in rows])
        return places.index(str(path)) if str(path) in places else 0

    @cached_property
    def all_metrics(self) -> list[str]:
        """Of the shown runs, the most important first."""

        def interleave() -> list[str]:
            places: dict[str, tuple[bool, int]] = {}
            for run in self.shown_runs:
                for place, name in enumerate(ranked_metrics(run)):
                    places.setdefault(name, (is_uninformative(run, name), place))
            ranked = sorted(places, key=places.__getitem__)
            return list(dict.fromkeys([*matching(ranked, self.view.metrics.patterns), *ranked]))

        return self.catalog.memoize("metrics", (self.shown_runs, self.view.metrics.patterns), interleave)

    @cached_property
    def metrics(self) -> list[str]:
        words = self.view.metrics.filter
        return [name for name in self.all_metrics if has_words(name, words)] if words else self.all_metrics

    @cached_property
    def metric_rows(self) -> list[MetricRow]:
        view = self.view
        return self.catalog.memoize(
            "metric-rows",
            (self.shown_runs, view.metrics.patterns, view.metrics.filter, view.metrics.toggled_groups),
            lambda: metric_rows(self.metrics, view.metrics.toggled_groups, bool(view.metrics.filter)),
        )

    @cached_property
    def dashboard_charts(self) -> Charts:
        """Empty if no dashboard is shown, or the runs have none of its metrics."""
        if (dashboard := self.view.dashboards.shown) is None:
            return {}
        runs = self.shown_runs
        return self.catalog.memoize("dashboard", (runs, dashboard), lambda: charts_of(dashboard.charts, runs))

    @cached_property
    def ticked(self) -> frozenset[str]:
        """The metrics in the grid."""
        usual = frozenset(self.dashboard_charts) or self.catalog.memoize(
            "usual", (self.shown_runs, self.view.metrics.patterns), self._usual_metrics
        )
        return usual - self.view.metrics.removed | self.view.metrics.added

    def _usual_metrics(self) -> frozenset[str]:
        patterns = self.view.metrics.patterns
        usual = matching(self.all_metrics, patterns) if patterns else []
        if not usual:
            first: list[str] = []
            covered: set[str] = set()  # by another trainer's metric of the same role
            for name in self.all_metrics:
                if name not in covered and len(first) < DEFAULT_CHARTS:
                    first.append(name)
                    covered.update(curve.metric for curve in chart_of(name, self.shown).curves)
            usual = [
                name for name in first if not is_uninformative(self.run_with_metric(name).run, name)
            ] or first
        return frozenset(usual)

    def run_with_metric(self, metric: str) -> ShownRun:
        """A shown run that has the metric: the highlighted one if it does."""
        containing = [one for one in self.shown if metric in one.run.series]
        return next((one for one in containing if one.run is self.run), containing[0])

    @cached_property
    def chart_keys(self) -> list[str]:
        view = self.view
        if view.charts.mode == WALL or view.metrics.filter:
            return self.metrics
        # The metric under the highlight shows even if it is not ticked.
        preview = view.charts.focused if view.focus == METRICS or view.charts.mode == SINGLE else None
        pinned = [name for name in view.charts.pinned if name in self.metrics]
        merged = [key for key, members in view.charts.merged if any(name in self.metrics for name in members)]
        chosen = self.ticked | {preview, *merged}
        groups = [key for key in merged if key not in self.metrics]
        listed = [key for key in self.dashboard_charts if key in chosen]
        keys = list(
            dict.fromkeys([*pinned, *listed, *groups, *(name for name in self.metrics if name in chosen)])
        )
        return self._with_search_charts(keys) if SHARE in self.metrics else keys

    def _with_search_charts(self, keys: list[str]) -> list[str]:
        """They come right after the objective."""
        found = [SHARE] + [REWARDS] * any(name in self.metrics for name in REWARD_CURVES)
        hidden = set(REWARD_CURVES) - self.view.metrics.added - {self.view.charts.focused}
        return list(dict.fromkeys([self.metrics[0], *found, *(key for key in keys if key not in hidden)]))

    def metrics_of(self, key: str) -> tuple[str, ...]:
        """Those that a chart shows."""
        if self.view.charts.mode == WALL:
            return (key,)
        return dict(self.view.charts.merged).get(key) or self.dashboard_charts.get(key, (key,))

    def chart(self, key: str) -> Chart:
        members = REWARD_CURVES if key == REWARDS else self.metrics_of(key)
        chart = joint_chart(key, members, self.charted) if members != (key,) else chart_of(key, self.charted)
        return chart._replace(highlighted=self.run)

    @cached_property
    def chart_index(self) -> int:
        return (
            self.chart_keys.index(self.view.charts.focused)
            if self.view.charts.focused in self.chart_keys
            else 0
        )

    @property
    def chart_key(self) -> str | None:
        return self.chart_keys[self.chart_index] if self.chart_keys else None

    @cached_property
    def grid(self) -> Grid:
        layout = self.layout
        if CHARTS not in layout.regions:
            layout = lay_out(*self.size, CHARTS, self.size[1] < 16, self._content_rows, self.view.details.tab)
        # The highlight counts as one more run wherever it is, so that the legend does not come and go.
        kept = {self.view.runs.baseline, *self.view.runs.overlay} & self.by_id.keys()
        wants_legend = min(len(kept) + 1, len(self.by_id)) >= MANY_RUNS
        return chart_grid(*layout.inside(CHARTS), self.view.charts.mode, len(self.chart_keys), wants_legend)

    @cached_property
    def page_start(self) -> int:
        """The last page is filled up from the one before."""
        start = self.chart_index // self.grid.size * self.grid.size
        return (
            start
            if self.view.charts.mode == WALL
            else min(start, max(0, len(self.chart_keys) - self.grid.size))
        )

    @cached_property
    def page(self) -> list[Chart]:
        keys = self.chart_keys[self.page_start : self.page_start + self.grid.size]
        return [self.chart(key) for key in keys]

    @cached_property
    def extent(self) -> tuple[float, float]:
        return step_range(self.shown_runs) or (0.0, 0.0)

    @cached_property
    def cursor(self) -> float:
        low, high = self.extent
        return high if self.view.steps.cursor is None else min(high, max(low, self.view.steps.cursor))

    @cached_property
    def visible(self) -> tuple[float, float]:
        """The zoomed range, moved as far as it takes to hold the cursor."""
        first, last = self.extent
        if self.view.steps.zoom is None or self.view.steps.zoom[1] - self.view.steps.zoom[0] >= last - first:
            return first, last
        low, high = self.view.steps.zoom
        shift = max(0.0, self.cursor - high) or min(0.0, self.cursor - low)
        shift = min(max(shift, first - low), last - high)
        return low + shift, high + shift

    @cached_property
    def charted(self) -> tuple[ShownRun, ...]:
        """The shown runs that have the x axis; all of them, by step, if none has."""
        return tuple(one for one in self.shown if one.axis) or self.shown

    @cached_property
    def x_axis(self) -> Series | None:
        """Maps the cursor's step to an x value. It is taken from the run with the most steps."""
        return max(self.charted, key=lambda one: one.run.last_step or 0).axis if self.charted else None

    @cached_property
    def x_range(self) -> tuple[float, float]:
        axes = [one.axis.values for one in self.charted if one.axis]
        if axes and self.visible == self.extent:
            return float(min(axis[0] for axis in axes)), float(max(axis[-1] for axis in axes))
        return x_at_step(self.x_axis, self.visible[0]), x_at_step(self.x_axis, self.visible[1])

    def is_log(self, key: str) -> bool:
        return self.view.charts.log_y != (key in self.view.charts.toggled_log)
