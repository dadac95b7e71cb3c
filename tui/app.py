"""The Textual app: keys change the view, the services change the catalog, and widgets show the two."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.dom import DOMNode
from textual.message import Message

from rltui.loading.follower import Follower
from rltui.loading.gc_settings import FullCollector
from rltui.model.link import LinkState
from rltui.text.palette import theme_for
from rltui.tui import keymap
from rltui.tui.actions.requests import (
    Action,
    Annotate,
    AppCommand,
    CopyText,
    OpenFolder,
    OpenTable,
    RunInBackground,
)
from rltui.tui.dialogs.opener import DialogOpener
from rltui.tui.panes.base import ScreenArea
from rltui.tui.panes.widget import AreaWidget, MouseAction
from rltui.tui.services import Services
from rltui.tui.state.app_state import RECONNECTING, AppState
from rltui.tui.state.layout import Region
from rltui.tui.state.saved_view import ViewFile
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.update_pacing import TYPING_SECONDS, UpdatePacing
from rltui.tui.state.view import View
from rltui.tui.terminal.base_app import TerminalApp
from rltui.tui.terminal.driver import ThemeDetected
from rltui.tui.terminal.restorer import TerminalRestorer

if TYPE_CHECKING:
    from rltui.notify.command import NotifyCommand

# The runs' states and ages change with time alone.
CLOCK_SECONDS = 10
# How often a postponed drawing checks whether the terminal has caught up.
RETRY_SECONDS = 0.005


class DataChanged(Message):
    """There is a new catalog, new findings, or a tab's text has been read."""


class Notice(Message):
    """For the footer, from another thread."""

    def __init__(self, text: str, rings: bool) -> None:
        super().__init__()
        self.text, self.rings = text, rings


class RltuiApp(TerminalApp):
    ENABLE_COMMAND_PALETTE = False  # the key table opens it
    AUTO_FOCUS = None
    CSS = """
    Screen { overflow: hidden hidden; }
    AreaWidget { position: absolute; display: none; }
    """

    def __init__(
        self,
        follower: Follower,
        state: AppState,
        areas: Sequence[ScreenArea],
        view_file: ViewFile | None = None,
        restorer: TerminalRestorer | None = None,
        notifier: NotifyCommand | None = None,
        typed: bytes = b"",
    ) -> None:
        super().__init__(restorer, ascii_only=state.data.view.glyphs == "ascii", typed=typed)
        self._state, self._view_file = state, view_file
        self.services = Services(
            follower,
            notifier,
            on_change=lambda: self.post_message(DataChanged()),
            on_notice=lambda text, rings: self.post_message(Notice(text, rings)),
        )
        self._dialogs = DialogOpener(self)
        self._collector = FullCollector()
        self._widgets = [AreaWidget(area) for area in areas]
        self._regions: Mapping[str, Region] = {}  # as last painted
        self._pacing = UpdatePacing()
        self._update_due = self._draw_due = False
        if restorer:
            restorer.cleanups.append(self.pacer.wait_for_answers)

    @property
    def data(self) -> ScreenData:
        return self._state.data

    @property
    def colours(self) -> str:
        return theme_for(self.data.view.theme, self.console.color_system)

    @property
    def dialog(self) -> DOMNode | None:
        return self.screen if len(self.screen_stack) > 1 else self._dialogs.prompt

    def compose(self) -> ComposeResult:
        yield from self._widgets

    def on_mount(self) -> None:
        self.services.start()
        self.set_interval(CLOCK_SECONDS, self.on_data_changed)
        self.set_interval(CLOCK_SECONDS, self.save_view)
        self.set_interval(CLOCK_SECONDS, self._collect_garbage)
        self.screen_change_signal.subscribe(self, lambda _: self._draw_soon(), immediate=True)
        self._state.update(size=tuple(self.size))
        self.services.update(self._state)
        self._draw()
        self.call_after_refresh(self._dialogs.prepare_help)

    def on_unmount(self) -> None:
        self.services.stop()
        self.save_view(wait=0.3)

    def save_view(self, wait: float = 0) -> None:
        self._state.save_view(self._view_file, wait)

    def _collect_garbage(self) -> None:
        if self.data.catalog.progress is None and not self._pacing.is_typing:
            self._collector.collect_if_due((id(self.services.follower.catalog), self._pacing.last_key))

    def on_resize(self, event: events.Resize) -> None:  # type: ignore[override]
        self._state.update(size=tuple(event.size))
        self._draw_soon()

    def on_theme_detected(self, detected: ThemeDetected) -> None:
        """This overrides the saved theme, which may have been for another terminal."""
        if detected.theme != self.data.view.theme:
            self._state.update(view=self.data.view.but(theme=detected.theme))
            self._draw_soon()

    def on_notice(self, notice: Notice) -> None:
        if notice.rings:
            self.bell()
        self._state.update(view=self.data.view.but(notice=notice.text))
        self._draw_soon()

    def on_data_changed(self) -> None:
        """While the user types during a load, new rows are drawn just after a key, so as not to delay it."""
        is_loading = self.data.catalog.progress is not None and bool(self.data.catalog.runs)
        was_due, self._update_due = self._update_due, True
        if not (wait := max(self._update_pause, TYPING_SECONDS * (is_loading and self._pacing.is_typing))):
            self._update_data()
        elif not was_due:
            self.set_timer(wait, self._update_data)

    @property
    def _update_pause(self) -> float:
        """Neither the first runs nor the end of the load wait for it."""
        latest = self.services.follower.catalog
        has_first_runs = latest.runs and not self.data.catalog.runs
        return 0 if has_first_runs or latest.progress is None else self._pacing.pause_left

    def _update_data(self) -> None:
        if self._update_due:
            self._update_due = False
            self._pacing.note_update()
            self.services.update(self._state)
            self._draw_soon()

    def handle_key(self, name: str) -> None:
        self.perform(partial(keymap.act, name=name))

    def on_mouse_action(self, message: MouseAction) -> None:
        if (prompt := self._dialogs.prompt) and message.is_click:
            prompt.close()
        self.perform(message.action)

    def perform(self, action: Action) -> None:
        self._state.begin_action()
        self.services.measurer.note_key()
        match action(self.data):
            case View() as view:
                self._state.set_view(view)
            case CopyText(text, description):
                self.copy_to_clipboard(text.encode(errors="replace").decode())
                # The terminal does not confirm it and may not allow it, so show the text too.
                notice = f"sent to the clipboard: {description or text[:300]}"
                self._state.set_view(self.data.view.but(notice=notice))
            case OpenFolder(path, view):
                self.services.follower.add_root(path)
                self._state.set_view(view)
            case OpenTable(path, view):
                self.services.follower.open_table(path)
                self._state.set_view(view)
            case Annotate(change, view, notice):
                self._state.set_view(view.but(notice="saving…"))
                self.services.annotate(change, notice)
            case RunInBackground(notice, work):
                self._state.set_view(self.data.view.but(notice=notice))
                self.services.run_in_background(work)
            case AppCommand.QUIT:
                self.exit()
            case AppCommand.SUSPEND:
                self.action_suspend_process()
            case AppCommand.RECONNECT:
                self._reconnect()
            case request:
                self._dialogs.show(request)
        self._draw_soon()
        self._pacing.note_key()
        if self._update_due and not self._update_pause:
            self.call_after_refresh(self._update_data)

    def _reconnect(self) -> None:
        down = [mirror for mirror in self.services.follower.mirrors if mirror.link.state is not LinkState.UP]
        if any(mirror.link.needs_login for mirror in down) and not self.is_headless:
            with self.suspend():  # ssh asks on the terminal
                for mirror in down:
                    if mirror.link.needs_login:
                        mirror.log_in()
        for mirror in down:
            mirror.reconnect()
        self._state.set_view(self.data.view.but(notice=RECONNECTING if down else "no link is down"))

    def _draw_soon(self) -> None:
        """After the keys that are already waiting, so that a held key queues up no drawings."""
        if not self._draw_due:
            self._draw_due = True
            self.call_later(self._draw)

    def _paint(self, data: ScreenData) -> None:
        colours = self.colours
        changes = {widget: widget.show(data, colours) for widget in self._widgets}
        has_moved, self._regions = self._regions != data.layout.regions, data.layout.regions
        if has_moved or not self.paint_lines([line for lines in changes.values() for line in lines], colours):
            for widget in filter(changes.get, changes):
                widget.refresh()

    def _draw(self) -> None:
        if self.pacer.is_behind or len(self.waiting_keys) > 1:
            self.set_timer(RETRY_SECONDS, self._draw)
            return
        self._draw_due = False
        if self.data.catalog.is_unreachable:  # the command then prints why
            self.exit()
        if self.data.has_dialog != bool(self.dialog):
            self._state.update(has_dialog=bool(self.dialog))
        data = self.data
        self._paint(data)
        if prompt := self._dialogs.prompt:
            prompt.show(data)
        self.services.request(data)
        self._pacing.note_drawing()
