"""The app: keys change the view, the follower changes the catalog, and panes draw the two together."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

from rich.console import RenderableType
from textual import events
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.app import App, ComposeResult
from textual.geometry import Region
from textual.message import Message
from textual.screen import Screen

from rltui.charts.palette import theme_for
from rltui.runs.follower import Follower
from rltui.runs.run import Catalog
from rltui.runs.select import natural
from rltui.tui import keys, prompts
from rltui.tui.driver import SturdyDriver
from rltui.tui.panes.bars import Footer, Header
from rltui.tui.panes.base import Intent, Surface
from rltui.tui.panes.charts import ChartsPane
from rltui.tui.panes.details import DetailsPane
from rltui.tui.panes.files import FilesPane
from rltui.tui.panes.metrics import MetricsPane
from rltui.tui.panes.popup import Popup, region_of
from rltui.tui.panes.runs import RunsPane
from rltui.tui.repaint import Repainter
from rltui.tui.scene import Scene
from rltui.tui.view import View

MAX_START_OVERLAY = 8
# States and ages change with time alone.
CLOCK_SECONDS = 10


class Changed(Message):
    """The follower has a new catalog."""


class RltuiApp(App[None]):
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    CSS = """
    Screen { layers: panes popup; overflow: hidden hidden; }
    Surface { position: absolute; layer: panes; display: none; }
    Popup { layer: popup; }
    """

    def __init__(self, follower: Follower, view: View, overlay_all: bool = False) -> None:
        super().__init__(driver_class=SturdyDriver, ansi_color=True)
        self._follower = follower
        self._overlay_all = overlay_all
        self._surfaces: list[Surface] = [
            *(
                Header(),
                FilesPane(),
                RunsPane(),
                MetricsPane(),
                ChartsPane(),
                DetailsPane(),
                Footer(),
                Popup(),
            )
        ]
        self._regions: dict[str, Region] = {}
        self._draw_due = self._key_pressed = False
        self._repainter = Repainter(self.console.color_system, view.glyphs == "ascii")
        self.scene = Scene(Catalog(), view, {}, (80, 24), time.time())

    def compose(self) -> ComposeResult:
        yield from self._surfaces

    def on_mount(self) -> None:
        self._follower.on_change = lambda: self.post_message(Changed())
        self._follower.start()
        self.set_interval(CLOCK_SECONDS, self.on_changed)
        self.scene = replace(self.scene, size=self.size)
        self.on_changed()

    def on_unmount(self) -> None:
        self._follower.stop()

    def on_resize(self, event: events.Resize) -> None:
        self.scene = replace(self.scene, size=event.size)
        self._repainter.forget()
        self.refresh()
        self._draw_soon()

    def on_changed(self) -> None:
        catalog, numbers, view = self._follower.catalog, self.scene.numbers, self.scene.view
        if self.scene.catalog.progress is not None and not self._key_pressed:
            # Letters follow the names' order, unless the user has begun to rely on them.
            numbers = {}
        new = [run for run in catalog.runs if run.id not in numbers]
        for run in sorted(new, key=lambda run: natural(run.name)):
            numbers[run.id] = len(numbers)
        first_load_ends = catalog.progress is None and self.scene.catalog.progress is not None
        if first_load_ends and self._overlay_all:
            self._overlay_all = False
            view = view.but(overlay=tuple(run.id for run in catalog.runs[:MAX_START_OVERLAY]))
        self.scene = replace(self.scene, catalog=catalog, view=view, numbers=numbers, now=time.time())
        if view.run is None and catalog.progress is None and self.scene.run is not None:
            # From here on the highlight stays, whichever run is written to next.
            self.scene = replace(self.scene, view=view.but(run=self.scene.run.id))
        self._draw_soon()

    async def on_event(self, event: events.Event) -> None:
        """Keys go straight to the key table, in the order typed."""
        prompt = self.scene.view.prompt
        if isinstance(event, events.Key):
            name = (
                event.character
                if event.is_printable and event.character and event.key != "space"
                else event.key
            )
            self._apply(lambda s: prompts.type_key(s, prompt, name) if prompt else keys.act(s, name))
        elif isinstance(event, events.Paste):
            if prompt is not None:
                pasted = prompt.text + " ".join(event.text.split())
                self._apply(lambda scene: prompts.with_text(scene.view, prompt, pasted))
        elif not isinstance(event, events.MouseMove):
            await super().on_event(event)

    def on_intent(self, intent: Intent) -> None:
        self._apply(intent.action)

    def _apply(self, action: keys.Action) -> None:
        self._key_pressed = True
        if self.scene.view.notice:
            self.scene = replace(self.scene, view=self.scene.view.but(notice=""))
        view = self._carry_out(action(self.scene))
        self.scene = replace(self.scene, view=view)
        self._draw_soon()

    def _carry_out(self, view: View) -> View:
        if view.all_attempts != self._follower.options.all_attempts:
            self._follower.set_options(replace(self._follower.options, all_attempts=view.all_attempts))
        if view.quit:
            self.exit()
        elif view.suspend:
            self.action_suspend_process()
        elif view.copy is not None:
            self.copy_to_clipboard(view.copy.encode(errors="replace").decode())
        elif view.open_folder is not None:
            self._follower.add_root(view.open_folder)
        else:
            return view
        return view.but(quit=False, suspend=False, copy=None, open_folder=None)

    def _draw_soon(self) -> None:
        """Behind the keys already waiting, so that a held key queues no drawing."""
        if not self._draw_due:
            self._draw_due = True
            self.call_later(self._draw)

    def _draw(self) -> None:
        self._draw_due = False
        scene = self.scene
        popup = region_of(scene)
        regions = scene.layout.regions | ({Popup.slot: popup} if popup else {})
        theme = theme_for(scene.view.theme, self.console.color_system)
        for surface in self._surfaces:
            region = regions.get(surface.slot)
            if region != self._regions.get(surface.slot):
                _place(surface, region)
            if region:
                surface.show(scene, region, theme)
        self._regions = regions

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if isinstance(renderable, LayoutUpdate | ChopsUpdate) and not (self._batch_count or self.is_headless):
            renderable = self._repainter.changes(renderable)  # type: ignore[assignment]
        super()._display(screen, renderable)


def _place(surface: Surface, region: Region | None) -> None:
    surface.display = bool(region)
    if region:
        surface.styles.offset = region.offset
        surface.styles.width, surface.styles.height = region.size
