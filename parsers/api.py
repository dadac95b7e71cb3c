"""What a log format is, and what its parser returns: batches of rows as numpy columns."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from msgspec import Struct, field

from rltui.model.run_info import RunInfo
from rltui.model.series import Floats, Ints

# Columns that a parser adds itself. No logged name starts with NUL.
STEP = "\0step"
TIME = "\0time"  # Unix seconds
OFFSET = "\0offset"  # in a console log, the byte at which the row's line starts
# The run key of system metrics, such as GPU load, which have a TIME but no step.
SYSTEM = "\0system"
# Joins a row's type to its keys, so that `eval` + `step` is still recognised as a step.
ROW_TYPE_SEPARATOR = "\x1f"


class Column(Struct, gc=False):
    values: Floats
    rows: Ints | None = None  # the rows of the batch that have a value, ascending; None means all


class ParseProblem(Struct, frozen=True):
    """Something in a file that could not be read. Problems with the same cause are counted together."""

    cause: str
    place: str = ""
    count: int = 1


class Batch(Struct):
    """Some consecutive rows of one run."""

    count: int = 0
    columns: dict[str, Column] = field(default_factory=dict)
    info: RunInfo | None = None
    problems: list[ParseProblem] = field(default_factory=list)
    # By column, text that was not a number. It is reported only if the column also holds numbers.
    texts: dict[str, ParseProblem] = field(default_factory=dict)
    run_key: str = ""  # tells runs apart in a file that holds several


class Update(Struct):
    """The result of one poll."""

    batches: list[Batch] = field(default_factory=list)
    reset: bool = False  # discard the rows of earlier updates
    more: bool = False  # poll again at once
    # Problems that a later write may fix, such as an unfinished last line. They replace the previous ones.
    current_problems: list[ParseProblem] = field(default_factory=list)
    modified: float = 0.0
    done_bytes: int = 0
    total_bytes: int = 0


class Source(Protocol):
    """An open log that is followed as it changes."""

    def poll(self, final: bool) -> Update | None:
        """Read a bounded amount, or return None if nothing changed.

        With `final`, the caller will not wait for the writer, so an unfinished end is read or reported now.
        Raises OSError if the file cannot be read, and FileReplaced if its format must be detected again.
        """


class Decoder(Protocol):
    """Decodes the bytes of a growing file, however they are split into chunks. It does no I/O."""

    def feed(self, data: bytes) -> list[Batch]: ...

    def peek_end(self) -> list[Batch]:
        """What the buffered bytes would give if the file ended here. Changes no state."""


class FileReplaced(Exception):
    """The file no longer begins with what was read from it."""


class NotALog(Exception):
    """The file is something else. The message says what, and is shown only if the user named the file."""


class OtherTable(NotALog):
    """The file is a table that does not record training. If the user asks for it, `format_id` reads it."""

    def __init__(self, reason: str, format_id: str | None = None) -> None:
        super().__init__(reason)
        self.format_id = format_id


class PartOfLog(NotALog):
    """The file is read through another file of the same run."""


class UnreadableFile(Exception):
    """The file looks like a log but cannot be read. The message names the cause."""


class FileRole(Enum):
    """What the files of a format hold."""

    METRICS = auto()
    CONSOLE = auto()  # metrics amid other output: values are rounded, and steps may be inferred
    CONFIG = auto()  # the settings of the run beside it
    SAMPLES = auto()  # prompts and completions


class FileRelation(Enum):
    """How several files of one format in one folder relate."""

    SEPARATE_RUNS = auto()  # unless they state the same `job_id`
    RELAUNCHES = auto()  # each launch of the run starts a new file
    PARALLEL_WORKERS = auto()  # their rows are interleaved by time
    SNAPSHOTS = auto()  # each holds the whole history up to when it was saved
    SHARDS = auto()  # each holds some of the run's points


class LogFormat(Struct, frozen=True):
    """All that the rest of rltui knows about a format."""

    id: str
    # Decides from a file's first bytes. May raise NotALog or UnreadableFile to end the search.
    matches: Callable[[bytes, Path], bool]
    # The source decides how the file is followed: see `common/sources.py`.
    open: Callable[[Path], Source]
    # A pattern for the usual names of such files, which are read first. It plays no part in detection.
    usual_name: str = ""
    # Where several formats record one run, the highest supplies each point and the others fill its gaps.
    priority: int = 0
    role: FileRole = FileRole.METRICS
    files_in_folder: FileRelation = FileRelation.SEPARATE_RUNS
    # The writer chooses the file's name, so the folder names the run.
    named_by_folder: bool = False
    # It is written where the job was started, which may be above the job's output folder.
    may_lie_above_run: bool = False
    # Used for a file that the user names, if `open` would pass over some files as not training.
    open_named: Callable[[Path], Source] | None = None
    # Only trainers and trackers write it, so a file needs no other evidence to be a run.
    written_by_trainer: bool = False
    # False if a file's rows can change while its stamp does not: a database, or a log of several files.
    is_cacheable: Callable[[Path], bool] = lambda path: True
