"""Keys that are typed while Textual is still being imported."""

import sys

from benchmarks.terminal import Terminal, fresh_home
from tests.tui.terminal.support import until

# The import of the app waits for a file.
SLOW_START = """
import os, sys, time
from rltui.cli import main, open

def hold(event, about):
    while event == "import" and about[0] == "rltui.tui.terminal.base_app" and not os.path.exists("go"):
        time.sleep(0.01)

open.GRACE_SECONDS = 15
sys.addaudithook(hold)
main.main()
"""


def test_they_are_answered_until_one_needs_the_app_and_keep_their_order(runs, tmp_path):
    argv = [sys.executable, "-c", SLOW_START, runs]
    with Terminal(argv, (80, 24), fresh_home(tmp_path / "home"), cwd=tmp_path) as terminal:
        terminal.wait_for("step 80")
        terminal.send("\x1b[Bh:42\n\x1al")
        terminal.wait_for("step 59 of 60")
        (tmp_path / "go").touch()
        terminal.wait_for("step 43 of 60")
        until(lambda: terminal.output.count(b"\x1b[?1049h") == 2)  # Ctrl+Z left the screen and came back
