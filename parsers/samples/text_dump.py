"""Samples written as plain text: between separator lines, or under labels such as `Prompt:`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from rltui.parsers.api import OFFSET
from rltui.parsers.common.keys import normalize_key
from rltui.parsers.common.rows import Row
from rltui.parsers.samples.keys import ANY_COMPLETION, ANY_PROMPT, REWARD_KEYS, usual_name

_NUMBER = r"[-+]?\d{1,15}(?:\.\d+)?(?:e[-+]?\d+)?"
# Five marks or more, because a model writes Markdown's `---` itself.
SEPARATOR = re.compile(r"([-=*#_~])\1{4,}+\s*|([-=*#])\2{2,}+ ?(?P<title>[^-=*#\s].{0,200}?) ?\2{3,}\s*")
_LOG_PREFIX = re.compile(
    r"(?=\[?\d\d[-/:\d]|\[?(?:INFO|DEBUG)).{0,60}?\b(?:INFO|DEBUG|WARNING|ERROR)\b(?:\]|:[\w.]+:)?[-|: ]*"
)
# Ray and torchrun put the name of a process before each line that it prints.
PROCESS = re.compile(
    rb"(?:(?:\x1b\[[\d;]{0,9}m){0,3}\([^()]{0,200}\bpid=\d[^()]{0,200}\)(?:\x1b\[0m)? ?"
    rb"|\[(?:rank|default)\d+\]: ?)+"
)
# A trainer's metrics or progress bar. A word problem may have a loss too, but not to three decimals.
TRAINING_LINE = re.compile(
    r"(?:loss|grad_norm)['\"]?\s?[:=]\s?['\"]?-?\d+\.\d{3}|^\{'loss'|\d%\|", re.IGNORECASE
)
# tqdm leaves its line open, so what is printed next follows the bar.
_PROGRESS_BAR = re.compile(r".*\d%\|[^|]{0,300}\| *\d+/\d+ \[[^\]]{0,300}\]")
_LABEL = re.compile(
    r"(?:[-=]{5,200})?[\s#*]{0,8}(?:\[(?P<tag>[a-z_ ]{3,24}?) ?\d*\]:?"
    r"|(?P<word>[a-z_ ]{3,24}?)[ #]?(?P<number>\d+(?:/\d+)?(?P<note> ?[\[(][^\])]{1,80}[\])])?)?\**:\**) ?",
    re.IGNORECASE,
)
_STEP = re.compile(r"\b(?:global_)?(?:step|iter|iteration)[\s:=#]{0,3}(\d{1,15})", re.IGNORECASE)
_SCORE = re.compile(
    rf"((?:\b\w{{1,24}}[ _])?(?:reward|score|advantage))['\"]?\s?[:=]\s?({_NUMBER})", re.IGNORECASE
)
_PART = re.compile(rf"\b([a-z_]\w{{0,40}})['\"]?\s?[:=]\s?({_NUMBER})", re.IGNORECASE)
_KINDS = {
    **dict.fromkeys(ANY_PROMPT, "prompt"),
    **dict.fromkeys((*ANY_COMPLETION, "content"), "completion"),
    **dict.fromkeys(("ground_truth", "solution", "reference", "expected", "gold", "target"), "ground_truth"),
    **dict.fromkeys(("extracted", "extracted_answer"), "extracted"),
    **dict.fromkeys((*REWARD_KEYS, "advantage"), "score"),
}
# With a number, as in `Solution 2:`, these label one of a group's completions.
_NUMBERED_COMPLETIONS = ("solution", "answer", "candidate", "rollout", "gen")
_PAIR = re.compile(r"\w+ ?= ?\S")
_TEXTS = ("prompt", "completion", "ground_truth", "extracted")


class _Entries:
    """Collects one sample at a time from lines."""

    def __init__(self, labelled: bool) -> None:
        self._labelled = labelled
        self._spellings: dict[str, str] = {}
        self._context: Row = {}  # the step, and the prompt that several completions may follow
        self._numbers: Row = {}
        self._earlier: Row = {}  # scores between samples: the next one's, or else a console's metrics
        self._texts: dict[str, list[str]] = {}
        self._open: list[str] | None = None  # the text that the next line continues

    def add(self, line: str, offset: int) -> Iterator[Row]:
        if "%|" in line and (bar := _PROGRESS_BAR.match(line)):
            printed = line[bar.end() :]
            if self._labelled and self._kind(_LABEL.match(printed)) in _TEXTS:
                line = printed
        if separator := SEPARATOR.fullmatch(line):
            line, self._open = separator["title"] or "", None
            if not self._kind(_LABEL.match(f"{line}:")):
                if line or not self._labelled:
                    yield from self.finish()
                self._read_numbers(line)
                return
            line += ":"
        elif prefix := _LOG_PREFIX.match(line):
            line, self._open = line[prefix.end() :], None
        elif self._labelled and TRAINING_LINE.search(line):
            self._open = None
        yield from self._add_text(line, offset)

    def _add_text(self, line: str, offset: int) -> Iterator[Row]:
        label = _LABEL.match(line) if self._labelled else None
        kind = self._kind(label)
        if label and kind in _TEXTS:
            if kind in self._texts or (kind == "prompt" and "completion" in self._texts):
                yield from self.finish()
            text = line[label.end() :]
            if kind == "completion":
                self._numbers[OFFSET] = offset
                self._read_scores(label["note"] or "")
                if _PAIR.match(text) and _SCORE.search(text):  # the text starts on the next line
                    self._read_scores(text)
                    text = ""
            self._open = self._texts[kind] = [text]
        elif label and kind == "score":
            self._open = None
            self._read_score_line(label["word"] or label["tag"], line[label.end() :])
            if not self._texts:
                self._earlier, self._numbers = self._earlier | self._numbers, {}
        elif self._open is not None:
            self._open.append(line)
        elif not self._labelled:
            self._open = self._texts["completion"] = [line]
        elif _STEP.search(line):
            yield from self.finish()
            self._context["step"] = int(_STEP.findall(line)[0])

    def _kind(self, label: re.Match[str] | None) -> str | None:
        """A file spells each label one way, so another spelling is a part of the text."""
        name = label and (label["tag"] or label["word"])
        if not label or not name:
            return None
        key = usual_name(name)
        if (
            label["number"]
            and key in _NUMBERED_COMPLETIONS
            and self._spellings.get("completion", name) == name
        ):
            key = "completion"
        kind = "score" if key.endswith(("_reward", "_score")) else _KINDS.get(key)
        if kind not in _TEXTS:
            return kind
        spelling = f"[{name}]" if label["tag"] else name
        is_in_prompt = "completion" not in self._texts and self._open is not None
        if kind in _TEXTS[2:] and is_in_prompt and key != "ground_truth":
            return None
        return kind if self._spellings.setdefault(kind, spelling) == spelling else None

    def _read_score_line(self, name: str, rest: str) -> None:
        """`Reward: 1.5`, or the parts and their total, as in `Rewards: format=0.5, accuracy=1, total=1.5`."""
        self._read_numbers(f"{name}: {rest}")
        parts = {normalize_key(part): float(number) for part, number in _PART.findall(rest)}
        if "total" in parts and usual_name(name) in REWARD_KEYS:
            total = parts.pop("total")
            self._numbers |= {f"rewards/{part}": value for part, value in parts.items()} | {"reward": total}

    def _read_numbers(self, line: str) -> None:
        if step := _STEP.search(line):
            self._context["step"] = int(step[1])
        self._read_scores(line)

    def _read_scores(self, line: str) -> None:
        self._numbers |= {normalize_key(name): float(number) for name, number in _SCORE.findall(line)}

    def finish(self) -> Iterator[Row]:
        texts = {kind: "\n".join(lines).strip() for kind, lines in self._texts.items()}
        if "prompt" in texts:
            self._context.pop("ground_truth", None)
            self._context |= {kind: texts[kind] for kind in ("prompt", "ground_truth") if kind in texts}
        if texts.get("completion") or (self._labelled and "completion" in texts):
            has_own_reward = any(key in self._numbers for key in REWARD_KEYS)
            yield self._context | texts | ({} if has_own_reward else self._earlier) | self._numbers
            self._numbers, self._earlier = {}, {}
        self._texts, self._open = {}, None


def text_rows(lines: Iterable[bytes], labelled: bool) -> Iterator[Row]:
    """A row for each completion. Unless `labelled`, all that lies between two separators is one."""
    entries, offset = _Entries(labelled), 0
    for line in lines:
        text = line[process.end() :] if (process := PROCESS.match(line)) else line
        yield from entries.add(text.decode("utf-8-sig", "replace").rstrip("\r\n"), offset)
        offset += len(line)
    yield from entries.finish()


def has_labels(head: bytes) -> bool:
    """Whether completions are labelled, and come with a prompt or a score."""
    lines = head.splitlines()
    # A console's lines mostly differ only in their numbers, and one of each shape shows if any has a label.
    by_shape = {line.translate(None, b"0123456789.+-e"): line for line in lines}
    return any(text_rows(by_shape.values(), True)) and any(
        len(row.keys() - {OFFSET, "step", *_TEXTS[2:]}) > 1 for row in text_rows(lines, True)
    )
