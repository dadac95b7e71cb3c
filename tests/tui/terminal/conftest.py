"""These tests run the wheel, installed outside the checkout, on this environment's dependencies."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tui.driver import training_rows, write_log

CHECKOUT = Path(__file__).resolve().parents[3]


def install(folder: Path) -> None:
    # From a copy, so that the build leaves nothing in the checkout.
    source = folder / "source"
    shutil.copytree(CHECKOUT / "rltui", source / "rltui", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, source], check=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-index", "--target", folder / "site", wheel], check=True
    )


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "wheel"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "site").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
    return folder / "site"


@pytest.fixture
def rltui(site, tmp_path, monkeypatch):
    """The installed command."""
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("RLTUI_GLYPHS", raising=False)
    monkeypatch.chdir(tmp_path)
    return str(site / "bin" / "rltui")


@pytest.fixture
def runs(tmp_path):
    write_log(tmp_path / "runs" / "alpha.jsonl", training_rows(80), age=600)
    write_log(tmp_path / "runs" / "beta.jsonl", training_rows(60), age=1200)
    return tmp_path / "runs"
