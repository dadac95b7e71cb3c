"""The file browser."""

from __future__ import annotations

from rltui.display.files import account_text, tables_text
from rltui.loading.file_accounts import account_of
from rltui.model.remote_path import root_name
from rltui.text.lines import Line, cut_middle, escape_controls, fit, spread, wrapped
from rltui.text.numbers import counted
from rltui.tui.actions.selection import file_row, narrow_to_file
from rltui.tui.panes.base import Pane, position
from rltui.tui.state.file_tree import FileRow
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.view import FILES, View


class FilesPane(Pane):
    area_id = FILES

    def depends_on(self, data: ScreenData) -> object:
        return data.files, data.view.focus, data.view.files, _note(data)

    def body(self, data: ScreenData, width: int, height: int) -> list[Line]:
        reserved = _note_height(data)
        lines = self.list_lines(data, data.files, data.file_index, _line, reserved)
        if not reserved:
            return lines
        note: list[Line] = [[(f" {line}", "")] for line in wrapped(_note(data), width - 2)]
        if len(note) >= reserved:
            note[reserved - 2 :] = [fit([span for line in note[reserved - 2 :] for span in line], width)]
        return [*lines, *[[]] * (height - reserved - len(lines)), [("╌" * width, "frame")], *note]

    def status(self, data: ScreenData) -> Line:
        return position(data.file_index, len(data.files), _list_height(data))

    def click_body(self, data: ScreenData, x: int, y: int, twice: bool) -> View:
        if not 0 <= y < min(len(data.files) - self.top, _list_height(data)):
            return data.view
        row = data.files[self.top + y]
        view = data.view.with_files(highlighted=row.path)
        if row.is_open and x <= 2 * row.depth + 2:
            return view.with_files(toggled_folders=view.files.toggled_folders ^ {row.path})
        return narrow_to_file(data.with_view(view))


def _note_height(data: ScreenData) -> int:
    """With its rule. It is the same for every file, so that the list does not jump."""
    width, height = data.layout.inside(FILES)
    return min(3 if width >= 60 else 6, height // 2) if data.view.focus == FILES and height >= 5 else 0


def _list_height(data: ScreenData) -> int:
    return data.layout.inside(FILES)[1] - _note_height(data)


def _note(data: ScreenData) -> str:
    """What the highlighted file was taken for, and why."""
    row = file_row(data) if data.view.focus == FILES else None
    if row is None:
        return ""
    if row.is_open is None:
        return account_text(account_of(data.catalog, row.path)) + " Enter opens it." * row.is_table
    inside = f"{row.path}/"
    tables = sum(str(table).startswith(inside) for table in data.other_tables)
    return f"Holds {counted(row.runs, 'run')}{f' and {tables_text(tables)}' * bool(tables)}."


def _line(data: ScreenData, row: FileRow, width: int) -> Line:
    is_file = row.is_open is None
    sign = ("●" if row.runs else "○" if row.is_table else " ") if is_file else "▾" if row.is_open else "▸"
    indent = " " * min(1 + 2 * row.depth, width // 3)
    count = f" {row.runs} " if row.runs and not is_file else " "
    name = escape_controls(row.path.name if row.depth else root_name(row.path))
    name += "" if is_file or name.endswith(("/", ":")) else "/"
    style = "accent bold" if row.path == data.view.files.scope else "" if row.runs else "dim"
    name = cut_middle(name, width - len(indent) - 2 - len(count))
    return spread(
        [(f"{indent}{sign} ", "good" if is_file and row.runs else "dim"), (name, style)],
        [(count, "dim")],
        width,
    )
