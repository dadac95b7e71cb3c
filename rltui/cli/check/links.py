"""For `check --follow`: nothing is known of a box while its link is down, so that must not end the watch."""

from __future__ import annotations

from pathlib import Path

from rltui.cli.output import as_typed, fail, warn
from rltui.model.catalog import Catalog
from rltui.model.link import LinkState


class LinkReports:
    def __init__(self) -> None:
        self.down: set[Path] = set()
        self._reported: set[Path] = set()
        self._is_first = True

    def update(self, catalog: Catalog) -> None:
        """Ends the program for a box that cannot be reached at the start. A missing path is waited for."""
        links = catalog.links
        self.down = {
            root for root, link in links.items() if not (link.state is LinkState.UP or link.is_missing)
        }
        for root in sorted(self.down - self._reported):
            link = links[root]
            if self._is_first and link.state is LinkState.FAILED:
                fail(f"{as_typed(root)}: {link.reason}")
            if link.state is not LinkState.CONNECTING:
                warn(f"{as_typed(root)}: {link.drop_text}; trying again")
                self._reported.add(root)
        for root in sorted(self._reported - self.down):
            warn(f"{as_typed(root)}: connected again")
        self._reported &= self.down
        self._is_first = False

    def fail_if_down(self) -> None:
        """Status 0 would say that the runs are fine."""
        if self.down:
            fail(f"{as_typed(min(self.down))}: the link is still down, so its runs cannot be judged")
