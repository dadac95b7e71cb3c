"""Follows Python tracebacks and reports of a killed job, to tell whether one closes the log."""

from __future__ import annotations

import re

from rltui.model.run_info import RunInfo
from rltui.parsers.console.failures.kills import Kill

TRACEBACK = "Traceback (most recent call last)"
# Launchers print a lot as they shut down. After more lines than this, the job is still running.
MAX_LINES_AFTER = 500
MAX_REASON = 500
_HARMLESS = ("Exception ignored", "--- Logging error")
_EXCEPTION = re.compile(r"(?:\w+\.)*[A-Z]\w*(?:\([\w.]+\))?(?::|$)")
_NAMED_AS_ERROR = re.compile(r"[\w.]*(?:Error|Exception|Interrupt|Exit)\b")
# A launcher's own traceback only repeats that a worker failed.
_LAUNCHER = re.compile(r"[\w.]*(?:ChildFailedError|CalledProcessError)")
# torchrun raises this as it exits, when it has no restart left.
_LAUNCHER_EXIT = re.compile(r"[\w.]*ChildFailedError")
_TRAINING_FRAME = re.compile(
    r'File "(?:[^"]*[/\\])?(?:\w*(?:train|finetun|grpo|ppo|dpo|sft)(?<!suppo)\w*)\.py"'
    r"|, in (?:train|fit|learn)\b|\.(?:train|fit|learn|backward)\("
)


class FailureTracker:
    def __init__(self) -> None:
        self.offset: int | None = None  # of the first traceback since training last moved
        self.through_training = False
        self._reason: str | None = None
        self._reason_is_vague = False
        self._has_ended = False
        self._in_frames = False
        self._harmless = False
        self._lines_after = 0
        self._moves = 0

    def begin(self, line_before: str, offset: int) -> None:
        self._harmless = line_before.startswith(_HARMLESS)
        if not self._harmless:
            self.offset = offset if self.offset is None else self.offset
            self._in_frames, self._lines_after, self._moves = True, 0, 0

    def killed(self, kill: Kill, offset: int) -> None:
        self.offset = offset if self.offset is None else self.offset
        self._lines_after = self._moves = 0
        self._has_ended = self._has_ended or kill.ends_job
        if self._reason is None or (self._reason_is_vague and kill.names_cause):
            self._reason, self._reason_is_vague = kill.reason[:MAX_REASON], not kill.names_cause

    def follow(self, line: str) -> None:
        if self._harmless:
            self._harmless = line[0] == " "
        elif line[0] == " " and (self._in_frames or line.startswith('  File "')):
            self._in_frames = True
            self.through_training = self.through_training or bool(_TRAINING_FRAME.search(line[:MAX_REASON]))
        elif (
            self._in_frames
            and _EXCEPTION.match(line)
            and (_NAMED_AS_ERROR.match(line) or not line[:4].isupper())
        ):
            self._in_frames = False
            self._has_ended = self._has_ended or bool(_LAUNCHER_EXIT.match(line))
            if self._reason is None or not _LAUNCHER.match(line):
                self._reason, self._reason_is_vague = line[:MAX_REASON], bool(_LAUNCHER.match(line))
        else:
            self._lines_after += 1
            if self._lines_after > MAX_LINES_AFTER:
                self.forget()

    def bar_moved(self) -> None:
        # After a crash the bar is drawn once more, maybe with a count that it had not shown yet.
        self._moves += 1
        if self._moves > 1:
            self.forget()

    def forget(self) -> None:
        self.offset, self._reason, self._in_frames = None, None, False
        self._has_ended = False

    def failure(self) -> RunInfo | None:
        if self._reason is None:
            return None
        return RunInfo(
            outcome="failed", reason=self._reason, failure_offset=self.offset, may_go_on=not self._has_ended
        )
