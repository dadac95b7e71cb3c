"""The frames that are painted before Textual is imported."""

import itertools

from rich.console import Console

from rltui.tui.terminal.first_frame import colour_system


def test_they_have_the_colours_that_rich_would_choose(monkeypatch):
    names = (
        "",
        "unknown",
        "vt100",
        "xterm",
        "xterm-16color",
        "tmux-256color",
        "xterm-kitty",
        "XTERM-256COLOR",
    )
    for name, colours in itertools.product(names, ("", "yes", "truecolor", "24bit")):
        monkeypatch.setenv("TERM", name)
        monkeypatch.setenv("COLORTERM", colours)
        chosen = Console(force_terminal=True).color_system
        assert colour_system() == ("256" if chosen == "truecolor" else chosen), (name, colours)
