"""Opens the dialog that an action asks for, and only then imports it and the widgets that it uses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.tui.actions.requests import AppCommand, AskText, ShowMenu

if TYPE_CHECKING:
    from rltui.tui.app import RltuiApp
    from rltui.tui.dialogs.prompt import Prompt


class DialogOpener:
    def __init__(self, app: RltuiApp) -> None:
        self._app = app
        self._prompt: Prompt | None = None

    @property
    def prompt(self) -> Prompt | None:
        """The one that is open. Unlike the other dialogs, it is a line of the main screen."""
        return self._prompt if self._prompt and self._prompt.is_open else None

    def open(self, request: AppCommand | ShowMenu | AskText) -> None:
        from rltui.tui.dialogs import menu, prompt, text_prompt

        app = self._app
        app.free_closed_dialogs()
        if isinstance(request, ShowMenu):
            app.push_screen(menu.MenuDialog(request, app.perform, app.colours))
        elif request is AppCommand.SHOW_HELP:
            app.push_screen(self.prepare_help())
        elif request is AppCommand.SHOW_PALETTE:
            from rltui.tui.dialogs.palette import PaletteDialog

            app.push_screen(PaletteDialog(app.perform, app.colours))
        else:
            if isinstance(request, AskText):
                self._prompt = text_prompt.TextPrompt(request, lambda: app.data, app.perform, app.colours)
            elif request is AppCommand.EDIT_FILTER:
                self._prompt = prompt.FilterPrompt(app.data.view, app.perform, app.colours)
            else:
                self._prompt = prompt.StepPrompt(app.perform, app.colours)
            app.screen.mount(self._prompt)

    def prepare_help(self) -> str:
        """Returns its name. It is built once and kept, because building it takes longer than a key may."""
        from rltui.tui.dialogs.help import HelpDialog

        if not self._app.is_screen_installed(name := f"help-{self._app.colours}"):
            self._app.install_mounted(HelpDialog(self._app.colours), name)
        return name
