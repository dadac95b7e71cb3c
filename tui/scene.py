"""What is on screen for a catalog and a view. Panes draw it and actions read it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rltui.charts.chart import Chart, Shown, chart_of, letter_of
from rltui.charts.palette import RUN_COLOURS
from rltui.findings.model import Finding, Report
from rltui.findings.reviewer import Reports
from rltui.metrics.leaderboard import best_run, sort_runs
from rltui.metrics.ranking import is_dull, ranked_metrics
from rltui.metrics.service import Query, step_range
from rltui.runs.run import Catalog, Problem, Run
from rltui.runs.select import has_words, matching
from rltui.tui.layout import Grid, Layout, chart_grid, lay_out
from rltui.tui.trees import FileRow, MetricRow, file_rows, metric_rows
from rltui.tui.view import CHARTS, FINDINGS, METRICS, SINGLE, WALL, View

DEFAULT_CHARTS = 12
_NO_REPORT = Report()


@dataclass(frozen=True, eq=False)
class Scene:
    catalog: Catalog
    view: View
    numbers: dict[str, int]  # by run id, given once: they set a run's letter and colour
    size: tuple[int, int]
    now: float
    reports: Reports = field(default_factory=dict)

    @cached_property
    def layout(self) -> Layout:
        return lay_out(*self.size, self.view.focus, self.view.maximised, len(self.catalog.runs))

    @cached_property
    def files(self) -> list[FileRow]:
        key = (self.view.flipped_folders, self.view.file_filter)
        return self.catalog.remember("files", key, lambda: file_rows(self.catalog, *key))

    @cached_property
    def matching_runs(self) -> list[Run]:
        scope, words = key = self.view.scope, self.view.run_filter
        return self.catalog.remember(
            "matching",
            key,
            lambda: [run for run in self.catalog.runs if _within(run, scope) and has_words(run.name, words)],
        )

    @cached_property
    def best(self) -> Run | None:
        key = (self.view.scope, self.view.run_filter)
        return self.catalog.remember("best", key, lambda: best_run(self.matching_runs))

    @property
    def sort_key(self) -> str:
        return self.view.sort or ("best" if self.best else "name")

    @cached_property
    def runs(self) -> list[Run]:
        """The rows of the run table."""
        view = self.view
        return self.catalog.remember(
            "rows",
            (view.scope, view.run_filter, self.sort_key, view.reverse),
            lambda: sort_runs(self.matching_runs, self.sort_key, view.reverse, self.now),
        )

    @cached_property
    def run(self) -> Run | None:
        """The highlighted run."""
        chosen = self.catalog.by_id.get(self.view.run or "")
        if chosen in self.runs:
            return chosen
        return max(
            self.runs, key=lambda run: (not run.is_attempt, bool(run.series), run.updated), default=None
        )

    @cached_property
    def shown(self) -> tuple[Shown, ...]:
        """The overlaid runs and the highlighted one."""
        by_id = self.catalog.by_id
        runs = [by_id[run_id] for run_id in self.view.overlay if run_id in by_id]
        if self.run is not None and self.run not in runs:
            runs.append(self.run)
        shown: list[Shown] = []
        for run in runs:
            own = self.numbers[run.id]
            taken = {one.colour for one in shown}
            colours = [(own + offset) % RUN_COLOURS for offset in range(RUN_COLOURS)]
            shown.append(
                Shown(
                    run,
                    letter_of(own),
                    next((c for c in colours if c not in taken), colours[0]),
                    self.report(run).alarms,
                )
            )
        return tuple(shown)

    @cached_property
    def shown_runs(self) -> tuple[Run, ...]:
        return tuple(one.run for one in self.shown)

    @cached_property
    def all_metrics(self) -> list[str]:
        """Of the shown runs, the most important first."""

        def interleave() -> list[str]:
            places: dict[str, tuple[bool, int]] = {}
            for run in self.shown_runs:
                for place, name in enumerate(ranked_metrics(run)):
                    places.setdefault(name, (is_dull(run, name), place))
            ranked = sorted(places, key=places.__getitem__)
            return list(dict.fromkeys([*matching(ranked, self.view.patterns), *ranked]))

        return self.catalog.remember("metrics", (self.shown_runs, self.view.patterns), interleave)

    @cached_property
    def metrics(self) -> list[str]:
        words = self.view.metric_filter
        return [name for name in self.all_metrics if has_words(name, words)] if words else self.all_metrics

    @cached_property
    def metric_rows(self) -> list[MetricRow]:
        view = self.view
        return self.catalog.remember(
            "metric-rows",
            (self.shown_runs, view.patterns, view.metric_filter, view.flipped_groups),
            lambda: metric_rows(self.metrics, view.flipped_groups, bool(view.metric_filter)),
        )

    @cached_property
    def ticked(self) -> frozenset[str]:
        """The metrics in the grid."""
        patterns = self.view.patterns
        usual = matching(self.all_metrics, patterns) if patterns else []
        if not usual:
            first = self.all_metrics[:DEFAULT_CHARTS]
            usual = [name for name in first if not is_dull(self.owner(name).run, name)] or first
        return frozenset(usual) - self.view.removed | self.view.added

    def owner(self, metric: str) -> Shown:
        """A shown run that has the metric: the highlighted one if it does."""
        having = [one for one in self.shown if metric in one.run.series]
        return next((one for one in having if one.run is self.run), having[0])

    @cached_property
    def chart_keys(self) -> list[str]:
        view = self.view
        if view.mode == WALL or view.metric_filter:
            return self.metrics
        # The metric under the highlight shows even if it is not ticked.
        preview = view.chart if view.focus == METRICS or view.mode == SINGLE else None
        lit = [name for name in view.spotlight if name in self.metrics]
        return lit + [
            name for name in self.metrics if (name in self.ticked or name == preview) and name not in lit
        ]

    @cached_property
    def chart_index(self) -> int:
        return self.chart_keys.index(self.view.chart) if self.view.chart in self.chart_keys else 0

    @property
    def chart_key(self) -> str | None:
        return self.chart_keys[self.chart_index] if self.chart_keys else None

    @cached_property
    def grid(self) -> Grid:
        layout = self.layout
        if CHARTS not in layout.regions:
            layout = lay_out(*self.size, CHARTS, self.size[1] < 16, len(self.catalog.runs))
        return chart_grid(*layout.inside(CHARTS), self.view.mode, len(self.chart_keys))

    @cached_property
    def page_start(self) -> int:
        """The last page is filled up from the one before."""
        start = self.chart_index // self.grid.size * self.grid.size
        return start if self.view.mode == WALL else min(start, max(0, len(self.chart_keys) - self.grid.size))

    @cached_property
    def page(self) -> list[Chart]:
        keys = self.chart_keys[self.page_start : self.page_start + self.grid.size]
        return [chart_of(key, self.shown) for key in keys]

    @cached_property
    def extent(self) -> tuple[float, float]:
        return step_range(self.shown_runs) or (0.0, 0.0)

    @cached_property
    def cursor(self) -> float:
        low, high = self.extent
        return high if self.view.cursor is None else min(high, max(low, self.view.cursor))

    @cached_property
    def visible(self) -> tuple[float, float]:
        """The zoomed range, moved as far as it takes to hold the cursor."""
        first, last = self.extent
        if self.view.zoom is None or self.view.zoom[1] - self.view.zoom[0] >= last - first:
            return first, last
        low, high = self.view.zoom
        shift = max(0.0, self.cursor - high) or min(0.0, self.cursor - low)
        shift = min(max(shift, first - low), last - high)
        return low + shift, high + shift

    @property
    def query(self) -> Query:
        return Query(self.cursor, *self.visible, self.view.window)

    def report(self, run: Run) -> Report:
        return self.reports.get(run.id, _NO_REPORT)

    @cached_property
    def findings(self) -> list[tuple[Run, Finding]]:
        """Of the shown runs, the highlighted one's first."""
        words = self.view.detail_filter if self.view.tab == FINDINGS else ""
        return [
            (run, finding)
            for run in sorted(self.shown_runs, key=lambda run: run is not self.run)
            for finding in self.report(run).findings
            if has_words(f"{finding.severity} {finding.kind} {finding.message}", words)
        ]

    @cached_property
    def chosen_finding(self) -> tuple[Run, Finding] | None:
        run = self.run
        if run is None or self.view.finding is None:
            return None
        own = self.report(run).findings
        return next(((run, f) for f in own if (run.id, f.kind, f.metric) == self.view.finding), None)

    @cached_property
    def alert(self) -> tuple[Run, Finding] | None:
        """At first the worst finding of any run; once the user has chosen a run, that one's."""
        if self.chosen_finding or self.run is None:
            return self.chosen_finding
        runs = [self.run] if self.view.explored else [self.run, *self.matching_runs]

        def worst() -> tuple[Run, Finding] | None:
            alarmed = [(run, finding) for run in runs if (finding := self.report(run).worst)]
            return max(alarmed, key=lambda pair: pair[1].rank, default=None)

        return self.catalog.remember("alert", (tuple(runs), self.reports), worst)

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        def gather() -> tuple[Problem, ...]:
            failed = [
                Problem(run.path, cause) for run in self.catalog.runs for cause in self.report(run).failures
            ]
            return (*self.catalog.problems, *failed)

        return self.catalog.remember("problems", self.reports, gather)

    def is_log(self, key: str) -> bool:
        return self.view.log_y != (key in self.view.flipped_log)


def _within(run: Run, scope: Path | None) -> bool:
    if scope is None:
        return True
    prefix = f"{scope}/"
    paths = [*run.files, *(checkpoint.path for checkpoint in run.checkpoints if checkpoint.path)]
    return any(f"{path}/".startswith(prefix) for path in paths)
