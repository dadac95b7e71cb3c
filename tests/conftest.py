from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings

from rltui.loading.gc_settings import resume_collection
from rltui.storage import entry_points
from tests.jobs.gpus import nvml_library, set_gpus  # noqa: F401
from tests.permissions import permissions_enforced
from tests.ssh import sshd  # noqa: F401

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


def pytest_collection() -> None:
    gc.disable()


def pytest_collection_finish() -> None:
    """Collect garbage as the app does. Python's default would walk every test's objects again and again."""
    resume_collection()


@pytest.fixture
def permissions() -> Iterator[None]:
    with permissions_enforced():
        yield


@pytest.fixture(autouse=True, scope="session")
def own_settings(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """No test or fixture may read the developer's rltui.toml, in their home or above the checkout."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("RLTUI_SETTINGS_TOP", str(tmp_path_factory.getbasetemp()))
        yield


@pytest.fixture(autouse=True, scope="session")
def packages_searched_once() -> Iterator[None]:
    """Every load looks for plug-ins, but only the folders that a test adds to the import path can change."""
    installed, search = set(map(Path, sys.path)), entry_points._may_name
    search_once = cache(search)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            entry_points,
            "_may_name",
            lambda group, folder: (search_once if folder in installed else search)(group, folder),
        )
        yield


@pytest.fixture(scope="session")
def homes(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Apart from the tests' own folders, which pytest lists each time that it adds one."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def own_state_folders(homes: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """No test may touch the user's saved state."""
    home = Path(mkdtemp(dir=homes))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
