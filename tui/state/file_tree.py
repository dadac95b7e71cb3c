"""The rows of the Files pane."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from rltui.model.catalog import Catalog, FolderListing
from rltui.model.run import Run
from rltui.text.name_patterns import has_words, natural_key


class FileRow(NamedTuple):
    path: Path
    depth: int
    is_open: bool | None  # None for a file
    runs: int  # in or under it
    is_table: bool = False  # one of the other tables


class _Entry(NamedTuple):
    path: Path
    text: str  # the path, which is far quicker to look up as a string


class _Content(NamedTuple):
    """What decides the rows. Paths are strings."""

    folders: Mapping[str, FolderListing]
    runs: Mapping[str, int]  # in or under each path
    tables: set[str]  # and the folders above them
    toggled: set[str]
    is_filtered: bool


class FileTree:
    """Keeps the sorted paths of the open folders: from one catalog to the next, few of them change."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[FolderListing, list[_Entry]]] = {}

    def rows(
        self, catalog: Catalog, tables: Sequence[Path], toggled: frozenset[Path], words: str
    ) -> list[FileRow]:
        content = _Content(
            {str(path): listing for path, listing in catalog.folders.items()},
            Counter(chain.from_iterable(_paths_of(run) for run in catalog.runs if not run.is_attempt)),
            {path for table in tables for path in _with_parents(str(table))},
            set(map(str, toggled)),
            bool(words),
        )
        self._entries = {folder: held for folder, held in self._entries.items() if folder in content.folders}
        found = list(self._rows([_entry(root) for root in catalog.roots], 0, True, content))
        if words:
            hits = [row.path for row in found if row.depth and has_words(row.path.name, words)]
            wanted = {*hits, *(parent for path in hits for parent in path.parents)}
            found = [row for row in found if not row.depth or row.path in wanted]
        return found

    def _rows(
        self, entries: list[_Entry], depth: int, starts_open: bool, content: _Content
    ) -> Iterator[FileRow]:
        folders, runs, tables, toggled, is_filtered = content
        for path, text in entries:
            if text not in folders:
                yield FileRow(path, depth, None, runs.get(text, 0), text in tables)
                continue
            is_open = is_filtered or starts_open != (text in toggled)
            yield FileRow(path, depth, is_open, runs.get(text, 0))
            if is_open:
                yield from self._rows_inside(path, depth + 1, content)

    def _rows_inside(self, folder: Path, depth: int, content: _Content) -> Iterator[FileRow]:
        """What holds a log comes first, then what holds a table, folders before files."""
        runs, tables = content.runs, content.tables
        entries = self._entries_in(folder, content.folders[str(folder)])
        with_runs = [entry for entry in entries if entry.text in runs]
        with_runs.sort(key=lambda entry: entry.text not in tables)
        with_tables = [entry for entry in entries if entry.text in tables and entry.text not in runs]
        # The only way down to the runs, or else to the tables, needs no key to open it.
        yield from self._rows(with_runs, depth, len(with_runs) == 1, content)
        yield from self._rows(with_tables, depth, not runs and len(with_tables) == 1, content)
        if not content.is_filtered:
            others = [entry for entry in entries if entry.text not in runs and entry.text not in tables]
            yield from self._rows(others, depth, False, content)

    def _entries_in(self, folder: Path, listing: FolderListing) -> list[_Entry]:
        listed, entries = self._entries.get(str(folder), (None, []))
        if listed != listing:
            known = {entry.path.name: entry for entry in entries}
            names = [*sorted(listing.folders, key=natural_key), *sorted(listing.files, key=natural_key)]
            entries = [known.get(name) or _entry(folder / name) for name in names]
            self._entries[str(folder)] = listing, entries
        return entries


def _entry(path: Path) -> _Entry:
    return _Entry(path, str(path))


def _paths_of(run: Run) -> tuple[str, ...]:
    """Its logs and the folders above them, each once."""
    return run.memoize(
        "paths", None, lambda: tuple({path for file in run.files for path in _with_parents(str(file))})
    )


def _with_parents(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
