"""Real public logs give the figures that their writers' own readers do."""

import json

import pytest

from tests.support import SHARED, needs_shared, read, run_cli, strict_json

PUBLIC = SHARED / "public"
CASES = json.loads((PUBLIC / "manifest.json").read_text()) if SHARED.is_dir() else []
FIGURES = ("count", "nonfinite", "min", "max", "last", "last_step")

pytestmark = needs_shared


@pytest.mark.parametrize("case", CASES, ids=[case["case"] for case in CASES])
def test_case(case):
    outcome = run_cli("stats", PUBLIC / case["case"], "--json")
    runs = strict_json(outcome.out)["runs"] if outcome.status == 0 else []
    if case.get("runs") is not None:
        assert len(runs) == case["runs"], [run["name"] for run in runs]
    for expected in case["expect"]:
        wanted = {key: expected[key] for key in FIGURES if expected.get(key) is not None}
        found = [
            {key: figures[key] for key in wanted}
            for run in runs
            for name, figures in run["metrics"].items()
            if f"/{name}".endswith(f"/{expected['metric']}") or expected["metric"].endswith(f"/{name}")
        ]
        assert pytest.approx(wanted, rel=1e-6, abs=0) in found, expected["metric"]


def test_together_they_have_distinct_names_that_are_not_generic():
    names = [run.name for run in read(PUBLIC).runs]
    assert len(set(names)) == len(names) > 60
    generic = {"metrics", "trainer_state", "progress", "output", "logs", "files", "train", "version_0"}
    assert not [name for name in names if name in generic or "checkpoint-500" in name]
