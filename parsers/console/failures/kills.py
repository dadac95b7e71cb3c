"""The lines by which Slurm, a shell, the kernel or NCCL say that a job was killed."""

from __future__ import annotations

import re
from typing import NamedTuple

_SIGNAL = r"(?:Killed|Terminated|Aborted|Segmentation fault|Bus error|Illegal instruction)"
# Each is matched from the line's start, as its writer prints it, so that a mention of the words is not.
_SLURM = r"(?:\[[\dT:.-]+\] )?(?:slurmstepd[\w.-]*: )?error: "
_WITH_CAUSE = re.compile(
    rf"{_SLURM}(?:\*\*\* (?:JOB|STEP) \S+ ON \S+ \w+ (?:AT \S+ )?DUE TO"
    r"|Detected \d+ oom.kill|.{0,80}memory limit)"
    r"|srun: error: \S+ tasks? [\d,-]+: Out Of Memory"
    r"|(?:\[[ \d.]+\] )?(?:Memory cgroup o|O)ut of memory: Kill(?:ed)? process"
    r"|(?:\[[^\]]{0,120}\] ?)+Watchdog caught collective operation timeout"
    r"|=>> PBS: job killed|TERM_(?:MEMLIMIT|RUNLIMIT): job killed"
)
_WITHOUT_CAUSE = re.compile(
    rf"{_SLURM}\*\*\* (?:JOB|STEP) \S+ ON \S+ CANCELLED"
    rf"|srun: error: \S+ tasks? [\d,-]+: (?:{_SIGNAL}|Exited with exit code [1-9])"
    rf"|(?:\S+: line \d+: +\d+|\[\d+\][+-]? +(?:\d+ )?) *{_SIGNAL}\b"
    r"(?! +(?:tail|sleep|watch|nvidia-smi|vllm)\b)"
    rf"|{_SIGNAL}(?: \(core dumped\)|: \d+)?$|Fatal Python error: {_SIGNAL}"
    r"|terminate called after throwing an instance"
    r"|(?:E\d{4} |ERROR:torch).{0,160}failed \(exitcode: -?[1-9]"
    r"|\[.{0,40}\[ERROR\] \[launch\.py.{0,4000} exits with return code = -?[1-9]"
)
# The scheduler or the launcher has given the job up. The other lines may be about a child process.
_ENDS_JOB = re.compile(
    rf"{_SLURM}\*\*\* JOB (?!.*(?:REQUEUE|PREEMPTION|NODE FAILURE))"
    r"|=>> PBS: job killed|TERM_\w+: job killed|.{0,200}\[launch\.py"
)
_ANY_KILL = re.compile(r"rror|Kill|kill|erminate|Abort|Segm|Illegal|Watchdog|exitcode|ERROR")
_WITHIN = 250


class Kill(NamedTuple):
    reason: str
    names_cause: bool  # a launcher's `Killed` says less than the time limit that is named after it
    ends_job: bool


def kill_in(line: str) -> Kill | None:
    if not _ANY_KILL.search(line, 0, _WITHIN):
        return None
    names_cause = bool(_WITH_CAUSE.match(line))
    if not (names_cause or _WITHOUT_CAUSE.match(line)):
        return None
    return Kill(line, names_cause, bool(_ENDS_JOB.match(line)))
