"""What the first chart does not need is not imported before it."""

import subprocess
import sys

SCRIPT = """
import sys
from pathlib import Path
import rltui.cli.open, rltui.tui.launch
from rltui.loading.loader import read_once
from rltui.model.run import LoadOptions
assert read_once([Path(sys.argv[1])], LoadOptions()).runs
print(*sys.modules)
"""
LATER = {
    "importlib.metadata",
    "pandas",
    "rich.console",
    "statistics",
    "textual",
    "rltui.compare.ablation",
    "rltui.jobs",
    "rltui.metrics.derived",
    "rltui.storage.remote",
    "rltui.tui.tabs.samples.comparison",
    "rltui.tui.tabs.samples.distributions",
    "rltui.tui.tabs.samples.phrases",
    "rltui.tui.tabs.samples.search",
}


def test_unused_features_are_not_imported(tmp_path):
    (tmp_path / "metrics.jsonl").write_text('{"step": 1, "loss": 2}\n{"step": 2, "loss": 1}\n')
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path], check=True, capture_output=True, text=True
    )
    assert not LATER & set(done.stdout.split())
