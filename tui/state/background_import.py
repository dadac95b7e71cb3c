"""Imports a slow module in a thread, so that no key waits for it."""

from __future__ import annotations

import importlib
import threading
from collections.abc import Callable


class BackgroundImport:
    def __init__(self, module: str, on_done: Callable[[], object]) -> None:
        self._module, self._on_done = module, on_done
        self._is_started = self.is_done = False

    def start(self) -> None:
        if not self._is_started:
            self._is_started = True
            threading.Thread(target=self._run, name=f"import-{self._module}", daemon=True).start()

    def _run(self) -> None:
        try:
            importlib.import_module(self._module)
        finally:  # a failure is raised again where the module is used
            self.is_done = True
            self._on_done()
