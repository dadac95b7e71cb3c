"""Which files and folders to look at for changes, and when.

They are polled, because inotify misses what other hosts write over NFS.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from rltui.runs.log import Log
from rltui.runs.walk import Folder

# Each sweep looks at all that changed within this time, and at this many of the others in turn.
HOT_SECONDS = 900.0
COLD_CHECKS = 300

Watched = Log | Folder


class Watchlist:
    def __init__(self, is_known: Callable[[Watched], bool]) -> None:
        self.due: deque[Watched] = deque()
        self._is_known = is_known
        self._hot: dict[Path, Watched] = {}
        self._cold: deque[Watched] = deque()
        self._in_cold: set[int] = set()

    def watch(self, item: Watched, always: bool = False) -> None:
        may_matter = isinstance(item, Folder) or item.format or not item.size or item.seems_a_log
        if always or (may_matter and time.time() - item.modified < HOT_SECONDS):
            self._hot[item.path] = item
            return
        self._hot.pop(item.path, None)
        if id(item) not in self._in_cold:
            self._in_cold.add(id(item))
            self._cold.append(item)

    def sweep(self) -> None:
        self._hot = {path: item for path, item in self._hot.items() if self._is_known(item)}
        self.due.extend(self._hot.values())
        for _ in range(min(COLD_CHECKS, len(self._cold))):
            item = self._cold.popleft()
            if self._is_known(item) and item.path not in self._hot:
                self._cold.append(item)
                self.due.append(item)
            else:
                self._in_cold.discard(id(item))
