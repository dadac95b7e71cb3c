"""Annotates runs as the app does."""

from rltui.annotations.changes import AnnotationChange
from rltui.annotations.store import AnnotationStore
from tests.support import cli_json, read


def noisy_rows(last, first=1, seed=1):
    return [{"step": step, "reward": step * seed * 37 % 101 / 100} for step in range(first, last + 1)]


def save(runs, **fields):
    """Returns why it was not saved, or None."""
    store, results = AnnotationStore(), []
    store.save(AnnotationChange(runs, **fields), results.append)
    store.wait(30)
    (fault,) = results
    return fault


def annotate(*paths, **fields):
    assert save(read(*paths).runs, **fields) is None


def listed(*args, key="tags"):
    return {run["name"]: run[key] for run in cli_json("ls", *args)["runs"]}
