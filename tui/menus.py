"""The entries of the pop-up menus."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rltui.runs.select import has_words
from rltui.tui.keys import SECTIONS, Action, Key
from rltui.tui.scene import Scene
from rltui.tui.view import View


class Entry(NamedTuple):
    label: str
    note: str
    action: Action


class Menu(NamedTuple):
    title: str
    entries: Callable[[Scene], list[Entry]]


def _commands(scene: Scene) -> list[Entry]:
    return [
        Entry(f"{section}: {key.does}", key.label, partial(_run_key, key))
        for section, keys in SECTIONS.items()
        for key in keys
    ]


def _run_key(key: Key, scene: Scene) -> View:
    if scene.view.focus not in key.panes:
        scene = replace(scene, view=scene.view.but(focus=key.panes[0]))
    return key.action(scene)


MENUS = {"palette": Menu("Commands", _commands)}


def entries_of(scene: Scene) -> list[Entry]:
    """Those of the open menu that match what was typed."""
    prompt = scene.view.prompt
    if prompt is None or prompt.kind not in MENUS:
        return []
    return [entry for entry in MENUS[prompt.kind].entries(scene) if has_words(entry.label, prompt.text)]
