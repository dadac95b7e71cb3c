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

    def show(self, request: AppCommand | ShowMenu | AskText) -> None:
        app = self._app
        app.free_closed_dialogs()
        if isinstance(request, ShowMenu):
            from rltui.tui.dialogs.menu import MenuDialog

            app.push_screen(MenuDialog(request, app.perform, app.colours))
        elif request is AppCommand.SHOW_HELP:
            app.push_screen(self.prepare_help())
        elif request is AppCommand.SHOW_PALETTE:
            from rltui.tui.dialogs.palette import PaletteDialog

            app.push_screen(PaletteDialog(app.perform, app.colours))
        else:
            self._prompt = self._prompt_for(request)
            app.screen.mount(self._prompt)

    def _prompt_for(self, request: AppCommand | AskText) -> Prompt:
        from rltui.tui.dialogs.prompt import FilterPrompt, StepPrompt
        from rltui.tui.dialogs.text_prompt import TextPrompt

        app = self._app
        if isinstance(request, AskText):
            return TextPrompt(request, lambda: app.data, app.perform, app.colours)
        if request is AppCommand.EDIT_FILTER:
            return FilterPrompt(app.data.view, app.perform, app.colours)
        return StepPrompt(app.perform, app.colours)

    def prepare_help(self) -> str:
        """Returns its name. It is built once and kept, because building it takes longer than a key may."""
        from rltui.tui.dialogs.help import HelpDialog

        if not self._app.is_screen_installed(name := f"help-{self._app.colours}"):
            self._app.install_mounted(HelpDialog(self._app.colours), name)
        return name
