"""What the user changes. A change is applied to the file as it is then, so another instance's stays."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from rltui.annotations.identity import AnnotationIndex, log_ids
from rltui.annotations.stored import NOTE_SEPARATOR, Annotation, Annotations, combined, distinct_tags
from rltui.model.run import Run


class AnnotationChange(NamedTuple):
    """None leaves a field as it is."""

    runs: Sequence[Run]
    add_tags: tuple[str, ...] = ()
    remove_tags: tuple[str, ...] = ()
    note: str | None = None
    name: str | None = None
    hidden: bool | None = None
    joined: bool | None = None


def with_change(annotations: Annotations, change: AnnotationChange) -> Annotations:
    index, join = AnnotationIndex(annotations), os.urandom(8).hex()
    replaced: set[int] = set()
    old_joins: set[str] = set()
    changed: list[Annotation] = []
    for run in change.runs:
        names: set[str] = set()
        for part in run.parts or (run,):
            numbers = index.find(part)
            replaced.update(numbers)
            old = _with_logs_of(part, combined([annotations[number] for number in numbers]))
            old_joins.add(old.join)
            new = _changed(old, change, run)
            if change.joined is not None:
                # Once apart again, only the first part keeps the name.
                is_shared_name = not change.joined and new.name in names
                new = replace(new, join=join * change.joined, name="" if is_shared_name else new.name)
            names.add(new.name)
            changed.append(new)
    others = [one for number, one in enumerate(annotations) if number not in replaced]
    if change.joined is not None:  # for the parts that are not open now, too
        others = [
            replace(one, join=join * change.joined) if one.join and one.join in old_joins else one
            for one in others
        ]
    return tuple(one for one in (*others, *changed) if one != Annotation(one.logs))


def _with_logs_of(run: Run, annotation: Annotation) -> Annotation:
    """The run may have gained logs and rows. Its logs that are not open now stay."""
    logs = {(log.host, log.path, log.run_key): log for log in (*annotation.logs, *log_ids(run))}
    return replace(annotation, logs=tuple(logs.values()))


def _changed(old: Annotation, change: AnnotationChange, run: Run) -> Annotation:
    removed = {tag.lower() for tag in change.remove_tags}
    note = old.note
    if change.note is not None:
        # What another instance wrote since this one last showed the note is kept.
        unseen = "" if old.note in (run.note or "") or old.note in change.note else old.note
        note = NOTE_SEPARATOR.join(filter(None, (unseen, change.note)))
    return replace(
        old,
        tags=distinct_tags([*(tag for tag in old.tags if tag.lower() not in removed), *change.add_tags]),
        note=note,
        name=old.name if change.name is None else change.name,
        hidden=old.hidden if change.hidden is None else change.hidden,
    )
