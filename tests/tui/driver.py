"""Drives the real app without a terminal.

async with opened(path, size=NARROW) as ui:
    await ui.press("j space")
    assert "step 100" in ui.pane("header")
"""

import asyncio
import json
import os
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from rich.cells import cell_len
from textual import events
from textual.pilot import Pilot

from rltui.loading.follower import Follower
from rltui.model.run import LoadOptions
from rltui.settings.options import with_settings
from rltui.settings.search import find_settings
from rltui.text.lines import Line
from rltui.tui.app import RltuiApp
from rltui.tui.panes.areas import make_areas
from rltui.tui.panes.widget import AreaWidget
from rltui.tui.state.app_state import AppState
from rltui.tui.state.layout import Region
from rltui.tui.state.saved_view import ViewFile
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.view import View

WIDE, NARROW = (160, 45), (80, 24)
DEADLINE_SECONDS = 60

Row = dict[str, Any]


def write_log(path: Path, rows: Iterable[Row], age: float = 0, append: bool = False) -> Path:
    """Write JSON Lines, as if `age` seconds ago."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a" if append else "w", encoding="utf-8") as file:
        file.write("".join(json.dumps(row) + "\n" for row in rows))
    if age:
        set_age(path, age)
    return path


def set_age(path: Path, seconds: float) -> None:
    os.utime(path, (time.time() - seconds,) * 2)


def rows_of(**series: list[float]) -> list[Row]:
    """A row for each value, from step 1."""
    return [{"step": step, **dict(zip(series, row))} for step, row in enumerate(zip(*series.values()), 1)]


def training_rows(last: int, first: int = 1, slope: float = 0.009) -> list[Row]:
    """Eight metrics that vary, two of them in a group. `grad_norm` spikes at step 40."""
    return [
        {
            "step": step,
            "reward": round(step * slope, 6),
            "kl": step / 1000,
            "entropy": 2 - step / 100,
            "grad_norm": 500 if step == 40 else 1 + step % 7 / 10,
            "loss": 1 / step,
            "noise": step * 37 % 11,
            "time/rollout": 5 + step % 3,
            "time/update": 2 + step % 4,
        }
        for step in range(first, last + 1)
    ]


class Driver:
    def __init__(self, app: RltuiApp, pilot: Pilot[None]) -> None:
        self.app = app
        self.pilot = pilot
        self._fitting: dict[str, object] = {}  # what each pane showed when it was last measured

    @property
    def data(self) -> ScreenData:
        return self.app.data

    @property
    def view(self) -> View:
        return self.data.view

    @property
    def run_name(self) -> str | None:
        """Of the highlighted run."""
        return self.data.run.name if self.data.run else None

    @property
    def run_names(self) -> list[str]:
        return [run.name for run in self.data.runs]

    @property
    def regions(self) -> dict[str, Region]:
        return self.data.layout.regions

    def pane(self, area_id: str) -> str:
        """The text of a pane or a bar; empty if it is not on screen."""
        if not self.regions.get(area_id):
            return ""
        return "\n".join("".join([text for text, _ in line]) for line in self._lines(area_id))

    def _lines(self, area_id: str) -> list[Line]:
        return self.app.screen_stack[0].query_one(f"#{area_id}", AreaWidget).lines

    @property
    def text(self) -> str:
        """Of every pane, one after another."""
        return "\n".join(map(self.pane, self.regions))

    def line(self, area_id: str, containing: str) -> str:
        """The first line of a pane that has some text."""
        lines = [line for line in self.pane(area_id).split("\n") if containing in line]
        assert lines, f"{containing!r} is not in {area_id}:\n{self.text}"
        return lines[0]

    async def screen(self) -> str:
        """The text as Textual composes it, which takes a wait."""
        await self.pilot.pause()
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def dialog(self) -> str:
        """The whole screen if a dialog or a prompt is open, else empty."""
        while any(not worker.is_finished for worker in self.app.workers):
            await asyncio.sleep(0.005)
        return await self.screen() if self.app.dialog else ""

    async def click_dialog(self, text: str) -> None:
        lines = (await self.dialog()).split("\n")
        y = next(y for y, line in enumerate(lines) if text in line)
        await self.pilot.click(offset=(cell_len(lines[y].partition(text)[0]), y))
        await self.wait_for(lambda: not self.app.dialog)
        await self.pilot.pause()

    def send(self, *names: str) -> None:
        """Queue keys. Pilot's `press` would wait after each."""
        for name in names:
            character = " " if name == "space" else name if len(name) == 1 else None
            self.app.post_message(events.Key(name, character))

    async def press(self, keys: str) -> None:
        """Press keys, named as in the key table and separated by spaces, and wait for the drawing."""
        self.send(*keys.split())
        await self.settle()

    async def type(self, text: str) -> None:
        self.send(*("space" if character == " " else character for character in text))
        await self.settle()

    async def click(self, area_id: str, text: str, shift: int = 0, times: int = 1) -> None:
        """Click where a pane first shows some text, or `shift` cells to the right of that."""
        line = self.line(area_id, text)
        x, y = cell_len(line.partition(text)[0]) + shift, self.pane(area_id).split("\n").index(line)
        await self.pilot.pause(0)
        await self.pilot.click(f"#{area_id}", offset=(x, y), times=times)
        await self.settle()

    async def scroll(self, area_id: str, down: bool = True) -> None:
        await self.pilot.pause(0)
        kind = events.MouseScrollDown if down else events.MouseScrollUp
        await self.pilot._post_mouse_events([kind], f"#{area_id}", offset=(2, 2))
        await self.settle()

    async def resize(self, size: tuple[int, int]) -> None:
        await self.pilot.resize_terminal(*size)
        await self.wait_for(lambda: tuple(self.data.size) == size)

    async def settle(self) -> None:
        """Wait for what is queued and for the drawing that it asks for, then check that the panes fit."""
        deadline = time.monotonic() + DEADLINE_SECONDS
        while True:
            reached = asyncio.Event()
            self.app.call_later(reached.set)
            while not reached.is_set():
                assert self.app._exception is None, "the app crashed"
                assert time.monotonic() < deadline, "the app stopped answering"
                await asyncio.sleep(0)
            delivery = self.app._delivery
            if not self.app._draw_due and (delivery is None or delivery.done()):
                break
        for area_id, region in self.regions.items():
            if region and self._fitting.get(area_id) != (shown := (region, self._lines(area_id))):
                widths = [cell_len(line) for line in self.pane(area_id).split("\n")]
                assert widths == [region.width] * region.height, (
                    f"{area_id} does not fit:\n{self.pane(area_id)}"
                )
                self._fitting[area_id] = shown

    async def wait_for(self, condition: str | Callable[[], object]) -> None:
        """Wait for some text to show, or for a function to return something true."""
        deadline = time.monotonic() + DEADLINE_SECONDS
        while True:
            await self.settle()
            if condition in self.text if isinstance(condition, str) else condition():
                return
            assert time.monotonic() < deadline, f"never met {condition!r}:\n{self.text}"
            await asyncio.sleep(0.015)

    async def loaded(self) -> None:
        await self.wait_for(lambda: self.data.catalog.progress is None)
        await self.wait_for(lambda: all(map(self.app.services.measurer.has_measured, self.data.catalog.runs)))
        await self.settle()


def on_tab(tab: str, focus: str = "details") -> View:
    return View(focus=focus).with_tab(tab)


def make_app(
    *paths: Path, view: View | None = None, overlay_all: bool = False, remember: bool = False
) -> RltuiApp:
    view_file = ViewFile(paths) if remember else None
    state = AppState(view or View(), overlay_all, view_file and view_file.load())
    return RltuiApp(
        Follower(paths, with_settings(LoadOptions(), find_settings(paths))), state, make_areas(), view_file
    )


@asynccontextmanager
async def opened(*paths: Path, size: tuple[int, int] = WIDE, **options: Any) -> AsyncIterator[Driver]:
    """The app, once it has read the paths. The options are those of `make_app`."""
    app = make_app(*paths, **options)
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.loaded()
        yield driver
