"""GPUs for the tests: a stand-in for NVIDIA's library here, and one for nvidia-smi on a box."""

import ctypes
import shutil
import subprocess
import threading
from pathlib import Path

import pynvml
import pytest

from rltui.jobs import gpus

UNSUPPORTED, LOST = -1, -2


def gpu(load=97, used=71 * 1024, total=80 * 1024, degrees=64, watts=612, limit=700, pid=0):
    return f"{load} {used} {total} {degrees} {watts} {limit} {pid}\n"


@pytest.fixture(scope="session")
def nvml_library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    library = tmp_path_factory.mktemp("nvml") / "libnvidia-ml.so.1"
    source = Path(__file__).with_name("nvml_stand_in.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def set_gpus(nvml_library, tmp_path_factory, monkeypatch):
    """Takes a `gpu(...)` for each GPU of this process and of those that it starts."""
    # An earlier test's last reading would find no GPU yet, and conclude that there is no driver.
    for thread in threading.enumerate():
        if thread.name in ("rltui-box", "rltui-gpus"):
            thread.join(10)
    state = tmp_path_factory.mktemp("gpus") / "state"

    def write(*lines):
        state.with_suffix(".new").write_text("".join(lines))
        state.with_suffix(".new").replace(state)

    monkeypatch.setenv("NVML_STAND_IN", str(state))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(nvml_library.parent), prepend=":")
    # This process has already read LD_LIBRARY_PATH.
    monkeypatch.setattr(pynvml, "nvmlLib", ctypes.CDLL(str(nvml_library)))
    monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
    gpus._has_driver.cache_clear()
    yield write
    gpus._has_driver.cache_clear()


def write_nvidia_smi(folder, gpu_rows, process_rows="", status=0):
    """Prints what nvidia-smi's manual describes, for exactly the queries that the rows answer."""
    fields = "index,uuid,utilization.gpu,memory.used,memory.total,temperature.gpu,power.draw,power.limit,name"
    (folder / "gpus.csv").write_text(gpu_rows)
    (folder / "processes.csv").write_text(process_rows)
    (folder / "nvidia-smi").write_text(
        f"""#!/bin/sh
echo "$1" >> '{folder}/calls'
case "$*" in
"--query-gpu={fields} --format=csv,noheader,nounits") cat '{folder}/gpus.csv' ;;
"--query-compute-apps=gpu_uuid,pid --format=csv,noheader,nounits") cat '{folder}/processes.csv' ;;
*) exit 2 ;;
esac
exit {status}
"""
    )
    (folder / "nvidia-smi").chmod(0o755)
