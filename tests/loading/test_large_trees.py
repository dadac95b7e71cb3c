"""What shows while folders are still being listed."""

import pytest

from rltui.loading.loader import Loader
from rltui.model.run import LoadOptions
from tests.support import curve, values, write, write_jsonl

LOSSES = {f"run{number}": [number + 1, number + 0.5, number + 0.25] for number in range(6)}


@pytest.fixture
def loader(tmp_path, monkeypatch):
    monkeypatch.setattr("rltui.loading.loader.EARLY_READ_SECONDS", 0)
    for name, losses in LOSSES.items():
        write_jsonl(tmp_path / name / "metrics.jsonl", curve(losses))
    return Loader([tmp_path], LoadOptions())


def first_catalog_with_runs(loader):
    while loader.advance() and not loader.catalog().runs:
        pass
    return loader.catalog()


def listed_logs(catalog):
    return sum("metrics.jsonl" in listing.files for listing in catalog.folders.values())


def test_a_run_shows_before_every_folder_is_listed(loader):
    first = first_catalog_with_runs(loader)
    assert listed_logs(first) == len(first.runs) == 1 and first.progress is not None
    assert {run.name: values(run) for run in loader.read_all().runs} == LOSSES


def test_the_search_for_a_first_run_goes_on_past_other_tables(loader, tmp_path):
    write(tmp_path / "a-data-set" / "metrics.csv", "name,score\na,1\nb,2\n")
    assert listed_logs(first_catalog_with_runs(loader)) == 1


def test_a_large_log_waits_for_the_listing_so_that_a_worker_can_take_it(loader, monkeypatch):
    monkeypatch.setattr("rltui.loading.read_queue.EARLY_FILE_BYTES", 10)
    assert listed_logs(first_catalog_with_runs(loader)) == len(LOSSES)
