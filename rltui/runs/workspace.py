"""The paths being viewed: finds their logs, reads them a piece at a time, and polls them for changes."""

from __future__ import annotations

import os
import stat
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from pathlib import Path

from rltui.runs.assembly import Assembly
from rltui.runs.checkpoints import worth_reading
from rltui.runs.log import Log
from rltui.runs.run import Catalog, Listing, Options, Problem
from rltui.runs.strands import home_of
from rltui.runs.walk import Changes, Folder, Walk

# Every sweep looks at what changed lately, and at this many of the other files and folders in turn.
COLD_CHECKS = 300
HOT_SECONDS = 900.0
_LOG_SUFFIXES = (".jsonl", "state.json", ".csv", ".log", ".out", ".wandb", ".db")


class Workspace:
    """Not thread-safe: one thread works on it, and hands immutable catalogs to the others."""

    def __init__(self, paths: Iterable[Path], options: Options, final: bool = False) -> None:
        self.options = options
        self.changed = True  # since the last catalog
        self._final = final
        self._roots = tuple(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
        self._new_roots = deque(self._roots)
        self._root_problems: dict[Path, Problem] = {}
        self._walk = Walk()
        self._logs: dict[Path, Log] = {}
        self._homes: dict[Path, set[Log]] = defaultdict(set)
        self._unread: set[Log] = set()
        self._to_read: deque[Log] = deque()
        self._unsorted = False
        self._to_check: deque[Log | Folder] = deque()
        self._hot: dict[Path, Log | Folder] = {}
        self._cold: deque[Log | Folder] = deque()
        self._stale_homes: set[Path] = set()
        self._assembly = Assembly(self._walk.folders)
        self._problems: dict[Path, list[Problem]] = {}
        self._listings: dict[Path, Listing] | None = None
        self._folder_problems: tuple[int, list[Problem]] = (0, [])
        self._loading = True
        self._found_bytes = self._read_bytes = 0

    def add_root(self, path: Path) -> None:
        if not any(path.is_relative_to(root) for root in self._roots):
            self._roots = (*(root for root in self._roots if not root.is_relative_to(path)), path)
            self._new_roots.append(path)
            self._loading = self.changed = True

    def set_options(self, options: Options) -> None:
        self.options, self.changed = options, True

    def advance(self) -> bool:
        """Do a bounded piece of work. Returns False if none is left until the next sweep."""
        if self._new_roots:
            self._open_root(self._new_roots.popleft())
        elif self._walk.unlisted:
            self._check(self._walk.unlisted.popleft(), is_new=True)
        elif self._to_check:
            self._check(self._to_check.popleft(), is_new=False)
        elif self._to_read:
            self._read_next()
        else:
            self.changed = self.changed or self._loading
            self._loading = False
            return False
        return True

    def sweep(self) -> None:
        """Queue a look for changes."""
        if self._to_check:
            return
        self._new_roots.extend(self._root_problems)
        now = time.time()
        for item in [item for item in self._hot.values() if now - item.modified > HOT_SECONDS]:
            self._cold.append(self._hot.pop(item.path))
        self._to_check.extend(self._hot.values())
        for _ in range(min(COLD_CHECKS, len(self._cold))):
            item = self._cold.popleft()
            if self._is_known(item) and item.path not in self._hot:
                self._cold.append(item)
                self._to_check.append(item)

    def _is_known(self, item: Log | Folder) -> bool:
        return (self._logs if isinstance(item, Log) else self._walk.folders).get(item.path) is item

    def _open_root(self, root: Path) -> None:
        try:
            status = os.stat(root)
        except OSError as error:
            problem = Problem(root, (error.strerror or "cannot be read").lower())
            self.changed = self.changed or self._root_problems.get(root) != problem
            self._root_problems[root] = problem
            return
        self._root_problems.pop(root, None)
        if stat.S_ISDIR(status.st_mode):
            self._walk.add(root)
        else:
            self._add_log(Log(root, True, status.st_mtime, status.st_size))

    def _add_log(self, log: Log) -> None:
        if log.path not in self._logs:
            self._logs[log.path] = log
            self._to_read.append(log)
            self._unsorted = True
            self._found_bytes += log.size
            if _is_saved_state(log):
                self._homes[home_of(log.path)].add(log)

    def _check(self, item: Log | Folder, is_new: bool) -> None:
        if not self._is_known(item):
            self._hot.pop(item.path, None)
            return
        if isinstance(item, Folder):
            problems_before = self._walk.problem_count
            if changes := self._walk.visit(item):
                self._apply(changes)
            self.changed = self.changed or self._walk.problem_count != problems_before
        elif item not in self._unread and self._poll(item) and item not in self._to_read:
            self._to_read.append(item)
        self._watch(item, is_new)

    def _watch(self, item: Log | Folder, is_new: bool) -> None:
        is_root = item.path in self._roots
        may_matter = isinstance(item, Folder) or item.format or not item.size or _looks_like_log(item)
        if is_root or (may_matter and time.time() - item.modified < HOT_SECONDS):
            self._hot[item.path] = item
        elif is_new:
            self._cold.append(item)

    def _apply(self, changes: Changes) -> None:
        for path in changes.removed:
            if (log := self._logs.get(path)) and not log.named:
                del self._logs[path]
                self._unread.discard(log)
                self._problems.pop(path, None)
                self._homes[home_of(path)].discard(log)
                self._stale_homes.add(home_of(path))
                self._wake_older_states(home_of(path))
        for found in changes.added:
            self._add_log(Log(found.path, False, found.modified, found.size))
        self._stale_homes.update(home for path in changes.folders for home in (path, path.parent))
        self._listings, self.changed = None, True

    def _wake_older_states(self, home: Path) -> None:
        for log in worth_reading(filter(_is_saved_state, self._homes[home])) & self._unread:
            self._unread.discard(log)
            self._to_read.append(log)

    def _read_next(self) -> None:
        if self._unsorted:
            # The app opens on the run written last, so that is read first.
            order = sorted(self._to_read, key=lambda log: (not _looks_like_log(log), -log.modified))
            self._to_read, self._unsorted = deque(order), False
        log = self._to_read[0]
        if self._is_known(log) and not self._is_outdated_copy(log) and self._poll(log):
            return
        self._to_read.popleft()
        self._read_bytes += log.size
        self._watch(log, is_new=True)

    def _is_outdated_copy(self, log: Log) -> bool:
        if not _is_saved_state(log) or log.done_bytes or log.loaded:
            return False
        home = home_of(log.path)
        copies = set(filter(_is_saved_state, self._homes[home]))
        outdated = copies - worth_reading(copies)
        for copy in outdated - self._unread:
            # A new Log, so that the memory of a copy that was read is freed.
            unread = self._logs[copy.path] = Log(copy.path, False, copy.modified, copy.size)
            self._homes[home].symmetric_difference_update({copy, unread})
            self._unread.add(unread)
            self._problems.pop(copy.path, None)
            self._stale_homes.add(home)
        return log in outdated

    def _poll(self, log: Log) -> bool:
        more = log.poll(self._final)
        if log.changed:
            home = home_of(log.path)
            self._homes[home].add(log)
            self._stale_homes.add(home)
            self.changed = True
        return more

    def catalog(self) -> Catalog:
        for home in self._stale_homes & self._homes.keys():
            logs = sorted(self._homes[home], key=lambda log: log.path.parts)
            read = [log for log in logs if log not in self._unread]
            self._assembly.update(home, read, [log for log in logs if log in self._unread], self.options)
            for log in read:
                self._problems.pop(log.path, None)
                if problems := log.problems():
                    self._problems[log.path] = problems
        self._stale_homes.clear()
        self.changed = False
        if self._listings is None:
            self._listings = {path: folder.listing for path, folder in self._walk.folders.items()}
        runs = self._assembly.runs(self.options)
        return Catalog(self._roots, runs, self._all_problems(), self._listings, self._progress())

    def _all_problems(self) -> tuple[Problem, ...]:
        if self._folder_problems[0] != self._walk.problem_count:
            found = [folder.problem for folder in self._walk.folders.values() if folder.problem]
            self._folder_problems = (self._walk.problem_count, found)
        in_files = [problem for problems in self._problems.values() for problem in problems]
        return tuple(sorted([*self._root_problems.values(), *self._folder_problems[1], *in_files]))

    def _progress(self) -> float | None:
        if not self._loading:
            return None
        done = self._read_bytes + (self._to_read[0].done_bytes if self._to_read else 0)
        return min(1.0, done / max(1, self._found_bytes))

    def read_all(self, report: Callable[[float], None] | None = None) -> Catalog:
        while self.advance():
            if report is not None:
                report(self._progress() or 0.0)
        return self.catalog()


def _looks_like_log(log: Log) -> bool:
    """Only orders the work: content decides what a file is."""
    name = log.path.name
    return log.named or name.endswith(_LOG_SUFFIXES) or "tfevents" in name


def _is_saved_state(log: Log) -> bool:
    return log.path.name == "trainer_state.json" and not log.named and home_of(log.path) != log.path.parent


def read_once(
    paths: Iterable[Path], options: Options, report: Callable[[float], None] | None = None
) -> Catalog:
    return Workspace(paths, options, final=True).read_all(report)
