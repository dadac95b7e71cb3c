"""The text that `rltui check` prints: a line for each run, and then each diagnosis with its evidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rltui.display.diagnosis import (
    action_lines,
    evidence_and_notes,
    job_warning_of,
    severity_order,
    summary_lines,
    summary_parts,
    verdict_cell,
    verdict_counts,
)
from rltui.display.findings import checkpoint_text, count_cell, example_text, heading, not_judged_sentence
from rltui.display.run_table import run_title
from rltui.findings.finding import CheckResult, Finding
from rltui.model.run import Run
from rltui.text.lines import Line, Span, cut_at_word, escape_controls, joined, line_width, width_of, wrapped
from rltui.text.numbers import counted, short_count, step_text
from rltui.text.table import GAP, TableColumn, lay_out

MAX_WIDTH = 110
_COLUMNS = (
    TableColumn("verdict"),
    TableColumn("run", shrink_to=8),
    TableColumn("since", right=True),
    TableColumn("!"),
)


def report_lines(
    runs: Sequence[Run], results: Mapping[str, CheckResult], now: float, room: int | None, verbose: bool
) -> list[Line]:
    """`room` is the terminal's width, or None for a pipe."""
    width = min(MAX_WIDTH, room or MAX_WIDTH)
    checked = sorted(((run, results[run.id]) for run in runs), key=lambda pair: severity_order(pair[1]))
    is_one = len(runs) == 1
    blocks = [] if is_one else [_table(checked, room)]
    for run, result in checked:
        if is_one or verbose or _needs_more_than_a_line(result):
            body = _details(run, result, width - 2, verbose)
            if is_one or verbose:
                body += _paragraph(not_judged_sentence(result.not_judged), width - 2, "dim")
            blocks.append([run_title(run, now), *_indented(body)])
    blocks.append(_closing([result for _, result in checked], width, verbose))
    return [line for block in blocks if block for line in [[], *block]][1:]


def partial_reading_lines(runs: Sequence[Run], shares: Mapping[str, float], room: int | None) -> list[Line]:
    """Says whose samples were read only in part. `shares` are by run id."""
    partial = [(run, shares[run.id]) for run in runs if shares.get(run.id, 1) < 1]
    if not partial:
        return []
    least, most = (f"{min(0.99, max(0.01, pick(share for _, share in partial))):.0%}" for pick in (min, max))
    amount = least if least == most else f"{least} to {most}"
    whose = escape_controls(partial[0][0].name) if len(partial) == 1 else counted(len(partial), "run")
    text = (
        f"Read only about {amount} of the samples of {whose}, spread over the steps. "
        "`rltui stats -m 'samples/*'` reads them all, and later checks use its result."
    )
    return _paragraph(text, min(MAX_WIDTH, room or MAX_WIDTH), "dim")


def _needs_more_than_a_line(result: CheckResult) -> bool:
    return bool(result.alarms or result.diagnosis.action) or result.checkpoint.step is not None


def _table(checked: Sequence[tuple[Run, CheckResult]], room: int | None) -> list[Line]:
    rows = [_cells(run, result) for run, result in checked]
    # The summaries get half of a narrow terminal, whatever the names' lengths.
    table = lay_out(_COLUMNS, rows, room and max(40, room // 2))
    lines = [[*table.heading, (" " * GAP + "what happened", "dim")]]
    for line, (_, result) in zip(table.rows, checked):
        first, rest = summary_parts(result.diagnosis)
        text = rest or first
        lines.append([*line, (" " * GAP + cut_at_word(text, room and room - line_width(line) - GAP), "")])
    return lines


def _cells(run: Run, result: CheckResult) -> list[Span]:
    since = result.diagnosis.since
    return [
        verdict_cell([result.diagnosis.verdict]),
        (escape_controls(run.name), "bold"),
        ("" if since is None else short_count(since) if since >= 1e6 else step_text(since), ""),
        count_cell(result.alarms),
    ]


def _details(run: Run, result: CheckResult, width: int, verbose: bool) -> list[Line]:
    diagnosis = result.diagnosis
    lines = summary_lines(diagnosis, width) + action_lines(diagnosis, width)
    if run.checkpoints:
        lines += _paragraph(checkpoint_text(result.checkpoint), width, "")
    evidence, notes = evidence_and_notes(result)
    for finding in evidence + notes * verbose:
        # The action is the one thing to do; advice for each symptom would compete with it.
        advises = verbose or not diagnosis.action or finding is job_warning_of(result)
        lines += _finding_lines(finding, width, advises)
    return lines


def _finding_lines(finding: Finding, width: int, advises: bool) -> list[Line]:
    head, text = heading(finding), escape_controls(finding.message)
    if line_width(head) + GAP + width_of(text) <= width:
        lines = [[*head, (" " * GAP + text, "")]]
    else:
        lines = [head, *_indented(_paragraph(text, width - 2, ""))]
    if finding.example:
        lines += _indented(_paragraph(example_text(finding.example), width - 2, "dim"))
    return lines + _indented(_paragraph(escape_controls(finding.advice) * advises, width - 2, "dim"))


def _closing(results: Sequence[CheckResult], width: int, verbose: bool) -> list[Line]:
    lines: list[Line] = []
    if len(results) > 1:
        lines.append([(f"{len(results)} runs: ", "bold"), *joined(verdict_counts(results), (", ", ""))])
    notes = sum(len(evidence_and_notes(result)[1]) for result in results)
    if notes and not verbose:
        lines += _paragraph(f"--verbose adds {counted(notes, 'note')}.", width, "dim")
    return lines


def _paragraph(text: str, width: int, style: str) -> list[Line]:
    return [[(line, style)] for line in wrapped(text, width)] if text else []


def _indented(lines: Sequence[Line]) -> list[Line]:
    return [[("  ", ""), *line] for line in lines]
