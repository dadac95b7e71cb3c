"""Python dicts and JSON objects: Hugging Face, TRL, OpenRLHF, slime, ROLL and scripts of one's own."""

from __future__ import annotations

import re
from contextlib import suppress

import msgspec

from rltui.parsers.common.keys import SUFFIXED, step_rank
from rltui.parsers.common.rows import Row
from rltui.parsers.common.values import parse_number
from rltui.parsers.console.text.metric_words import in_split, names_a_metric, split_in

# A quote that never closes takes the rest, or each later quote would search the rest again.
_TOKEN = re.compile(
    r"""(?P<json>"[^"\\]*(?:\\.[^"\\]*)*"?)|'(?P<text>[^'\\]*(?:\\.[^'\\]*)*)'?"""
    r"|(?:np\.\w+|tensor|array)\((?P<wrapped>[^,()\[]*)(?:[,\[][^()]*)?\)"
    r"|(?P<object><[^<>]*>)|(?P<word>-?\b[A-Za-z]+\b)|(?P<bracket>[()])"
)
_WORDS = {"True": "true", "False": "false", "None": "null", "true": "true", "false": "false", "null": "null"}
_STEP_BEFORE = re.compile(r"(?<![a-z])(?:step|iter(?:ation)?)[\s:=]*(\d+)", re.IGNORECASE)
_LABEL_BEFORE = re.compile(r"(?<![\w.])([A-Za-z_]+) (\d{1,15})(?:/\d+)?\]?:? *$")
_COUNTER_LABELS = frozenset({"rollout", "eval", "update", "round", "episode", "batch"})
_OTHER_LABELS = frozenset({"rank", "worker", "pid", "gpu", "node", "epoch", "sample"})
_NAMED_DICT = re.compile(r"(?<!\w)(\w+) ?[:=] ?(\{[^{}]*\})")
START = re.compile(r"""\{\s*['"]""")
_SETTINGS = re.compile(r"config|args|arguments|param|settings|meta info|options", re.IGNORECASE)
_DECODER = msgspec.json.Decoder(dict)
_NUMBERS = msgspec.json.Decoder(dict[str, float], strict=False)
_ERRORS = (msgspec.MsgspecError, RecursionError, UnicodeError)
_LONGEST_TEXT = 200


def dict_in(text: str) -> Row | None:
    """Reads a dict's text by respelling it as JSON, so that nothing is evaluated."""
    with suppress(*_ERRORS):
        return _DECODER.decode(text if '"' in text else text.replace("'", '"'))
    with suppress(*_ERRORS):
        return _DECODER.decode(_TOKEN.sub(_as_json, text))
    return None


def _as_json(token: re.Match[str]) -> str:
    kind = token.lastgroup or ""
    text = token[kind]
    if kind == "json":
        return text
    if kind == "bracket":
        return "[" if text == "(" else "]"
    if kind == "word" and text in _WORDS:
        return _WORDS[text]
    return msgspec.json.encode(text).decode()


def take_named(text: str) -> tuple[str, Row]:
    """Splits dicts such as `parts: {'a': 1}` from the other values of a line."""
    if "{" not in text:
        return text, {}
    named = {name: inner for name, body in _NAMED_DICT.findall(text) if (inner := dict_in(body))}
    return _NAMED_DICT.sub("", text), named


def numbers_in(text: str) -> Row | None:
    """The quick way for a trainer's own line, in which transformers 5 quotes every number."""
    if not text.startswith("{'loss'"):
        return None
    try:
        return _NUMBERS.decode(text.replace("'", '"'))
    except _ERRORS:
        return None


def is_hugging_face(row: Row) -> bool:
    if "loss" in row and "learning_rate" in row:
        return ("epoch" in row or "grad_norm" in row) and "step" not in row
    return "train_runtime" in row or (
        "epoch" in row and any(key.startswith("eval_") and key.endswith(("loss", "runtime")) for key in row)
    )


def has_step(row: Row) -> bool:
    return any((rank := step_rank(key)) is not None and rank < SUFFIXED for key in row)


def step_before(prefix: str, row: Row) -> float | None:
    if found := _STEP_BEFORE.search(prefix):
        return float(found[1])
    if found := _LABEL_BEFORE.search(prefix[-60:]):
        # Before a tracker's keys, such as `perf/step_time`, any word may label the step.
        is_for_tracker = found[1].lower() not in _OTHER_LABELS and all("/" in key for key in row)
        if is_for_tracker or (found[1].lower() in _COUNTER_LABELS and any(map(names_a_metric, row))):
            return float(found[2])
    return None


def named_as_evaluation(row: Row, prefix: str) -> Row:
    """Keeps `eval_metrics: {'reward': …}` apart from the training reward."""
    split = split_in(prefix[-24:])
    if not split:
        return row
    return {in_split(split, key) if step_rank(key) is None else key: value for key, value in row.items()}


def with_evaluation_keys(row: Row) -> Row:
    """Some trainers log an evaluation's rewards under the training keys, beside `eval_loss`."""
    if "loss" in row or not ("eval_loss" in row or "eval_runtime" in row):
        return row
    return {
        key if key.startswith("eval") or step_rank(key) is not None else f"eval_{key}": value
        for key, value in row.items()
    }


def holds_metrics(row: Row, prefix: str, stepped: bool) -> bool:
    """Tells metrics from the settings and samples that are also printed as dicts."""
    if _SETTINGS.search(prefix[-24:]):
        return False
    cells = [*row.items(), *(pair for inner in row.values() if type(inner) is dict for pair in inner.items())]
    if any(type(value) is str and len(value) > _LONGEST_TEXT for _, value in cells):
        return False
    numbers = [key for key, value in cells if _is_number(value)]
    measured = [key for key in numbers if step_rank(key) is None]
    if stepped:
        return bool(measured) and (3 * len(numbers) >= 2 * len(cells) or any(map(names_a_metric, measured)))
    bare = not prefix.strip() or "epoch" in row or "epoch" in prefix.lower()
    return bare and len(numbers) == len(cells) and any(map(names_a_metric, measured))


def _is_number(value: object) -> bool:
    return type(value) in (int, float) or (type(value) is str and parse_number(value) is not None)
