"""The diagnosis in `rltui check` and `rltui ls`."""

import json
import re

import pytest

from rltui.cli.check.report import report_lines
from rltui.findings.finding import CheckResult, Diagnosis, Finding
from rltui.loading.loader import read_once
from rltui.model.run import LoadOptions
from rltui.text.lines import plain_text, width_of
from tests.findings.example_runs import grpo
from tests.support import cli_json, run_cli, write_jsonl

CAUSE = Finding("kl-blowup", "warning", "kl", 4, 9, True, "kl rose " + "a lot " * 20, "Raise the KL weight.")
NOTE = Finding("slowdown", "info", "step_time", 7, 9, True, "steps take longer", "Look at the GPUs.")
DIAGNOSIS = Diagnosis("failing", "Failing since step 4. " + "It went wrong. " * 9, 4, "kl-blowup", "Restart.")


@pytest.fixture
def sweep(tmp_path):
    write_jsonl(tmp_path / "a-well" / "metrics.jsonl", grpo())
    write_jsonl(tmp_path / "b-new" / "metrics.jsonl", grpo(4))
    write_jsonl(tmp_path / "c-sick" / "metrics.jsonl", grpo(collapse_at=120))
    return tmp_path


def names(*arguments):
    return [run["name"] for run in json.loads(run_cli(*arguments, "--json").out)["runs"]]


def report(folder, result, room=None, verbose=False):
    runs = read_once([folder], LoadOptions()).runs
    lines = report_lines(runs, {run.id: result for run in runs}, 0, room, verbose)
    return "\n".join(map(plain_text, lines))


def test_ls_and_check_give_the_same_diagnosis(sweep):
    listed = [run["diagnosis"] for run in cli_json("ls", sweep)["runs"]]
    checked = json.loads(run_cli("check", sweep, "--json").out)["runs"]
    assert listed == [run["diagnosis"] for run in checked]
    assert [diagnosis["verdict"] for diagnosis in listed] == ["learning", "too-early", "failing"]
    assert list(listed[2]) == ["verdict", "summary", "since", "cause", "action"]
    assert listed[2]["cause"] == checked[2]["findings"][0]["kind"] and type(listed[2]["since"]) is int
    assert re.search(r"c-sick +failing ", run_cli("ls", sweep).out)


@pytest.mark.parametrize("command", ["ls", "check"])
@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("verdict=failing", ["c-sick"]),
        ("Verdict = LEARNING", ["a-well"]),
        ("verdict=failing,too*", ["b-new", "c-sick"]),
        ("verdict!=failing,learning", ["b-new"]),
        ("!verdict=failing step>10", ["a-well"]),
        ("verdict=solved", []),
    ],
)
def test_where_takes_verdicts(sweep, command, where, expected):
    assert names(command, sweep, "--where", where) == expected


@pytest.mark.parametrize("where", ["verdict=sick", "verdict=failing,sick", "verdict=,", "verdict>1"])
def test_an_unknown_verdict_lists_the_known_ones(sweep, where):
    outcome = run_cli("check", sweep, "--where", where)
    assert outcome.status == 2 and "the verdicts are failing, unstable, flat" in outcome.err


def test_only_the_matching_runs_decide_the_exit_status(sweep):
    assert [run_cli("check", sweep, "--where", word).status for word in ("sick", "well")] == [1, 0]
    status, out, err = run_cli("check", sweep, "--where", "nothing")
    assert (status, out) == (0, "") and "no run matches" in err


def test_the_worst_run_comes_first(sweep):
    assert names("ls", sweep, "--sort", "verdict") == ["c-sick", "b-new", "a-well"]
    lines = run_cli("check", sweep).out.splitlines()
    assert [line.split()[:2] for line in lines[1:4]] == [
        ["failing", "c-sick"],
        ["too-early", "b-new"],
        ["learning", "a-well"],
    ]
    assert lines[5].startswith("c-sick") and "3 runs: 1 failing, 1 too-early, 1 learning" in lines


def test_one_run_opens_with_its_summary_and_action(sweep):
    diagnosis = cli_json("ls", sweep / "c-sick")["runs"][0]["diagnosis"]
    body = " ".join(run_cli("check", sweep / "c-sick").out.partition("\n")[2].split())
    assert body.startswith(f"{diagnosis['summary']} → {diagnosis['action']}")


def test_notes_and_competing_advice_need_verbose(sweep):
    result = CheckResult((CAUSE, NOTE), diagnosis=DIAGNOSIS)
    short, full = (report(sweep / "a-well", result, verbose=verbose) for verbose in (False, True))
    assert "kl-blowup" in short and "--verbose adds 1 note" in short
    for text in (NOTE.message, CAUSE.advice):
        assert text not in short and text in full


def test_a_note_that_is_the_cause_is_not_folded(sweep):
    result = CheckResult((NOTE,), diagnosis=Diagnosis("flat", "Flat since step 7.", 7, NOTE.kind))
    assert NOTE.message in report(sweep / "a-well", result)


@pytest.mark.parametrize("room", [60, 80, 160])
def test_the_report_fits_the_terminal(sweep, room):
    write_jsonl(sweep / ("long-" * 5) / "metrics.jsonl", grpo(4))
    text = report(sweep, CheckResult((CAUSE,), diagnosis=DIAGNOSIS), room)
    assert max(map(width_of, text.splitlines())) <= room


def test_text_from_a_log_stays_text(sweep):
    diagnosis = Diagnosis("failing", "Failing \x1b[2J. Then \x1b[2J.", action="Mend \x1b[2J.")
    text = report(sweep, CheckResult(diagnosis=diagnosis))
    assert "\x1b" not in text and "Mend \\x1b[2J" in text
