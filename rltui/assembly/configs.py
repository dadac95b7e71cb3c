"""The settings that lie beside each run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec.structs import replace as replace_fields

from rltui.assembly.log_groups import LogGroup, LogPart
from rltui.model.history import History
from rltui.storage.trainer_folders import wandb_run_folder
from rltui.storage.walk import Folder

_TOTAL_KEYS = ("max_steps", "total_steps", "total_training_steps", "trainer.total_training_steps")


def configs_beside(
    group: LogGroup,
    by_folder: Mapping[str, list[LogPart]],
    run_folders: Iterable[Path],
    folders: Mapping[Path, Folder],
) -> list[LogPart]:
    """The config files of a run. Those nearest the log come last, so that they override the others."""
    log_folder = str(group.folder)  # a `Path` for each place would take most of the time
    if own := group.wandb_folder:
        return [part for part in by_folder.get(log_folder, ()) if wandb_run_folder(part.path) == own]
    tops = dict.fromkeys((str(group.job_folder), log_folder))
    places = dict.fromkeys(top + inside for top in tops for inside in ("/configs", "/.hydra", ""))
    found = [part for place in places for part in by_folder.get(place, ())]
    if found or (listed := folders.get(group.folder)) is None:
        return found
    # RL Zoo keeps them in the run's only folder.
    below = [group.folder / name for name in listed.listing.folders[:2]]
    return by_folder.get(str(below[0]), []) if len(below) == 1 and below[0] not in run_folders else []


def with_config(history: History, parts: list[LogPart]) -> History:
    """Settings in the log itself override those in the files beside it."""
    config: dict[str, Any] = {}
    saved_to: dict[float, str] = {}
    for part in parts:
        config.update(part.history.info.config)
        saved_to.update(part.history.info.saved_to)
    config.update(history.info.config)
    total = history.info.total_steps or _planned_steps(config, history)
    if not parts and total == history.info.total_steps:
        return history
    return replace(
        history, info=replace_fields(history.info, config=config, total_steps=total, saved_to=saved_to)
    )


def _planned_steps(config: dict[str, Any], history: History) -> float | None:
    reached = max(1.0, history.steps[-1]) if len(history.steps) else 1.0
    totals = (config.get(key) for key in _TOTAL_KEYS)
    return next((float(total) for total in totals if type(total) is int and reached <= total < 1e15), None)
