"""What an action can ask of the app, other than a new view."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.view import View

if TYPE_CHECKING:
    from rltui.annotations.changes import AnnotationChange


class AppCommand(Enum):
    QUIT = auto()
    SUSPEND = auto()
    RECONNECT = auto()
    SHOW_HELP = auto()
    SHOW_PALETTE = auto()
    EDIT_FILTER = auto()
    ASK_FOR_STEP = auto()


class CopyText(NamedTuple):
    text: str
    description: str = ""  # shown in place of a text of several lines


class OpenFolder(NamedTuple):
    path: Path
    view: View


class OpenTable(NamedTuple):
    path: Path
    view: View


class Annotate(NamedTuple):
    change: AnnotationChange
    view: View
    notice: str  # shown once the change is saved


class RunInBackground(NamedTuple):
    notice: str  # shown meanwhile
    work: Callable[[], str]  # returns the notice for afterwards


class MenuEntry(NamedTuple):
    label: str
    note: str
    action: Action


class ShowMenu(NamedTuple):
    title: str
    entries: list[MenuEntry]


class TextError(NamedTuple):
    """Why a typed text is refused, and the part of it to underline."""

    message: str
    start: int = 0
    end: int = 0


class AskText(NamedTuple):
    """Ask for one line. Enter calls `accept`, and the prompt stays open if that gives an error."""

    title: str
    accept: Callable[[ScreenData, str], Outcome | TextError]
    text: str = ""
    hint: str = ""  # such as an example
    completions: Sequence[str] = ()  # Tab completes the word before the cursor to one of these
    word_start: Callable[[str], int] = lambda text: text.rfind(" ") + 1
    check: Callable[[str], TextError | None] | None = None  # called as the user types


Outcome = (
    View | AppCommand | CopyText | OpenFolder | OpenTable | Annotate | ShowMenu | AskText | RunInBackground
)
Action = Callable[[ScreenData], Outcome]
