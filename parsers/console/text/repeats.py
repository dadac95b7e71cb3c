"""In a job on several nodes, each may print the same line behind its own name."""

from __future__ import annotations

REMEMBERED_LINES = 2000
# Shorter lines, such as a block's `kl: 0.0`, repeat by themselves.
_SHORTEST_LINE = 16


class NodeRepeats:
    def __init__(self) -> None:
        self._nodes: dict[str, str] = {}  # by line, the node that printed it first

    def is_repeat(self, raw_line: str, line: str) -> bool:
        if not _SHORTEST_LINE <= len(line) <= 20_000 or not raw_line.endswith(line):
            return False
        node = raw_line[: -len(line)]
        if len(self._nodes) >= REMEMBERED_LINES:
            self._nodes = dict(list(self._nodes.items())[REMEMBERED_LINES // 2 :])
        return self._nodes.setdefault(line, node) != node
