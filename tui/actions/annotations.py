"""The menu that tags, renames, hides and joins runs, and keeps notes on them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from rltui.annotations.changes import AnnotationChange
from rltui.assembly.joined_runs import in_launch_order
from rltui.display.annotations import shared_tags
from rltui.model.run import Run
from rltui.text.name_patterns import natural_key
from rltui.text.numbers import counted, step_text
from rltui.tui.actions.requests import Annotate, AskText, MenuEntry, Outcome, ShowMenu, TextError
from rltui.tui.state.run_list import members_of
from rltui.tui.state.screen_data import ScreenData
from rltui.tui.state.view import View

MAX_TAG, MAX_NAME, MAX_NOTE = 40, 200, 2000
_TYPED_TAG = re.compile(r"(?P<minus>-)?(?P<tag>[^\s,]+)")
# These mean something else in a filter.
_NOT_IN_A_TAG = re.compile(r"""[<>=!"'*?\[\]]|^-""")


def menu(data: ScreenData) -> ShowMenu | View:
    entries = list(_entries(data, data.run)) if data.run else []
    if hidden := data.hidden_count:
        verb = "Leave out" if data.view.runs.shows_hidden else "Show"
        entries.append(MenuEntry(f"{verb} the {counted(hidden, 'hidden run')}", "", _toggle_hidden_runs))
    if not entries:
        return data.view.but(notice="there is no run to tag")
    return ShowMenu(data.run.name if data.run else "Runs", entries)


def _entries(data: ScreenData, highlighted: Run) -> Iterator[MenuEntry]:
    own = _whole_runs(data, [highlighted])
    overlaid = _whole_runs(data, [data.by_id[one] for one in data.view.runs.overlay if one in data.by_id])
    is_narrowed = data.view.runs.filter.strip() or data.view.files.scope
    filtered = _whole_runs(data, data.filtered.runs) if is_narrowed else []
    run = None if highlighted.members else own[0]

    def entry(label: str, action: Callable[..., Outcome], runs: Sequence[Run], note: str = "") -> MenuEntry:
        return MenuEntry(label, note if len(note) <= 50 else f"{note[:49]}…", partial(action, runs=runs))

    def hiding(runs: Sequence[Run], which: str) -> MenuEntry:
        if all(one.is_hidden for one in runs):
            return entry(f"Unhide{which}", partial(_hide, hidden=False), runs)
        return entry(f"Hide{which}", partial(_hide, hidden=True), runs, "" if which else "in the app only")

    group = "" if run else f" the group's {counted(len(own), 'run')}"
    yield entry(f"Tag{group}", _ask_for_tags, own, " ".join(shared_tags(own)))
    if run:
        yield entry("Note", _ask_for_note, own, run.note or "")
        yield entry(
            "Rename", _ask_for_name, own, f"was {run.original_name}" * (run.name != run.original_name)
        )
    yield hiding(own, group)
    if run and len(data.in_scope) > 1:
        yield entry("Join with another run", _ask_what_to_join, own, "as launches of one job")
    if run and run.parts:
        yield entry("Undo the join", _undo_join, own, " + ".join(run.original_names))
    for runs, kind in ((overlaid, "overlaid"), (filtered, "filtered")):
        if runs and runs != own:
            which = f" the {counted(len(runs), f'{kind} run')}"
            yield entry(f"Tag{which}", _ask_for_tags, runs, " ".join(shared_tags(runs)))
            yield hiding(runs, which)
    if run and len(overlaid) > 1:
        yield entry(f"Join the {len(overlaid)} overlaid runs", _join, overlaid)


def _whole_runs(data: ScreenData, rows: Sequence[Run]) -> list[Run]:
    """A group stands for its members, and an earlier attempt for its run."""
    ids = (run.id.rpartition("~")[0] if run.is_attempt else run.id for run in members_of(*rows))
    return [data.catalog.by_id[run_id] for run_id in dict.fromkeys(ids)]


def _called(runs: Sequence[Run]) -> str:
    return runs[0].name if len(runs) == 1 else f"{len(runs)} runs"


def _ask_for_tags(data: ScreenData, runs: Sequence[Run]) -> AskText:
    before = shared_tags(runs)

    def accept(data: ScreenData, text: str) -> Annotate | TextError:
        if error := _tag_error(text):
            return error
        typed = _TYPED_TAG.findall(text)
        kept = [tag for minus, tag in typed if not minus]
        added = tuple(tag for tag in kept if tag not in before)
        removed = (*(tag for tag in before if tag not in kept), *(tag for minus, tag in typed if minus))
        notice = f"saved the tags of {_called(runs)}" + (f"; / tag={added[0]} filters by it" if added else "")
        return Annotate(AnnotationChange(runs, added, removed), data.view, notice)

    return AskText(
        "Tags",
        accept,
        "".join(f"{tag} " for tag in before),
        f"words, such as: keep paper; -word removes one; for {_called(runs)}",
        sorted({tag for run in data.catalog.runs for tag in run.tags}, key=natural_key),
        check=_tag_error,
    )


def _tag_error(text: str) -> TextError | None:
    for word in _TYPED_TAG.finditer(text):
        if found := _NOT_IN_A_TAG.search(word["tag"]):
            return TextError(
                f"a tag cannot {'begin with' if found[0] == '-' else 'hold'} {found[0]}", *word.span()
            )
        if len(word["tag"]) > MAX_TAG:
            return TextError(f"a tag has at most {MAX_TAG} characters", *word.span())
    return None


def _ask_for_note(data: ScreenData, runs: Sequence[Run]) -> AskText:
    def accept(data: ScreenData, text: str) -> Annotate | TextError:
        if len(text) > MAX_NOTE:
            return TextError(f"a note has at most {MAX_NOTE:,} characters", MAX_NOTE, len(text))
        notice = f"{'saved' if text.strip() else 'removed'} the note on {_called(runs)}"
        return Annotate(AnnotationChange(runs, note=text.strip()), data.view, notice)

    return AskText("Note", accept, runs[0].note or "", f"on {_called(runs)}; an empty line removes it")


def _ask_for_name(data: ScreenData, runs: Sequence[Run]) -> AskText:
    run = runs[0]

    def accept(data: ScreenData, text: str) -> Annotate | TextError:
        name = text.strip() or run.original_name
        if len(name) > MAX_NAME and name != run.original_name:
            return TextError(f"a name has at most {MAX_NAME} characters", MAX_NAME, len(text))
        if name != run.original_name and any(
            name in one.names for one in data.catalog.runs if one.id != run.id
        ):
            return TextError("another run has this name", 0, len(text))
        change = AnnotationChange(runs, name="" if name == run.original_name else name)
        return Annotate(change, data.view, f"{run.name} is now called {name}")

    return AskText("Name", accept, run.name, f"ctrl+u clears; an empty line brings back {run.original_name}")


def _hide(data: ScreenData, runs: Sequence[Run], hidden: bool) -> Annotate:
    view, ids = data.view, {run.id for run in runs}
    if not hidden:
        return Annotate(AnnotationChange(runs, hidden=False), view, f"{_called(runs)}: no longer hidden")
    if data.run and not view.runs.shows_hidden:
        row = data.runs.index(data.run)
        nearest = (*data.runs[row:], *reversed(data.runs[:row]))
        staying = (
            one.id for one in nearest if any(whole.id not in ids for whole in _whole_runs(data, [one]))
        )
        overlay = tuple(one for one in view.runs.overlay if one not in ids)
        view = view.with_runs(highlighted=next(staying, None), overlay=overlay)
    return Annotate(
        AnnotationChange(runs, hidden=True), view, f"hid {_called(runs)}; t shows hidden runs again"
    )


def _toggle_hidden_runs(data: ScreenData) -> View:
    shows = not data.view.runs.shows_hidden
    notice = "to keep one listed, highlight it, press t and choose Unhide" * shows
    return data.view.with_runs(shows_hidden=shows).but(notice=notice)


def _ask_what_to_join(data: ScreenData, runs: Sequence[Run]) -> ShowMenu:
    others = (run for run in _whole_runs(data, data.in_scope) if run.id != runs[0].id)
    entries = [
        MenuEntry(run.name, _steps_text(run), partial(_join, runs=(*runs, run)))
        for run in sorted(others, key=lambda run: natural_key(run.name))
    ]
    return ShowMenu(f"Join {runs[0].name} ({_steps_text(runs[0])}) with", entries)


def _steps_text(run: Run) -> str:
    if run.first_step is None or run.last_step is None:
        return "no steps"
    return f"steps {step_text(run.first_step)}–{step_text(run.last_step)}"


def _join(data: ScreenData, runs: Sequence[Run]) -> Annotate:
    parts = in_launch_order([part for run in runs for part in run.parts or (run,)])
    joined, old = dict.fromkeys((run.id for run in runs), parts[0].id), data.view.runs
    view = data.view.with_runs(
        highlighted=parts[0].id,
        overlay=tuple(dict.fromkeys(joined.get(one, one) for one in old.overlay)),
        baseline=old.baseline and joined.get(old.baseline, old.baseline),
    )
    notice = f"joined {', then '.join(part.name for part in parts)}; t undoes it"
    return Annotate(AnnotationChange(runs, joined=True), view, notice)


def _undo_join(data: ScreenData, runs: Sequence[Run]) -> Annotate:
    return Annotate(
        AnnotationChange(runs, joined=False), data.view, f"{runs[0].name} is {len(runs[0].parts)} runs again"
    )
