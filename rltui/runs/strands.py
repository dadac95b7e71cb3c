"""Joins the files of one format that record one job into a strand."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rltui.runs.checkpoints import checkpoint_step
from rltui.runs.history import History
from rltui.runs.log import Log

STATE_FORMAT = "trainer-state"


class Piece(NamedTuple):
    """One run's rows in one file."""

    log: Log
    stream: str
    history: History


@dataclass(frozen=True, eq=False)
class Strand:
    format: str
    home: Path
    pieces: tuple[Piece, ...]  # the one that names it comes first
    history: History


def home_of(path: Path) -> Path:
    """The folder of the job that wrote a file."""
    return path.parent if checkpoint_step(path.parent) is None else path.parent.parent


def strands_in(home: Path, pieces: list[Piece]) -> list[Strand]:
    states = [piece for piece in pieces if piece.log.format == STATE_FORMAT]
    others = [piece for piece in pieces if piece.log.format != STATE_FORMAT]
    strands = [Strand(piece.log.format or "", home, (piece,), piece.history) for piece in others]
    return strands + _state_strands(home, states)


def _state_strands(home: Path, pieces: list[Piece]) -> list[Strand]:
    lines: list[list[Piece]] = []
    for piece in sorted(pieces, key=_reach, reverse=True):
        line = next((line for line in lines if _parts_at(piece.history, line[0].history) is None), None)
        lines.append([piece]) if line is None else line.append(piece)
    # Checkpoints that disagree are still one job: it was rolled back, or started again.
    saved = [line for line in lines if any(piece.log.path.parent != home for piece in line)]
    strands = [
        Strand(STATE_FORMAT, home, tuple(line), line[0].history) for line in lines if line not in saved
    ]
    if saved:
        saved.sort(key=lambda line: max(piece.log.modified for piece in line))
        history = saved[-1][0].history
        if len(saved) > 1:
            parted = {_parts_at(history, line[0].history) for line in saved[:-1]}
            history = replace(
                history,
                resumes=tuple(sorted({*history.resumes, *(step for step in parted if step is not None)})),
                attempts=(*(line[0].history for line in saved[:-1]), *history.attempts),
            )
        strands.append(Strand(STATE_FORMAT, home, tuple(p for line in saved[::-1] for p in line), history))
    return strands


def _reach(piece: Piece) -> tuple[float, bool, int]:
    history = piece.history
    last = float(history.steps[-1]) if len(history.steps) else -1.0
    return last, history.facts.outcome is not None, len(history.facts.summary)


def _parts_at(one: History, other: History) -> float | None:
    """The first step at which two histories differ; None if one begins the other."""
    if not len(one.steps) or not len(other.steps):
        return None
    end = min(one.steps[-1], other.steps[-1])
    shared = [name for name in one.series if name in other.series]
    parted = [] if shared else [float(one.steps[0])]
    for name in shared:
        mine, theirs = one.series[name].between(None, end), other.series[name].between(None, end)
        count = min(len(mine), len(theirs))
        a, b = mine.values[:count], theirs.values[:count]
        differs = (mine.steps[:count] != theirs.steps[:count]) | ((a != b) & ~(np.isnan(a) & np.isnan(b)))
        if differs.any():
            parted.append(float(mine.steps[differs.argmax()]))
    return min(parted, default=None)
