"""`python -m fuzz [TARGET ...] [--seconds N]`: fuzzes the targets in turn, and fails on any finding."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="all of them, if none is named")
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    default = Path(gettempdir(), f"rltui-fuzz-{os.getuid()}")
    parser.add_argument("--folder", type=Path, default=default, help="keeps the corpus and the findings")
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.scratch:
        from fuzz import campaign

        campaign.run(options.targets[0], options.seconds, options.folder, options.scratch)
    # Not before: a campaign instruments rltui as it imports it.
    from fuzz.targets import TARGETS

    if not TARGETS.keys() >= set(options.targets):
        parser.error(f"the targets are {', '.join(TARGETS)}")
    clean = [_fuzz(name, options.seconds, options.folder / name) for name in options.targets or TARGETS]
    return 0 if all(clean) else 1


def _fuzz(name: str, seconds: int, folder: Path) -> bool:
    for old in folder.glob("finding-*.txt"):  # tried again, and kept again if it still fails
        old.with_suffix("").replace(folder / "corpus" / old.stem)
        old.unlink()
    with TemporaryDirectory() as scratch:
        arguments = [name, f"--seconds={seconds}", f"--folder={folder}", f"--scratch={scratch}"]
        command = [sys.executable, "-m", "fuzz", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    executions = re.search(r"number_of_executed_units: (\d+)", done.stderr)
    findings = sorted(path for path in folder.glob("finding-*") if not path.suffix)
    print(f"{name}: {int(executions[1]) if executions else 0:,} executions, {len(findings)} findings")
    print("".join(f"  {path}\n" for path in findings), end="", flush=True)
    if done.returncode:
        print(done.stderr[-2000:], flush=True)
    return not (findings or done.returncode)


sys.exit(main())
