"""Textual's app, with our driver, minimal repaints, and keys that keep their order."""

from __future__ import annotations

import asyncio
import sys
from collections import deque
from functools import partial
from typing import Any

from rich.console import RenderableType
from textual import events
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual._styles_cache import StylesCache
from textual.app import App
from textual.dom import DOMNode
from textual.screen import Screen

from rltui.text.lines import escape_controls
from rltui.tui.terminal.driver import TerminalDriver
from rltui.tui.terminal.pacing import OutputPacer
from rltui.tui.terminal.repaint import PlacedLine, Repainter
from rltui.tui.terminal.restorer import TerminalRestorer

MAX_PASTED = 500


def _resolve(future: asyncio.Future[None]) -> None:
    """Textual inspects each callback's signature, which for a built-in method means parsing it."""
    future.set_result(None)


class TerminalApp(App[None], inherit_bindings=False):
    """Textual passes a key through several message queues, so the keys of a burst can overtake each other.

    Here, while a dialog is open, each key waits until the one before has had its whole effect.
    """

    def __init__(self, restorer: TerminalRestorer | None, ascii_only: bool, typed: bytes = b"") -> None:
        """Without a restorer, the app can only run headless. `typed` was read before the app began."""
        self.pacer = OutputPacer()
        driver: Any = restorer and partial(TerminalDriver, restorer=restorer, pacer=self.pacer, typed=typed)
        super().__init__(driver_class=driver, ansi_color=True)
        self._disable_tooltips = self._disable_notifications = True  # two widgets fewer in every dialog
        self._repainter = Repainter(self.console.color_system, ascii_only, sys.stdout.encoding or "utf-8")
        self.waiting_keys: deque[events.Key | events.Paste] = deque()  # the first is being delivered
        self._delivery: asyncio.Task[None] | None = None

    @property
    def dialog(self) -> DOMNode | None:
        """What takes the keys in place of `handle_key`."""
        raise NotImplementedError

    def handle_key(self, name: str) -> None:
        raise NotImplementedError

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste):
            if event.is_forwarded:
                await super().on_event(event)
            else:
                self._take_key(event)
        elif not isinstance(event, events.MouseMove):
            await super().on_event(event)

    def _take_key(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Key) and event.key == "ctrl+j":  # Enter, typed while the app starts
            event = events.Key("enter", "\r")
        if self.waiting_keys or self.dialog:
            self.waiting_keys.append(event)
        else:
            self._to_key_table(event)
        if (self.waiting_keys or self.dialog) and (self._delivery is None or self._delivery.done()):
            self._delivery = asyncio.create_task(self._deliver_keys())

    def _to_key_table(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Key):
            is_character = event.is_printable and event.key != "space"
            self.handle_key((is_character and event.character) or event.key)

    async def _deliver_keys(self) -> None:
        try:
            await self._finish_messages()
            while self.waiting_keys:
                event = self.waiting_keys[0]
                if self.dialog is None or getattr(event, "key", None) == "ctrl+c":
                    self._to_key_table(event)
                else:
                    await self._to_dialog(event)
                await self._finish_messages()
                self.waiting_keys.popleft()
        except Exception as error:
            self._handle_exception(error)

    async def _to_dialog(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste) or event.key == "ctrl+v":
            text = event.text if isinstance(event, events.Paste) else self.clipboard
            event = events.Paste(escape_controls(" ".join(text.split())[:MAX_PASTED]))
        elif not event.is_printable:
            # The palette searches in a worker, and Enter or an arrow needs the results.
            while any(not worker.is_finished for worker in self.workers):
                await asyncio.sleep(0.001)
        await super().on_event(event)

    async def _finish_messages(self) -> None:
        """Returns once neither the dialog nor the app has a message left to handle."""
        nodes = self._key_handlers()
        while self.is_running:
            for node in nodes:
                if not (node.message_queue_size or node in (self.focused, self.dialog, self)):
                    continue
                reached = asyncio.get_running_loop().create_future()
                node.call_later(_resolve, reached)
                while not reached.done() and node.is_attached:  # a removed widget never answers
                    await asyncio.wait([reached], timeout=0.002)
            before, nodes = nodes, self._key_handlers()
            if nodes == before and not any(node.message_queue_size for node in nodes[:-1]):
                return

    def _key_handlers(self) -> list[DOMNode]:
        """In the order in which messages bubble."""
        dialog = self.dialog
        inside = dialog.walk_children(DOMNode, reverse=True) if dialog else []
        return [*inside, *(dialog.ancestors_with_self if dialog else [self])]

    def free_closed_dialogs(self) -> None:
        """Textual's cache of border styles would keep the painted lines of a thousand removed widgets."""
        StylesCache.get_inner_outer.cache_clear()

    def install_mounted(self, screen: Screen[Any], name: str) -> None:
        """Textual would compose the screen and parse its CSS only when it is first shown."""
        self.install_screen(screen, name)
        self._get_screen(name)

    def delay_update(self, delay: float = 0) -> None:
        """The palette would hold back the effect of its command by 50 ms."""

    def on_resize(self) -> None:
        """A resume ends in this too."""
        self._repainter.repaint_all_soon()
        self.refresh()

    def paint_lines(self, lines: list[PlacedLine], theme: str) -> bool:
        """Straight to the terminal, which saves Textual's compositing. False if that is needed after all."""
        if self.dialog or self._batch_count or not self._repainter.knows_screen:
            return False
        super()._display(self.screen, self._repainter.changes_of_lines(lines, theme))  # type: ignore[arg-type]
        return True

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if isinstance(renderable, LayoutUpdate | ChopsUpdate) and not (self._batch_count or self.is_headless):
            # Until the widgets have their places, Textual would paint a blank over the first frame.
            is_placed = any(widget.region for widget in self.screen_stack[0].children)
            renderable = self._repainter.changes(renderable) if is_placed else None  # type: ignore[assignment]
        super()._display(screen, renderable)
