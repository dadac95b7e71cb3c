"""Finds the logs under the opened paths, reads them a little at a time, and polls them for changes."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from rltui.annotations.store import HUNG_SECONDS
from rltui.loading.checkpoint_states import CheckpointStates
from rltui.loading.chosen_roles import missing_role_metrics
from rltui.loading.column_mapper import ColumnMapper
from rltui.loading.links import Links
from rltui.loading.log_contents import LogContents
from rltui.loading.log_reader import LogReader
from rltui.loading.poll_schedule import Polled, PollSchedule
from rltui.loading.read_queue import ReadQueue
from rltui.loading.run_annotations import RunAnnotations
from rltui.loading.unopened_files import UnopenedFiles
from rltui.model.catalog import Catalog
from rltui.model.problem import Problem
from rltui.model.run import LoadOptions, Run
from rltui.model.settings import SETTINGS_NAME
from rltui.parsers.api import FileRole
from rltui.parsers.plugins import Plugins
from rltui.parsers.registry import may_be_log
from rltui.storage.files import absolute_path, error_text, stamp_of
from rltui.storage.hung_calls import PathHung, guarded_call
from rltui.storage.walk import Folder, FolderChanges, FoundFile, Walk

CHECKS_AT_ONCE = 16
# While folders are listed and no run shows, a log is read this often.
EARLY_READ_SECONDS = 0.03


class Loader:
    """Not thread-safe: one thread drives it, and hands immutable catalogs to the others."""

    def __init__(self, paths: Iterable[Path], options: LoadOptions, final: bool = False) -> None:
        self.options = options
        self._changed = True  # since the last catalog
        self.roots = tuple(dict.fromkeys(map(absolute_path, paths)))
        self.links = Links(self.roots)
        self.annotations = RunAnnotations()
        self._final = final
        self._loading, self._has_runs = True, False
        self._early_read_at = time.monotonic() + EARLY_READ_SECONDS
        self._tasks: deque[Callable[[], None]] = deque(partial(self._open_root, root) for root in self.roots)
        self._plugins = Plugins()
        # A plug-in may read files of any name.
        self._walk = Walk(
            lambda name: name != SETTINGS_NAME and (may_be_log(name) or bool(self._plugins.formats))
        )
        self._logs: dict[Path, LogReader] = {}
        self._states = CheckpointStates()
        self._unopened = UnopenedFiles()
        self._queue = ReadQueue(final, self._should_read)
        self._mapper = ColumnMapper()
        self._schedule = PollSchedule()
        self._contents = LogContents(self._walk.folders, self._states)
        self._failed_roots: dict[Path, Problem | None] = {}  # None: it hangs, which the follower reports

    @property
    def changed(self) -> bool:
        """Since the last catalog."""
        return self._changed or self._contents.changed

    @property
    def has_workers(self) -> bool:
        return self._queue.has_workers

    def close(self) -> None:
        self._queue.close()

    def add_root(self, path: Path) -> None:
        if not any(path.is_relative_to(root) for root in self.roots):
            self.roots = (*(root for root in self.roots if not root.is_relative_to(path)), path)
            self._tasks.append(partial(self._open_root, path))
            self._loading = self._changed = True

    def open_table(self, path: Path) -> None:
        """Read one of the other tables as a run, as if it had been named on the command line."""
        if (log := self._logs.pop(path, None)) is not None:
            self._contents.drop(log)
        self._tasks.append(partial(self._open_root, path))

    def set_options(self, options: LoadOptions) -> None:
        if (options.step_key, options.roles) != (self.options.step_key, self.options.roles):
            self._contents.start_over()
        self.options, self._changed = options, True

    def start_poll(self) -> None:
        """Queue a check for changes, which `advance` carries out."""
        self.annotations.store.refresh()
        self._mapper.release_pages()
        if not self._schedule.due:
            self._tasks.extend(partial(self._open_root, root) for root in self._failed_roots)
            came_up = self.links.look()
            self._loading = self._loading or bool(came_up and not self._has_runs)
            self._schedule.start_poll(everything=bool(came_up))
            self._schedule.due.append(self._unopened)

    def advance(self) -> bool:
        """Do a bounded amount of work. Returns False if none is left until the next poll."""
        if self._tasks:
            self._run_next_task()
        elif waiting := self._walk.unlisted or self._schedule.due:
            for _ in range(1 if self._walk.unlisted else min(CHECKS_AT_ONCE, len(waiting))):
                self._tasks.appendleft(partial(self._check, waiting.popleft()))
                self._run_next_task()
            if self._walk.unlisted and not (self._final or self._has_runs):
                self._read_early()
        elif self._queue:
            for log in self._queue.read_some():
                self._after_reading(log)
                if self._loading and log not in self._queue:
                    self._tasks.append(partial(self._mapper.add, log))
        elif not (self._loading and self._fall_back_to_samples()):
            self._changed = self.links.accept() or self._changed or self._loading
            self._loading = False
            self._mapper.end_load()
            return False
        return True

    def read_all(self, on_progress: Callable[[float], None] | None = None) -> Catalog:
        try:
            while self.advance():
                if on_progress is not None:
                    on_progress(self._queue.progress)
        finally:
            self.close()
        self.annotations.wait_for_first_read(HUNG_SECONDS)
        return self.catalog()

    def _read_early(self) -> None:
        """The first chart does not wait for a large tree or a slow disk to be listed."""
        if time.monotonic() >= self._early_read_at:
            if log := self._queue.read_newest_small_log():
                self._after_reading(log)
            self._early_read_at = time.monotonic() + EARLY_READ_SECONDS

    def _run_next_task(self) -> None:
        """The task stays queued while it runs: if it hangs, the next thread repeats it without that path."""
        try:
            self._tasks[0]()
        except Exception:
            self._tasks.popleft()
            raise
        self._tasks.popleft()

    def _open_root(self, root: Path) -> None:
        try:
            stamp = guarded_call(str(root), stamp_of, root)
        except PathHung:
            self._failed_roots.setdefault(root, None)
        except OSError as error:
            problem = Problem(root, error_text(error))
            self._changed = self._changed or self._failed_roots.get(root) != problem
            self._failed_roots[root] = problem
        else:
            self._changed = bool(self._failed_roots.pop(root, None)) or self._changed
            if stamp.is_folder:
                self._walk.add(root)
            else:
                self._add_logs([FoundFile(root, stamp.modified, stamp.size)], named=True)

    def _add_logs(self, files: Iterable[FoundFile], named: bool = False) -> None:
        for path, modified, size, unopened in files:
            if path not in self._logs:
                log = self._logs[path] = LogReader(path, named, modified, size, self._plugins)
                self._queue.add(log)
                if not named:
                    self._states.add_if_state(log)
            if unopened is not None:
                self._unopened.add(path, unopened)

    def _is_current(self, item: LogReader | Folder) -> bool:
        return (self._logs if isinstance(item, LogReader) else self._walk.folders).get(item.path) is item

    def _check(self, item: Polled | UnopenedFiles) -> None:
        if isinstance(item, UnopenedFiles):
            self._add_logs(item.changed())
        elif not self._is_current(item):
            self._schedule.remove(item)
        elif isinstance(item, Folder):
            self._check_folder(item)
        elif item in self._states.skipped:
            self._check_skipped_state(item)
        elif item not in self._queue:
            if item.poll(self._final):
                self._queue.add(item)
            self._after_reading(item)

    def _check_folder(self, folder: Folder) -> None:
        problem_before, is_root = self._walk.problems.get(folder.path), folder.path in self.roots
        if changes := self._walk.visit(folder):
            self._apply(changes)
        self._changed = self._changed or self._walk.problems.get(folder.path) != problem_before
        self._schedule.add(folder, every_poll=is_root)
        if is_root and folder.is_gone:
            self._walk.remove(folder.path, changes := FolderChanges())
            self._apply(changes)
            self._tasks.append(partial(self._open_root, folder.path))

    def _check_skipped_state(self, log: LogReader) -> None:
        """A job that was rolled back writes an older checkpoint again."""
        with suppress(OSError, PathHung):
            stamp = guarded_call(str(log.path), stamp_of, log.path)
            if stamp.modified != log.modified:
                log.modified, log.size = stamp.modified, stamp.size
                self._choose_states(log.folder)
        self._schedule.add(log)

    def _apply(self, changes: FolderChanges) -> None:
        lost_states: set[Path] = set()
        for path in changes.removed:
            if (log := self._logs.get(path)) and not log.named:
                del self._logs[path]
                self._contents.drop(log)
                self._add_logs(self._unopened.release(path))
                if log in self._states:
                    self._states.remove(log)
                    lost_states.add(log.folder)
        self._add_logs(changes.added)
        for folder in lost_states:
            self._choose_states(folder)
        self._contents.note_new_listings(changes.folders)

    def _should_read(self, log: LogReader) -> bool:
        if self._is_current(log) and log in self._states and log.is_unread:
            self._choose_states(log.folder)
        return self._is_current(log)

    def _choose_states(self, folder: Path) -> None:
        for log in self._states.choose(folder):
            if log in self._states.skipped:
                self._logs[log.path] = log
                self._schedule.add(log)
                self._contents.drop(log)
            else:
                self._queue.add(log)

    def _after_reading(self, log: LogReader) -> None:
        if not self._is_current(log):
            return
        self._schedule.add(log, every_poll=log.named)
        probes = self._unopened.by_probe
        if probes and log.path in probes and (log.row_count or log.problems()):
            self._add_logs(self._unopened.release(log.path))
        self._contents.take(log, probes.get(log.path) if probes else None)
        is_unread_samples = log.role is FileRole.SAMPLES and not log.reads_samples
        if log.changed and is_unread_samples and self._contents.shows_samples:
            self._read_samples(log)
        if log in self._states and self._states.has_new_time(log):
            self._contents.mark_stale(log)
            self._choose_states(log.folder)

    def _fall_back_to_samples(self) -> bool:
        """With no other log, the rewards in sample files are shown as runs."""
        unread = [
            log for log in self._logs.values() if log.role is FileRole.SAMPLES and not log.reads_samples
        ]
        if not unread or (self.catalog().runs and not self._contents.shows_samples):
            return False
        self._changed = True
        for log in unread:
            self._read_samples(log)
        return True

    def _read_samples(self, log: LogReader) -> None:
        self._contents.read_samples(log)
        self._queue.add(log)

    def catalog(self) -> Catalog:
        runs, in_files, listings, unused = self._contents.assemble(self.options)
        runs = self.annotations.on_runs(self.links.on_runs(runs), self.options.all_attempts)
        self._has_runs, self._changed = bool(runs), False
        self._mapper.release_pages()
        progress, settings = self._queue.progress if self._loading else None, self.options.settings
        problems = (*settings.problems, *sorted([*in_files, *self._other_problems(runs)]))
        return Catalog(self.roots, runs, problems, listings, progress, unused, self.links.by_root, settings)

    def _other_problems(self, runs: tuple[Run, ...]) -> list[Problem]:
        problems = [one for root, one in self._failed_roots.items() if one and not self.links.is_down(root)]
        problems += [*self.links.problems(runs), *self._walk.problems.values()]
        problems += filter(None, [self.annotations.problem])
        problems += self._plugins.problems(self.roots[0]) if self.roots else []
        if runs and not self._loading:
            problems += missing_role_metrics(runs, self.options, self.roots[0])
        return problems


def read_once(
    paths: Iterable[Path], options: LoadOptions, on_progress: Callable[[float], None] | None = None
) -> Catalog:
    return Loader(paths, options, final=True).read_all(on_progress)
