"""`t`: tags, notes, names, hiding and joining, in the app."""

import fcntl
import json

import pytest

from rltui.annotations.store import AnnotationStore
from tests.annotations.support import annotate
from tests.support import write_state
from tests.tui.driver import NARROW, opened, training_rows, write_log


@pytest.fixture
def runs(tmp_path):
    write_log(tmp_path / "alpha/log.jsonl", training_rows(30), age=3000)
    write_log(tmp_path / "beta/log.jsonl", training_rows(30, slope=0.005), age=2000)
    write_log(tmp_path / "gamma/log.jsonl", training_rows(30, slope=0.001), age=1000)
    return tmp_path


async def choose(ui, words, key="t"):
    await ui.press(key)
    await ui.dialog()
    await ui.type(words)
    await ui.dialog()
    await ui.press("enter")
    await ui.dialog()


async def answer(ui, words, text):
    await choose(ui, words)
    await ui.type(text)
    await ui.press("enter")


def tags(ui):
    return {run.name: run.tags for run in ui.data.catalog.runs if run.tags}


async def test_the_menu_and_the_hints_fit_a_narrow_screen(runs):
    async with opened(runs, size=NARROW) as ui:
        await ui.press("t")
        lines = (await ui.dialog()).split("\n")
        last_entry = next(row for row, line in enumerate(lines) if "Join with another run" in line)
        assert "esc cancel" in lines[last_entry + 1]
        await ui.press("enter")
        assert f"-word removes one; for {ui.run_name}" in await ui.dialog()
        await ui.press("escape")
        await ui.dialog()
        await ui.press("/")
        assert "a name, tag=keep or lr<1e-5" in await ui.dialog()


@pytest.mark.parametrize(("name", "groups"), [("champ", ["ppo ×2"]), ("dpo-seed1", ["dpo ×1", "ppo ×1"])])
async def test_a_renamed_seed_stays_in_its_group_unless_named_for_another(tmp_path, name, groups):
    for seed in (1, 2):
        write_log(tmp_path / f"ppo-seed{seed}/log.jsonl", training_rows(30), age=1000)
    async with opened(tmp_path) as ui:
        await choose(ui, "rename")
        await ui.press("ctrl+u")
        await ui.type(name)
        await ui.press("enter")
        await ui.wait_for(lambda: name in ui.run_names)
        await choose(ui, "name without", key="a")
        assert sorted(ui.run_names) == groups


async def test_tags_are_added_filtered_by_and_removed(runs):
    async with opened(runs, size=NARROW) as ui:
        await answer(ui, "tag", "keep a=b")
        assert "a tag cannot hold =" in await ui.dialog()
        await ui.press("backspace backspace enter")
        await ui.wait_for("keep a")
        await ui.press("g space j space")
        await answer(ui, "tag overlaid", "paper")
        await ui.wait_for(lambda: len(tags(ui)) == 3)
        await ui.press("/")
        await ui.type("tag=paper,a !alpha")
        await ui.press("enter")
        assert ui.run_names == ["beta", "gamma"]
        await answer(ui, "tag filtered", "-paper -a")
        await ui.wait_for(lambda: tags(ui) == {"alpha": ("paper",), "gamma": ("keep",)})


async def test_a_hidden_run_leaves_the_table_and_charts_until_it_is_unhidden(runs):
    async with opened(runs) as ui:
        await ui.press("g space")
        await choose(ui, "hide")
        await ui.wait_for("1 hidden")
        assert (ui.run_names, [run.name for run in ui.data.shown_runs]) == (["beta", "gamma"], ["beta"])
    async with opened(runs / "alpha") as ui:
        assert "Every run here is hidden" in ui.text
        await choose(ui, "show")
        assert "(hidden)" in ui.line("runs", "alpha")
        await choose(ui, "unhide")
        await ui.wait_for(lambda: not ui.data.hidden_count)


async def test_a_note_is_shown_as_text_in_another_instance(runs):
    async with opened(runs) as ui:
        await answer(ui, "note", "[bold]lr too low[/")
        await ui.wait_for("note: [bold]lr too low[/")
        store = AnnotationStore()
        store.path.write_text(store.path.read_text().replace("too low", "too high"))
        await ui.wait_for("lr too high")


async def test_the_remembered_view_outlives_a_rename(runs):
    async with opened(runs, remember=True) as ui:
        await ui.press("g b")
        await choose(ui, "rename")
        await ui.press("ctrl+u")
        await ui.type("beta")
        await ui.press("enter")
        assert "another run has this name" in await ui.dialog()
        await ui.type("2")
        await ui.press("enter")
        await ui.wait_for(lambda: ui.run_name == "beta2")
    path = AnnotationStore().path
    path.write_text(path.read_text().replace("beta2", "control"))
    async with opened(runs, remember=True) as ui:
        assert ui.data.baseline.name == "control"


async def test_runs_are_joined_and_parted(runs):
    write_log(runs / "restart/log.jsonl", training_rows(60, first=21, slope=0.01))
    async with opened(runs) as ui:
        await choose(ui, "join")
        await ui.type("alpha")
        await ui.dialog()
        await ui.press("enter")
        await ui.wait_for(lambda: len(ui.run_names) == 3)
        assert (ui.run_name, ui.data.run.last_step, ui.data.run.history.resumes) == ("alpha", 60, (21,))
        await choose(ui, "undo")
        await ui.wait_for(lambda: len(ui.run_names) == 4)
    assert json.loads(AnnotationStore().path.read_text()) == {"version": 1, "runs": []}


async def test_a_damaged_file_is_named_and_left_alone(runs):
    path = AnnotationStore().path
    path.parent.mkdir(parents=True)
    path.write_text('{"version": 1, "runs": [')
    async with opened(runs) as ui:
        await answer(ui, "tag", "keep")
        await ui.wait_for("not saved in annotations.json: it is damaged")
    assert path.read_text() == '{"version": 1, "runs": ['


async def test_keys_work_while_a_change_waits_for_the_file(runs):
    path = AnnotationStore().path
    path.parent.mkdir(parents=True)
    async with opened(runs) as ui:
        with path.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            await answer(ui, "tag", "keep")
            await ui.wait_for("saving…")
            await ui.press("g")
            assert (ui.run_name, tags(ui)) == ("alpha", {})
        await ui.wait_for(lambda: tags(ui) == {"gamma": ("keep",)})


async def test_undoing_a_join_announces_no_old_ending(tmp_path):
    write_state(tmp_path / "first/trainer_state.json", training_rows(30), max_steps=30)
    write_log(tmp_path / "second/log.jsonl", training_rows(60, first=31))
    annotate(tmp_path, joined=True)
    async with opened(tmp_path) as ui:
        events = []
        ui.app.services.events._on_events = events.extend
        await ui.wait_for(lambda: ui.data.checks and not ui.app.services.events._as_opened)
        await choose(ui, "undo")
        await ui.wait_for(lambda: len(ui.data.checks) == 2 and not ui.app.services.events._as_opened)
    assert events == []
