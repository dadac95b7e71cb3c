"""What was found in the runs on screen: the rows of the Findings tab, and the run for the alert line."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rltui.charts.chart import ShownRun
from rltui.display.diagnosis import evidence_and_notes, job_warning_of, severity_order
from rltui.findings.finding import FAILING, UNSTABLE, CheckResult, Finding
from rltui.model.problem import Problem
from rltui.model.run import Run
from rltui.text.name_patterns import has_words
from rltui.tui.state.run_list import RunList, members_of
from rltui.tui.state.view import FINDINGS


class FindingRow(NamedTuple):
    """A run's diagnosis, one of its findings, or its folded notes."""

    shown: ShownRun  # the run, or its group
    run: Run
    finding: Finding | None = None
    folded_notes: int = 0


class RunFindings(RunList):
    def alarms_of(self, run: Run) -> list[Finding]:
        return [finding for member in members_of(run) for finding in self.check_of(member).alarms]

    def listed_findings(self, run: Run) -> list[Finding]:
        """Those that `n` goes to: notes only of the highlighted run, and only once they are unfolded."""
        evidence, notes = evidence_and_notes(self.check_of(run))
        return evidence + notes if self.view.findings.shows_notes and run is self.run else evidence

    @cached_property
    def finding_rows(self) -> list[FindingRow]:
        """Of the shown runs, the highlighted one's first. A group lists its runs, the worst first."""
        return [
            row
            for shown in sorted(self.shown, key=lambda shown: shown.run is not self.run)
            for run in sorted(members_of(shown.run), key=lambda run: severity_order(self.check_of(run)))
            for row in self._rows_of(shown, run)
        ]

    def _rows_of(self, shown: ShownRun, run: Run) -> list[FindingRow]:
        words = self.view.details.filter if self.view.details.tab == FINDINGS else ""
        evidence, notes = evidence_and_notes(self.check_of(run))
        is_folded = not (words or self.view.findings.shows_notes)
        rows = [FindingRow(shown, run)]
        rows += [
            FindingRow(shown, run, finding)
            for finding in (evidence if is_folded else evidence + notes)
            if has_words(f"{finding.severity} {finding.kind} {finding.message}", words)
        ]
        return [*rows, FindingRow(shown, run, folded_notes=len(notes))] if notes and is_folded else rows

    @cached_property
    def chosen_finding(self) -> tuple[Run, Finding] | None:
        run, selected = self.run, self.view.findings.selected
        if run is None or selected is None:
            return None
        own = self.check_of(run).findings
        return next(((run, f) for f in own if (run.id, f.kind, f.metric) == selected), None)

    @cached_property
    def alerted_run(self) -> Run | None:
        """At first the worst of any run; once the user has chosen a run, of those shown.

        It is the highlighted run unless another is worse, and never a group.
        """
        if self.run is None:
            return None
        others = self.shown_runs if self.view.runs.user_chose_run else self.listed
        worst = self.catalog.memoize("alert", (others, self.checks), lambda: self._worst(members_of(*others)))
        return self._worst([*members_of(self.run), worst])

    def _worst(self, runs: Sequence[Run]) -> Run:
        checks, unchecked = self.checks, _urgency(CheckResult())
        return max(runs, key=lambda run: _urgency(checks[run.id]) if run.id in checks else unchecked)

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        def gather() -> tuple[Problem, ...]:
            failed = [
                Problem(run.path, cause)
                for run_id, result in self.checks.items()
                if result.failures and (run := self.catalog.by_id.get(run_id))
                for cause in result.failures
            ]
            return (*self.catalog.problems, *failed)

        return self.catalog.memoize("problems", (self.checks,), gather)


def _urgency(result: CheckResult) -> tuple[bool, bool, bool, int]:
    verdict, severity = result.diagnosis.verdict, max((f.rank for f in result.findings), default=0)
    return verdict == FAILING, job_warning_of(result) is not None, verdict == UNSTABLE, severity
