"""Turns the successive results of checking runs into events, each of which is given once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from rltui.findings.finding import ALERT, CheckResult, Finding
from rltui.model.last_row import LastRow
from rltui.model.run import Run
from rltui.model.text_measures import PREFIX

FINDING, FINISHED, FAILED, STALLED = "finding", "finished", "failed", "stalled"
# These findings go out with the event that they explain, so that one thing gives one message.
_OWN_EVENTS = {FAILED: "crashed", STALLED: "stalled"}
# A fault that returns within this share of its own length is the same one.
RELAPSE_SHARE = 0.25
# A warning about the machine that comes this soon after the watch began was already true.
FIRST_POLL_SECONDS = 15.0
# Any recent row serves to recognise a run, so a growing one's is read again only after this share more steps.
RECENT_ROW_SHARE = 0.02


class Event(NamedTuple):
    name: str
    run: Run
    finding: Finding | None = None

    @property
    def summary(self) -> str:
        what = self.name
        if self.name == FINDING and self.finding:
            what = f"{self.finding.severity} {self.finding.kind}"
        return f"{self.run.name}: {what}"


class _Past(NamedTuple):
    """A run as it was when the watch began."""

    last_step: float | None
    modified: float
    has_job: bool
    time: float

    def includes(self, event: Event, now: float) -> bool:
        """The app looks at completions, jobs and disks in the background, so what they show comes late."""
        is_first_job = event.run.job is not None and not self.has_job
        if event.name != FINDING or event.finding is None:
            return is_first_job and event.run.modified == self.modified
        if event.finding.kind == ALERT:  # it may have been typed just now
            return _end(event.finding) <= (self.last_step or 0)
        if event.finding.metric is None:
            return is_first_job or now - self.time < FIRST_POLL_SECONDS
        return event.finding.metric.startswith(PREFIX) and event.finding.start <= (self.last_step or 0)


@dataclass
class _Record:
    """What has been said of one run."""

    files: tuple[Path, ...] = ()
    last_row: LastRow | None = None
    # Each has the highest severity, and all the steps, that it was seen with.
    alarms: list[Finding] = field(default_factory=list)
    stops: set[str] = field(default_factory=set)  # the other events, since it last trained
    stopped_at: float | None = None
    past: _Past | None = None  # if that is not news

    def note(self, run: Run) -> None:
        self.files, row = run.files, self.last_row
        step = row.step if row and row.resumes == run.history.resumes else None
        if step is None or not step < (run.last_step or 0) < step * (1 + RECENT_ROW_SHARE):
            self.last_row = LastRow.of(run)

    def continues_as(self, run: Run) -> bool:
        """Whether its files were merged into this run, or moved to where this run is."""
        if any(path in run.file_accounts or path in run.files for path in self.files):
            return True
        return bool(self.last_row and self.last_row.values and self.last_row.is_in(run))


class EventTracker:
    def __init__(self) -> None:
        self._records: dict[str, _Record] = {}  # by run id

    def ignore_past(self, runs: Sequence[Run], results: Mapping[str, CheckResult], now: float) -> None:
        """What has happened to these runs so far will give no event."""
        for run in runs:
            self._events_of(run, results[run.id], set(), now)
            self._records[run.id].past = _Past(run.last_step, run.modified, run.job is not None, now)

    def update(self, runs: Sequence[Run], results: Mapping[str, CheckResult], now: float) -> list[Event]:
        """`results` are by run id. A run that has none yet, or whose link is down, is left for later."""
        gone = self._records.keys() - {run.id for run in runs}
        checked = (r for r in runs if r.id in results and not r.is_attempt and r.connected is not False)
        return [event for run in checked for event in self._events_of(run, results[run.id], gone, now)]

    def _events_of(self, run: Run, result: CheckResult, gone: set[str], now: float) -> list[Event]:
        record = self._record_of(run, gone)
        events = [*_new_alarms(record, run, result), *_new_stop(record, run, result, now)]
        if past := record.past:
            record.past = past._replace(has_job=past.has_job or run.job is not None)
        return [event for event in events if not (past and past.includes(event, now))]

    def _record_of(self, run: Run, gone: set[str]) -> _Record:
        """It takes over the records of those `gone` runs, by id, that this run continues."""
        is_new = run.id not in self._records
        record = self._records[run.id] = self._records.get(run.id) or _Record()
        if is_new or record.files != run.files:
            for key in sorted(key for key in gone if self._records[key].continues_as(run)):
                gone.remove(key)
                earlier = self._records.pop(key)
                record.alarms += earlier.alarms
                record.stops |= earlier.stops
                record.stopped_at = earlier.stopped_at if earlier.stops else record.stopped_at
                record.past = record.past or earlier.past
        record.note(run)
        return record


def _new_alarms(record: _Record, run: Run, result: CheckResult) -> Iterator[Event]:
    # After a restart from an earlier step, the same fault is news again.
    last_step = run.last_step or 0
    unmatched = [known for known in record.alarms if known.start <= last_step]
    alarms = [one for one in result.alarms if one.kind not in _OWN_EVENTS.values() and one.start <= last_step]
    record.alarms = []
    for finding in alarms:
        same = [known for known in unmatched if _is_same(known, finding, alarms)]
        unmatched = [known for known in unmatched if known not in same]
        if all(known.rank < finding.rank for known in same):
            yield Event(FINDING, run, finding)
        record.alarms.append(_joined(finding, same))
    record.alarms += [replace(known, ongoing=False) for known in unmatched]


def _is_same(known: Finding, finding: Finding, alarms: Sequence[Finding]) -> bool:
    """More rows move a finding's steps, and another log can give its metric another name."""
    if (known.kind, known.alert) != (finding.kind, finding.alert):
        return False
    if known.metric != finding.metric and any(
        (other.kind, other.metric) == (known.kind, known.metric) for other in alarms
    ):
        return False
    margin = RELAPSE_SHARE * (_end(known) - known.start)
    overlaps = finding.start <= _end(known) + margin and known.start <= _end(finding)
    return overlaps or (known.ongoing and finding.ongoing) or finding.start_step is None


def _joined(finding: Finding, same: Sequence[Finding]) -> Finding:
    both = (finding, *same)
    return replace(
        finding,
        severity=max(both, key=lambda one: one.rank).severity,
        start_step=min(one.start for one in both),
        end_step=max(map(_end, both)),
    )


def _end(finding: Finding) -> float:
    return max(finding.start, finding.end_step or 0)


def _new_stop(record: _Record, run: Run, result: CheckResult, now: float) -> Iterator[Event]:
    """That the run has finished, failed or stalled. Each can be said again once it has gone on."""
    name = run.state(now)
    is_caught = run.history.info.may_go_on and run.job and run.job.running
    if name != FINISHED and (name != FAILED or is_caught):
        if run.last_step != record.stopped_at:
            record.stops.clear()
        if not _has_stalled(run, result, now):
            return
        name = STALLED
    record.stopped_at = run.last_step
    if name not in record.stops:
        record.stops.add(name)
        yield Event(name, run, next((f for f in result.findings if f.kind == _OWN_EVENTS.get(name)), None))


def _has_stalled(run: Run, result: CheckResult, now: float) -> bool:
    # Imported now, to keep the rules out of the app's start-up.
    from rltui.findings.rules.crash_and_stall import STALL_SECONDS

    if run.job and run.job.hung:
        return True
    # A long evaluation logs no row either, but it prints.
    is_silent = now - run.modified >= STALL_SECONDS
    return is_silent and any(finding.kind == _OWN_EVENTS[STALLED] for finding in result.findings)
