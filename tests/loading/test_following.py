"""Files that change while they are open."""

import shutil
import time

import pytest

from rltui.loading.loader import Loader
from rltui.model.run import LoadOptions
from tests.support import (
    aged,
    append,
    curve,
    jsonl_text,
    needs_permissions,
    state_text,
    values,
    write,
    write_jsonl,
    write_state,
)


class Watcher:
    def __init__(self, root):
        self.loader = Loader([root], LoadOptions())
        self.catalog = self.loader.read_all()

    def look(self):
        """Every run's losses after one sweep. As in the app, a catalog is taken only on a change."""
        self.loader.start_poll()
        while self.loader.advance():
            pass
        if self.loader.changed:
            self.catalog = self.loader.catalog()
        return [values(run) for run in sorted(self.catalog.runs, key=lambda run: run.name)]


@pytest.fixture
def path(tmp_path):
    return write_jsonl(tmp_path / "job" / "metrics.jsonl", curve([1, 2, 3]))


@pytest.fixture(params=["file", "folder"])
def watcher(request, path, tmp_path):
    return Watcher(path if request.param == "file" else tmp_path)


def test_nothing_changes_while_idle(watcher):
    before = watcher.catalog
    watcher.look()
    assert watcher.catalog is before


def test_appended_rows_appear_and_the_old_catalog_stays_as_it_was(path, watcher):
    (before,) = watcher.catalog.runs
    append(path, jsonl_text(curve([4], start=4)))
    assert watcher.look() == [[1, 2, 3, 4]]
    assert (values(before), before.id) == ([1, 2, 3], watcher.catalog.runs[0].id)


@pytest.mark.parametrize("cut", [13, 18])
def test_half_a_line_waits(path, watcher, cut):
    line = '{"step":4,"loss":45}\n'
    append(path, line[:cut])
    assert (watcher.look(), watcher.catalog.problems) == ([[1, 2, 3]], ())
    append(path, line[cut:])
    assert (watcher.look(), watcher.catalog.problems) == ([[1, 2, 3, 45]], ())


def test_a_line_long_unfinished_is_reported_until_it_ends(path):
    append(path, '{"step":4,"lo')
    watcher = Watcher(aged(path, 60))
    assert len(watcher.catalog.problems) == 1
    append(path, 'ss":4}\n')
    assert (watcher.look(), watcher.catalog.problems) == ([[1, 2, 3, 4]], ())


def test_truncated_and_filled_again(path, watcher):
    write(path, "")
    assert watcher.look() == []
    write_jsonl(path, curve([7, 8]))
    assert (watcher.look(), watcher.catalog.problems) == ([[7, 8]], ())


@pytest.mark.parametrize("losses", [[7, 8], [7, 8, 9], [6, 7, 8, 9]])
def test_rewritten_in_place(path, watcher, losses):
    aged(write_jsonl(path, curve(losses)), 1)
    assert watcher.look() == [losses]


def test_replaced_and_then_overwritten(path, watcher):
    write_jsonl(path.with_name("copy"), curve([1, 2, 3, 4, 5])).replace(path)
    assert watcher.look() == [[1, 2, 3, 4, 5]]
    write_jsonl(path, curve([8, 9]))
    assert watcher.look() == [[8, 9]]


def test_rewritten_in_another_format(path, watcher):
    write_state(path, curve([7, 8]))
    assert watcher.look() == [[7, 8]]
    write_jsonl(path, curve([5, 6]))
    assert watcher.look() == [[5, 6]]


@pytest.mark.parametrize("delete", [lambda path: path.unlink(), lambda path: shutil.rmtree(path.parent)])
def test_deleted_and_back(path, watcher, delete):
    delete(path)
    assert watcher.look() == []
    write_jsonl(path, curve([7, 8]))
    assert (watcher.look(), watcher.catalog.problems) == ([[7, 8]], ())


def test_a_new_run_appears_though_its_file_starts_empty(path, tmp_path):
    watcher = Watcher(tmp_path)
    new = write(tmp_path / "new" / "logs" / "metrics.jsonl", "")
    assert watcher.look() == [[1, 2, 3]]
    append(new, jsonl_text(curve([9])))
    assert watcher.look() == [[1, 2, 3], [9]]


def test_an_idle_run_that_grows_is_live(path):
    watcher = Watcher(aged(path, 86400).parent)
    assert watcher.catalog.runs[0].state(time.time()) == "idle"
    append(path, jsonl_text(curve([4], start=4)))
    watcher.look()
    assert watcher.catalog.runs[0].state(time.time()) == "live"


def test_a_resume_while_open(path, watcher):
    append(path, jsonl_text(curve([8, 9], start=2)))
    assert (watcher.look(), watcher.catalog.runs[0].history.resumes) == ([[1, 8, 9]], (2,))


@pytest.mark.parametrize("share", [0, 0.02, 0.1, 0.6, 0.98])
def test_a_state_file_cut_short_keeps_the_last_good_reading(tmp_path, share):
    path = write_state(tmp_path / "trainer_state.json", curve([1, 2, 3]))
    watcher, text = Watcher(tmp_path), state_text(curve([1, 2, 3, 4]))
    write(path, text[: int(share * len(text))])
    assert (watcher.look(), len(watcher.catalog.problems)) == ([[1, 2, 3]], 1)
    write(path, text)
    assert (watcher.look(), watcher.catalog.problems) == ([[1, 2, 3, 4]], ())


def test_checkpoints_come_and_go_under_one_run(tmp_path):
    def save(step):
        write_state(tmp_path / f"checkpoint-{step}" / "trainer_state.json", curve(range(step)))

    save(2)
    watcher = Watcher(tmp_path)
    first = watcher.catalog.runs[0]
    for step in (4, 6, 8):
        save(step)
        assert watcher.look() == [list(range(step))]
    for step in (2, 8, 6):
        shutil.rmtree(tmp_path / f"checkpoint-{step}")
    assert watcher.look() == [list(range(4))]
    (run,) = watcher.catalog.runs
    assert (run.id, [checkpoint.step for checkpoint in run.checkpoints]) == (first.id, [4])


@needs_permissions
def test_a_file_that_becomes_readable(path):
    path.chmod(0)
    watcher = Watcher(path)
    time.sleep(0.02)  # a tick of the file system's clock
    path.chmod(0o644)
    assert (watcher.look(), watcher.catalog.problems) == ([[1, 2, 3]], ())


def test_a_long_load_streams_with_progress(tmp_path):
    loader = Loader([write_jsonl(tmp_path / "a.jsonl", curve(range(50_000)))], LoadOptions())
    stages = []
    while loader.advance():
        catalog = loader.catalog()
        stages.extend((catalog.progress, run.last_step) for run in catalog.runs)
    assert stages == sorted(stages)
    assert 0 < stages[0][0] < 1
    assert stages[0][1] < stages[-1][1] == 50_000
    assert loader.catalog().progress is None


def test_a_run_keeps_its_samples_when_the_step_key_changes(path):
    row = {"step": 1, "prompt": "p", "completion": "c", "reward": 1}
    samples = write_jsonl(path.with_name("completions.jsonl"), [row, row])
    loader = Watcher(path.parent).loader
    loader.set_options(LoadOptions(step_key="step"))
    assert [run.sample_files for run in loader.catalog().runs] == [(samples,)]
