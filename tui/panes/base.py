"""What every pane shares: drawing lines of spans, the border, and the mouse."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from rltui.charts.palette import style_of
from rltui.charts.text import Line, fit, inert, joined, line_width, spread, tinted
from rltui.tui.actions import lists
from rltui.tui.layout import LISTS
from rltui.tui.scene import Scene
from rltui.tui.view import FILTER_FIELDS, PANES, View


class Intent(Message):
    """A pane's wish to change the view."""

    def __init__(self, action: Callable[[Scene], View]) -> None:
        super().__init__()
        self.action = action


class Surface(Widget):
    """Shows lines, and repaints only those that changed."""

    ALLOW_SELECT = False
    slot: ClassVar[str]

    def __init__(self) -> None:
        super().__init__(id=self.slot)
        self.lines: list[Line] = []
        self._strips: list[Strip] = []
        self._look: tuple[object, ...] = ()
        self._drawn_for: Hashable = None

    def draw(self, scene: Scene, width: int, height: int) -> list[Line]:
        """Exactly `height` lines of `width` cells."""
        raise NotImplementedError

    def depends_on(self, scene: Scene) -> Hashable:
        """While this stays the same, the pane is not drawn again."""
        return scene

    def show(self, scene: Scene, region: Region, theme: str) -> None:
        look, reason = (region.size, theme, scene.layout.boxed), self.depends_on(scene)
        if (look, reason) == (self._look, self._drawn_for):
            return
        lines = self.draw(scene, region.width, region.height)
        old = self.lines if look == self._look else []
        changed = [row for row, line in enumerate(lines) if row >= len(old) or line != old[row]]
        strips = self._strips[: len(lines)] + [Strip([])] * (len(lines) - len(self._strips))
        for row in changed:
            strips[row] = Strip(
                [Segment(text, style_of(ink, theme)) for text, ink in lines[row]], region.width
            )
        self.lines, self._strips, self._look, self._drawn_for = lines, strips, look, reason
        if changed:
            self.refresh(Region(0, changed[0], region.width, changed[-1] - changed[0] + 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        # In place of Textual's styling of each line, which costs more than drawing it.
        blank = Strip.blank(crop.width)
        return [
            self._strips[row].crop_extend(crop.x, crop.right, None) if row < len(self._strips) else blank
            for row in crop.line_range
        ]


class Pane(Surface):
    """A numbered pane, with a title and a border."""

    def __init__(self) -> None:
        super().__init__()
        self.top = 0  # the first row in view, for lists
        self._inset = 0
        self._title: Line = []

    def body(self, scene: Scene, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def title(self, scene: Scene) -> Line:
        shared = self.slot in LISTS and not scene.layout.boxed
        names = [
            [
                (
                    f"{PANES.index(pane) + 1} {pane.title()}",
                    self.title_ink(scene) if pane == self.slot else "dim",
                )
            ]
            for pane in (LISTS if shared else (self.slot,))
        ]
        return joined(names, ("  ", ""))

    def title_ink(self, scene: Scene) -> str:
        return "accent bold" if scene.view.focus == self.slot else "bold"

    def status(self, scene: Scene) -> Line:
        """At the right of the title."""
        return []

    def caption(self, scene: Scene, width: int) -> Line:
        """In the bottom border."""
        return []

    def clicked(self, scene: Scene, x: int, y: int, twice: bool) -> View:
        """`y` is -1 on the title."""
        return scene.view

    def draw(self, scene: Scene, width: int, height: int) -> list[Line]:
        inner_width, inner_height = scene.layout.inside(self.slot)
        body = (
            self.body(scene, inner_width, inner_height)[:inner_height] if inner_width and inner_height else []
        )
        body = [fit(line, inner_width) for line in body + [[]] * (inner_height - len(body))]
        ink = "accent" if scene.view.focus == self.slot else "frame"
        self._inset, self._title = int(scene.layout.boxed), self.title(scene)
        words = getattr(scene.view, FILTER_FIELDS[self.slot])
        title = [*self._title, (f"  /{inert(words)}", "warn")] if words else self._title
        top = _rule(title, self.status(scene), inner_width, ink)
        if not scene.layout.boxed:
            return [top, *body][:height]
        bottom = _rule(self.caption(scene, inner_width - 4), [], inner_width, ink)
        side = ("│", ink)
        boxed = [[side, *line, side] for line in body]
        return [[("╭", ink), *top, ("╮", ink)], *boxed, [("╰", ink), *bottom, ("╯", ink)]][:height]

    def window(self, row: int, count: int, height: int) -> range:
        """Scroll as little as keeps a row, and its neighbours if there is room, in view."""
        margin = int(height > 4)
        self.top = max(0, min(max(self.top, row + margin + 1 - height), row - margin, count - height))
        return range(self.top, min(count, self.top + height))

    def highlight(self, scene: Scene, line: Line, width: int) -> Line:
        return tinted(fit(line, width), "selected" if scene.view.focus == self.slot else "current")

    def title_word_at(self, x: int) -> str:
        """The span of the title under a click."""
        x -= 2
        for span in self._title:
            if 0 <= x < line_width([span]):
                return span[0]
            x -= line_width([span])
        return ""

    def on_click(self, event: events.Click) -> None:
        x, y, twice = event.x - self._inset, event.y - 1, event.chain > 1

        def click(scene: Scene) -> View:
            named = self.title_word_at(x)[:1] if y < 0 else ""
            focus = PANES[int(named) - 1] if named.isdigit() else self.slot
            return self.clicked(scene, x, y, twice).but(focus=focus, prompt=None)

        self.post_message(Intent(click))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(Intent(lambda scene: lists.move(scene, 1, self.slot)))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(Intent(lambda scene: lists.move(scene, -1, self.slot)))


def _rule(left: Line, right: Line, width: int, ink: str) -> Line:
    start = [("─ ", ink), *left, (" ", "")] if left else []
    room = width - line_width(start) - 3
    end = [(" ", ""), *fit(right, min(room, line_width(right))), (" ─", ink)] if right and room > 4 else []
    return spread(start, end, width, ("─", ink))


def position(row: int, count: int, height: int) -> Line:
    """Where the highlight is, in a list that does not fit."""
    return [(f"{row + 1}/{count}", "dim")] if count > height else []
