"""What a parser hands on: batches of rows as numpy columns, with facts and problems."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import numpy.typing as npt
from msgspec import Struct, field

Floats = npt.NDArray[np.float64]
Ints = npt.NDArray[np.int64]

# Columns that a format supplies itself. No logged name starts with NUL.
STEP = "\0step"
TIME = "\0time"  # Unix seconds
OFFSET = "\0offset"  # in a console log, the byte at which the row's line starts
# A stream of the machine's own readings, which have a TIME but no step.
SYSTEM = "\0system"
# Joins a typed row's type to its keys, so that `eval` + `step` is still known as a step.
LANE = "\x1f"


class Column(Struct, gc=False):
    values: Floats
    rows: Ints | None = None  # ascending places in the batch; None is every row


class Fault(Struct, frozen=True):
    """Something in a file that could not be read. Faults with one cause are counted together."""

    cause: str
    place: str = ""
    count: int = 1


class Facts(Struct):
    """What a log says of its run as a whole. Later facts replace earlier ones."""

    name: str | None = None
    job_id: str | None = None  # shared by the files of one job, such as those of a resumed W&B run
    config: dict[str, Any] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    total_steps: float | None = None
    outcome: Literal["finished", "failed"] | None = None
    reason: str | None = None
    failure_offset: int | None = None  # in a console log, the byte at which the traceback starts
    saved_step: float | None = None
    save_every: float | None = None

    def updated(self, newer: Facts) -> Facts:
        merged: dict[str, Any] = {}
        for name in self.__struct_fields__:
            old, new = getattr(self, name), getattr(newer, name)
            merged[name] = {**old, **new} if isinstance(new, dict) else old if new is None else new
        return Facts(**merged)


class Batch(Struct):
    count: int = 0
    columns: dict[str, Column] = field(default_factory=dict)
    facts: Facts | None = None
    faults: list[Fault] = field(default_factory=list)
    # Per column, text that was no number: a fault if the column also holds numbers.
    texts: dict[str, Fault] = field(default_factory=dict)
    stream: str = ""  # which of a source's runs the rows belong to


class Update(Struct):
    """The result of one poll."""

    batches: list[Batch] = field(default_factory=list)
    reset: bool = False  # forget what earlier updates gave
    more: bool = False  # poll again at once
    # Faults of the file's present state, such as a torn last line; they replace the previous ones.
    passing: list[Fault] = field(default_factory=list)
    modified: float = 0.0
    done_bytes: int = 0
    total_bytes: int = 0


class Source(Protocol):
    def poll(self, final: bool) -> Update | None:
        """Read a bounded amount, or return None if nothing changed.

        `final` says that nobody will wait for the writer, so an unfinished end is judged now.
        Raises OSError if the file cannot be read, and Replaced if its format must be told anew.
        """


class Decoder(Protocol):
    """Is fed a growing file's bytes, cut anywhere, and does no I/O."""

    def feed(self, data: bytes) -> list[Batch]: ...

    def peek_end(self) -> list[Batch]:
        """What the bytes held back would give if the file ended here. Changes no state."""


class Replaced(Exception):
    """The file no longer begins with what was read from it."""


class NoLog(Exception):
    """The file is plainly no log. The message says what it is."""


class Refused(Exception):
    """The file is close to a format but cannot be read; the message names the cause."""


class Format(Struct, frozen=True):
    id: str
    # Judges a file by its first bytes. May raise Refused.
    sniff: Callable[[bytes, Path], bool]
    open: Callable[[Path], Source]
