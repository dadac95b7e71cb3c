"""`rltui PATH`: the app."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from dataclasses import replace
from functools import partial
from typing import NoReturn

import click

from rltui.annotations.store import HUNG_SECONDS
from rltui.cli.formula_options import alert_option
from rltui.cli.notify import notify_command, notify_option
from rltui.cli.options import RunSource, glyphs_option, metric_option, reads_runs
from rltui.cli.output import MAX_PRINTED_PROBLEMS, as_typed, glyphs_for, warn
from rltui.loading.file_accounts import other_tables
from rltui.loading.follower import LOADER_PAUSE_SECONDS, Follower
from rltui.model.catalog import Catalog
from rltui.text.numbers import counted
from rltui.text.palette import default_theme
from rltui.tui.state.view import View
from rltui.tui.terminal.restorer import TerminalRestorer

# How long the app waits before it takes the screen, in case there is nothing to show.
GRACE_SECONDS, REMOTE_GRACE_SECONDS = 0.25, 2.0
# Importing holds the interpreter's lock, and would keep the loader from starting its workers.
HEAD_START_SECONDS = 0.06


@click.command("open", short_help="Open the app; the default.")
@reads_runs
@metric_option
@alert_option
@click.option("--step", type=float, metavar="N", help="Start with the cursor at this step.")
@click.option("--fresh", is_flag=True, help="Ignore the view that was remembered for these paths.")
@glyphs_option
@click.option("--no-mouse", is_flag=True, help="Leave the mouse to the terminal, for selecting text.")
@notify_option
def command(
    source: RunSource,
    patterns: tuple[str, ...],
    step: float | None,
    fresh: bool,
    glyphs: str | None,
    no_mouse: bool,
    notify: str | None,
) -> None:
    """Open runs in the app. Several paths start overlaid. Without a terminal, print the table of runs."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        from rltui.cli.ls import list_runs
        from rltui.cli.remote_paths import wait_for_copies

        if notify:
            warn("--notify does nothing without a terminal: use rltui check --follow --notify")
        wait_for_copies(source.paths)
        list_runs(source._replace(options=source.read_options()))
        return
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    settings = source.options.settings
    for problem in settings.problems[:MAX_PRINTED_PROBLEMS]:
        warn(f"{as_typed(problem.path)}: {problem.message}")
    with notify_command(notify or settings.notify) as notifier, TerminalRestorer() as restorer:
        if notifier:
            restorer.cleanups.append(notifier.abort)
        follower = Follower(source.paths, source.options)
        restorer.cleanups.append(follower.stop)
        restorer.cleanups.append(partial(follower.annotations.wait, HUNG_SECONDS))
        follower.start()
        if follower.mirrors:
            threading.Thread(target=_apply_remote_settings, args=(source, follower), daemon=True).start()
        else:
            follower.wait_for_runs(HEAD_START_SECONDS)
        follower.wait_for_idle = partial(_pause_for_first_chart, follower)
        # Imported now, while workers start up.
        from rltui.tui.launch import launch

        catalog = follower.wait_for_runs(REMOTE_GRACE_SECONDS if follower.mirrors else GRACE_SECONDS)
        if not (
            catalog.runs or catalog.is_connecting or catalog.progress is not None or other_tables(catalog)
        ):
            _fail_for_no_runs(catalog)
        view = View(glyphs=glyphs_for(glyphs), theme=default_theme()).with_metrics(patterns=patterns)
        view = view.with_steps(cursor=step).with_runs(all_attempts=source.options.all_attempts)
        view = view.but(formulas=source.options.formulas)
        status = launch(follower, view, source.paths, restorer, not no_mouse, fresh, notifier=notifier)
        if follower.annotations.unsaved:
            follower.annotations.wait(HUNG_SECONDS)
        if unsaved := follower.annotations.unsaved:
            warn(f"{follower.annotations.path} is not responding: {counted(unsaved, 'change')} not saved")
        if follower.catalog.is_unreachable:
            _fail_for_no_runs(follower.catalog)
        sys.exit(status)


def _pause_for_first_chart(follower: Follower) -> None:
    """Once there is a run to draw, the loader would only slow the imports that drawing needs."""
    if follower.catalog.runs:
        time.sleep(LOADER_PAUSE_SECONDS)


def _apply_remote_settings(source: RunSource, follower: Follower) -> None:
    """The app starts before a remote folder's rltui.toml has been copied."""
    for mirror in follower.mirrors:
        mirror.wait_for_copy()
        if (options := source.read_options()).settings != follower.options.settings:
            follower.set_options(replace(options, all_attempts=follower.options.all_attempts))


def _fail_for_no_runs(catalog: Catalog) -> NoReturn:
    from rltui.cli.reading import fail_for_no_runs

    unsaid = tuple(problem for problem in catalog.problems if problem not in catalog.settings.problems)
    fail_for_no_runs(replace(catalog, problems=unsaid))
