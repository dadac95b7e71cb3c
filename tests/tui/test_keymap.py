"""Each key of the key table, by its effect."""

import asyncio
from collections import Counter
from operator import attrgetter

import pytest

from rltui.tui.keymap import KEYS
from rltui.tui.state.view import PANES, View
from tests.tui.driver import NARROW, WIDE, opened, rows_of, write_log

# These would end the sweep.
LEAVING = {"q", "ctrl+c", "ctrl+z"}


async def test_the_first_screen_needs_no_key(runs):
    async with opened(runs) as ui:
        screen = await ui.screen()
        for text in ("3 runs", "step 100", "1 Files", "2 Runs", "3 Metrics", "4 Charts", "5 Stats", "q quit"):
            assert text in screen
        assert (ui.view.focus, ui.run_name, ui.data.chart_key) == ("runs", "alpha", "reward")
        assert "★" in ui.line("runs", "alpha")
        assert "reward  0.9" in ui.pane("charts")


async def test_the_cursor_moves_through_the_steps(runs):
    moves = {"h": 99, "left": 98, "l": 99, "right": 100, "l l": 100, "H": 90, "0": 1, "h h": 1, "L": 11}
    async with opened(runs) as ui:
        for keys, step in moves.items():
            await ui.press(keys)
            assert f"step {step} of 100" in ui.pane("header"), keys
            assert f"at {step} " in ui.pane("details")
        assert "reward  0.099" in ui.pane("charts")
        await ui.press("$")
        assert (ui.view.steps.cursor, ui.data.cursor) == (None, 100)


async def test_the_cursor_moves_by_a_column_on_a_long_run_and_by_a_point_when_zoomed(tmp_path):
    async with opened(write_log(tmp_path / "long.jsonl", rows_of(loss=list(range(20_000))))) as ui:
        await ui.press("h")
        assert 19_500 < ui.data.cursor < 19_990
        before = ui.data.cursor
        await ui.press("+ + + + + + + h")
        assert ui.data.cursor == before - 1


async def test_going_to_a_typed_step(runs):
    async with opened(runs) as ui:
        await ui.press(": 4 0")
        assert "go to step: 40" in await ui.dialog()
        await ui.press("enter")
        assert "grad_norm  500" in ui.pane("charts")
        await ui.press(": n a n enter")
        assert "must be a number" in ui.pane("footer")
        await ui.press(": 7 escape : enter")
        assert ui.data.cursor == 40
        await ui.press(": 2 k enter")
        assert ui.data.cursor == 100


async def test_moving_in_runs(runs):
    moves = {"j": "beta", "down": "gamma", "j j": "gamma", "k": "beta", "up": "alpha"}
    for last, first in (("G", "g"), ("end", "home"), ("pagedown", "pageup"), ("ctrl+d", "ctrl+u")):
        moves |= {last: "gamma", first: "alpha"}
    async with opened(runs, size=NARROW) as ui:
        for keys, name in moves.items():
            await ui.press(keys)
            assert name in ui.line("charts", "4 Charts"), keys


async def test_moving_in_charts_turns_pages(runs):
    async with opened(runs, size=NARROW) as ui:
        for keys, page in {"4 j": "1–2", "j": "3–4", "pagedown": "5–6", "G": "7–8", "g": "1–2"}.items():
            await ui.press(keys)
            assert f"{page} of 8" in ui.pane("charts"), keys


async def test_the_focus_moves_and_the_footer_follows(runs):
    hints = ["enter choose", "space overlay", "space toggle", "enter enlarge", "enter open"]
    async with opened(runs) as ui:
        for number, (pane, hint) in enumerate(zip(PANES, hints), 1):
            await ui.press(str(number))
            assert ui.view.focus == pane
            assert hint in ui.pane("footer")
        for key, pane in (("tab", "files"), ("shift+tab", "details"), ("escape", "runs")):
            await ui.press(key)
            assert ui.view.focus == pane
        await ui.press("4 s")
        assert "s works in Runs: press 2 first" in ui.pane("footer")


async def test_escape_undoes_one_thing_at_a_time(runs):
    async with opened(runs) as ui:
        await ui.press("space + v z / a enter")
        usual = {
            "runs.filter": "",
            "maximised": False,
            "charts.mode": "grid",
            "steps.zoom": None,
            "runs.overlay": (),
        }
        for field, value in usual.items():
            assert attrgetter(field)(ui.view) != value
            await ui.press("escape")
            assert attrgetter(field)(ui.view) == value
        await ui.press("escape escape")
        assert ui.app.is_running


async def test_files_fold(runs):
    async with opened(runs) as ui:
        await ui.press("1 j")
        for unfold, fold in (("l", "h"), ("right", "left")):
            await ui.press(unfold)
            assert "● alpha.jsonl" in ui.pane("files")
            await ui.press(fold)
            assert "alpha.jsonl" not in ui.pane("files")
        await ui.press("l j h")
        assert (ui.view.files.highlighted, ui.view.steps.cursor) == (runs / "grpo", None)


async def test_files_narrow_the_runs_and_backspace_widens_them(runs):
    async with opened(runs) as ui:
        await ui.press("1 j space")
        assert ui.run_names == ["alpha", "beta"]
        assert "in grpo" in ui.pane("runs")
        await ui.press("j j enter")
        assert (ui.run_names, ui.view.focus) == (["beta"], "runs")
        await ui.press("1 backspace")
        assert ui.run_names == ["alpha", "beta"]
        await ui.press("backspace G enter")
        assert len(ui.run_names) == 3
        assert "notes.md: not a training log" in ui.pane("footer")


async def test_backspace_at_the_top_opens_the_parent(runs):
    async with opened(runs / "ppo") as ui:
        await ui.press("1 backspace")
        await ui.wait_for("3 runs")
        assert ui.data.catalog.roots == (runs,)


async def test_the_only_folder_with_runs_starts_open(runs):
    (runs.parent / "src").mkdir()
    async with opened(runs.parent) as ui:
        for row in ("▾ runs/", "▸ grpo/", "▸ ppo/", "▸ src/"):
            assert row in ui.pane("files")
        await ui.press("1 j h")
        assert "▸ runs/" in ui.pane("files")


async def test_overlaying_runs(runs):
    async with opened(runs) as ui:
        await ui.press("space j")
        assert "●A" in ui.line("runs", "alpha")
        assert "A alpha  B beta" in ui.pane("charts")
        await ui.press("k space j")
        assert "alpha" not in ui.pane("charts")
        await ui.press("space j enter")
        assert ([run.name for run in ui.data.shown_runs], ui.view.focus) == (["gamma"], "charts")


async def test_several_paths_start_overlaid(runs):
    async with opened(runs / "grpo", runs / "ppo", overlay_all=True) as ui:
        assert len(ui.data.shown) == 3


async def test_sorting_runs(runs):
    async with opened(runs) as ui:
        assert "best▾" in ui.pane("runs")
        await ui.press("S")
        assert ui.run_names == ["gamma", "beta", "alpha"]
        orders = {}
        for _ in range(8):
            await ui.press("s")
            assert f"sorted by {ui.data.sort_key}" in ui.pane("footer")
            orders[ui.data.sort_key] = ui.run_names
        assert orders["name"] == ["alpha", "beta", "gamma"]
        assert orders["step"] == ["gamma", "alpha", "beta"]
        assert ui.run_name == "alpha"


async def test_a_resume_is_marked_and_what_it_replaced_can_be_listed(tmp_path):
    rows = [{"step": s, "loss": loss} for s, loss in zip([1, 2, 3, 4, 3, 4, 5], [9, 8, 7, 6, 5, 4, 3])]
    async with opened(write_log(tmp_path / "job.jsonl", rows)) as ui:
        assert "« resume" in ui.pane("charts")
        await ui.press("A")
        await ui.wait_for(lambda: "job~1" in ui.pane("runs"))
        await ui.press("A")
        await ui.wait_for(lambda: ui.run_names == ["job"])


async def test_toggling_and_opening_metrics(runs):
    async with opened(runs) as ui:
        await ui.press("3 space")
        assert "· reward" in ui.pane("metrics")
        assert "reward" not in ui.pane("charts")
        await ui.press("space")
        assert "✓ reward" in ui.pane("metrics")
        await ui.press("j enter")
        assert [chart.key for chart in ui.data.page] == ["kl"]
        await ui.press("enter 4 space")
        assert "· kl" in ui.pane("metrics")


async def test_a_group_folds_and_toggles_as_one(runs):
    async with opened(runs, view=View(focus="metrics").with_metrics(highlighted="time/")) as ui:
        await ui.press("enter")
        assert "2/2" in ui.line("metrics", "▸ time/")
        assert "rollout" not in ui.pane("metrics")
        await ui.press("space")
        assert not {"time/rollout", "time/update"} & ui.data.ticked


async def test_chart_modes(runs):
    async with opened(runs) as ui:
        for keys, charts in (("v", 1), ("v", 8), ("v", 6), ("4 j enter", 1)):
            await ui.press(keys)
            assert len(ui.data.page) == charts
            assert ("└" in ui.pane("charts")) == (ui.view.charts.mode != "wall")
        assert "kl  0.1" in ui.pane("charts")


async def test_zoom_holds_the_cursor_and_sets_the_range_of_the_statistics(runs):
    async with opened(runs) as ui:
        assert "500 @40" in ui.line("details", "grad_norm")
        await ui.press("+")
        assert "zoom 50–100" in ui.pane("header")
        assert "500 @40" not in ui.pane("details")
        await ui.press("0")
        assert ui.data.visible == (1, 51)
        for keys in ("-", "+ + ="):
            await ui.press(keys)
            assert "zoom" not in ui.pane("header")
        await ui.press("+ " * 12)
        assert "as far as the points allow" in ui.pane("footer")


async def test_smoothing_changes_curves_but_not_statistics(runs):
    async with opened(runs) as ui:
        await ui.press("{ " * 10)
        assert "smooth off" in ui.pane("header")
        charts, details = ui.pane("charts"), ui.pane("details")
        await ui.press("} }")
        assert f"smooth {ui.view.charts.smoothing}" in ui.pane("header")
        assert ui.pane("charts") != charts
        assert ui.pane("details") == details
        await ui.press("=")
        assert "smooth auto" in ui.pane("header")


async def test_log_y_and_clipping_say_what_they_do(runs):
    async with opened(runs) as ui:
        for keys, count in (("Y", 6), ("Y", 0), ("4 Y", 1), ("Y", 0)):
            await ui.press(keys)
            assert ui.pane("charts").count("log y") == count
        await ui.press("j j j enter")
        assert ui.data.chart_key == "grad_norm"
        assert "1.2┤" not in ui.pane("charts")
        await ui.press("o")
        assert "1.2┤" in ui.pane("charts")
        assert "500" in ui.pane("charts").split("\n")[2]


async def test_tabs_and_the_statistics_window(runs):
    with (runs / "grpo/beta.jsonl").open("a") as log:
        log.write('{"step": 81, oops}\n{"step": 82, "reward": 0.4}\n')
    async with opened(runs) as ui:
        assert "1 problem" in ui.pane("header")
        await ui.press("w")
        assert ui.view.steps.window > 20
        assert f"(last {ui.view.steps.window})" in ui.pane("details")
        await ui.press("[")
        assert "grpo/beta.jsonl: line 81" in ui.pane("details")
        await ui.press("] 5 j enter")
        assert (ui.view.focus, [chart.key for chart in ui.data.page]) == ("charts", ["kl"])


async def test_stats_reach_the_charts_of_other_pages(runs):
    async with opened(runs, size=NARROW) as ui:
        assert "time/update" not in ui.pane("details")
        await ui.press("5 G")
        assert "time/update" in ui.pane("details")


async def test_each_pane_filters(runs):
    cases = [("1", "gam", "gamma.jsonl", "grpo"), ("2", "bet", "beta", "alpha")]
    cases += [(number, "entr", "entropy", "reward") for number in "345"]
    async with opened(runs) as ui:
        for number, words, kept, dropped in cases:
            await ui.press(f"{number} /")
            await ui.type(words)
            await ui.press("enter")
            assert kept in ui.pane(ui.view.focus)
            assert dropped not in ui.pane(ui.view.focus)
            await ui.press("/ z z z")
            assert "match" in ui.pane(ui.view.focus) or number == "1"
            await ui.press("escape")
            assert kept in ui.pane(ui.view.focus)
            await ui.press("escape")
            assert dropped in ui.pane(ui.view.focus)


async def test_maximising(runs):
    async with opened(runs) as ui:
        await ui.press("4 z")
        assert "2 Runs" not in await ui.screen()
        await ui.press("z")
        assert "2 Runs" in await ui.screen()


async def test_copying(runs):
    copies = {"1": runs, "2": runs / "grpo/alpha.jsonl", "3": "reward", "4 j": "kl", "5": "0.9"}
    async with opened(runs) as ui:
        for keys, text in copies.items():
            await ui.press(f"{keys} y")
            assert ui.app.clipboard == str(text)
            assert "clipboard" in ui.pane("footer")


async def test_switching_colours(runs):
    async with opened(runs) as ui:
        for theme in ("light", "dark"):
            await ui.press("T")
            assert f"colours for a {theme} terminal" in ui.pane("footer")


async def test_suspending(runs, monkeypatch):
    asked = []
    async with opened(runs, size=NARROW) as ui:
        monkeypatch.setattr(ui.app, "action_suspend_process", lambda: asked.append(True))
        await ui.press("ctrl+z j")
        assert asked == [True]


@pytest.mark.parametrize(
    "keys", ["q", "ctrl+c", "/ ctrl+c", "? ctrl+c", "c ctrl+c", "ctrl+p ctrl+c", "/ a enter q"]
)
async def test_quitting(runs, keys):
    async with opened(runs, size=NARROW) as ui:
        ui.send(*keys.split())
        for _ in range(3000):
            if ui.app.return_code is not None:
                break
            await asyncio.sleep(0.01)
        assert ui.app.return_code == 0


@pytest.mark.parametrize(
    ("content", "size"),
    [("runs", NARROW), ("runs", WIDE), ("runs", (10, 3)), ("no metrics", NARROW), ("no runs", WIDE)],
)
async def test_no_key_crashes_in_any_pane(runs, content, size):
    # A level down, so that Backspace stays in this test's own folder.
    path = runs if content == "runs" else runs / "empty/inner"
    path.mkdir(parents=True, exist_ok=True)
    if content == "no metrics":
        write_log(path / "bare.jsonl", [{"step": step, "loss": None} for step in (1, 2, 3)])
    names = dict.fromkeys(name for key in KEYS for name in key.names.split() if name not in LEAVING)
    # Dialogs are slow to open, and only the filter's differs from pane to pane.
    opened_dialogs = Counter()
    async with opened(path, size=size) as ui:
        for number in "54321":
            for name in (name for name in names if name == "/" or opened_dialogs[name] < 2):
                await ui.press(f"{number} {name}")
                if ui.app.dialog:
                    opened_dialogs[name] += 1
                    await ui.press("escape")
