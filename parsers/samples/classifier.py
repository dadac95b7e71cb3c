"""Tells samples from rows of metrics, and from the data sets that a model is trained on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from rltui.parsers.common.keys import SUFFIXED, normalize_key, step_rank
from rltui.parsers.common.rows import Row
from rltui.parsers.samples.fields import field_keys, scores_of, step_of, verdict_of
from rltui.parsers.samples.groups import split_by_completion
from rltui.parsers.samples.keys import ANY_COMPLETION, ANY_PROMPT, DIALOGUE_KEYS, REWARD_KEYS, usual_name
from rltui.parsers.samples.paths import is_in_data_folder, is_named_as_dump, stated_step

_OPTIMISER_METRIC = re.compile(r"(?:^|[_/])(?:loss|grad_?norm|lr|learning_?rate)(?:$|/)")
_BATCH_METRIC = re.compile(r"reward|score|acc|loss|entropy|(?:^|[_/])kl")
REFERENCE_KEYS = frozenset(
    {"answer", "solution", "chosen", "rejected", "target", "ground_truth", "reward_model"}
)
_SAMPLES_TO_INSPECT = 8


def are_sample_rows(rows: Sequence[Row]) -> bool:
    """Whether the rows hold prompts with their completions."""
    texts = {
        usual_name(key) for row in rows[:2] for key, cell in row.items() if isinstance(cell, (str, list))
    }
    if "steps" in texts and "traj_idx" in rows[0]:  # tinker's, which may have no text
        return True
    if not texts.isdisjoint(ANY_PROMPT) and not texts.isdisjoint(ANY_COMPLETION):
        return not have_training_metrics(rows)
    if not texts.isdisjoint(DIALOGUE_KEYS + ANY_COMPLETION) and _are_scored_texts(rows):
        return True
    return bool(texts) and has_completions(rows) and not _are_metrics_with_examples(rows)


def first_samples(rows: Sequence[Row]) -> list[Row]:
    return list(islice((single for row in rows for single in split_by_completion(row)), _SAMPLES_TO_INSPECT))


def has_completions(rows: Sequence[Row]) -> bool:
    """Whether the rows, or groups inside them, have a completion with its prompt or its reward."""
    return any(
        _is_sample(single, reward_suffices=single is not row)
        for row in rows
        for single in first_samples([row])
    )


def has_text_columns(row: Row) -> bool:
    """A looser test, for a tracker's table, which is never the log of metrics."""
    return has_completions([row]) or _is_sample(row, reward_suffices=True)


def _is_sample(single: Row, reward_suffices: bool) -> bool:
    fields = field_keys(tuple(single))
    if fields.prompts and any(isinstance(single[key], str | list) for key in fields.completions):
        return True
    has_text = any(isinstance(single[key], str | list) for key in fields.completions + fields.dialogues)
    return has_text and reward_suffices and scores_of(single).reward is not None


def _are_scored_texts(rows: Sequence[Row]) -> bool:
    """Without a prompt, one row for each step is more likely a log of metrics with a comment."""
    steps = {str(value) for row in rows for key, value in row.items() if step_rank(key) in range(SUFFIXED)}
    is_scored = any(usual_name(key) in REWARD_KEYS for key in rows[0])
    return is_scored and len(steps) < len(rows) and not have_training_metrics(rows)


def _are_metrics_with_examples(rows: Sequence[Row]) -> bool:
    """Whether the rows have metrics of their own, for one step each, beside the groups inside them."""
    steps = {step_of(row, None) for row in rows}
    numbers = {normalize_key(key) for row in rows for key in row if isinstance(row[key], int | float)}
    is_series = len(rows) > 1 and (len(steps) == len(rows) or not field_keys(tuple(rows[0])).prompts)
    return have_training_metrics(rows) or (is_series and any(map(_BATCH_METRIC.search, numbers)))


def have_training_metrics(rows: Sequence[Row]) -> bool:
    """A log of metrics may carry an example prompt and completion too."""
    keys = {normalize_key(key) for key in set().union(*rows)}
    one_row_per_step = len({str(row.get("step")) for row in rows}) == len(rows) > 3
    return any(map(_OPTIMISER_METRIC.search, keys)) or (
        one_row_per_step and not keys.isdisjoint(("kl", "entropy"))
    )


def have_steps(samples: Sequence[Row]) -> bool:
    return any(step_of(row, None) is not None for row in samples)


def are_scored(samples: Sequence[Row]) -> bool:
    return any(scores_of(row).reward is not None or verdict_of(row) is not None for row in samples)


def is_data_set(samples: Sequence[Row], path: Path) -> bool:
    """Whether prompts with completions are what a model is trained on, and not what it wrote."""
    if have_steps(samples) or stated_step(path) is not None:
        return False
    if samples and {"chosen", "rejected"} <= samples[0].keys():
        return True
    if are_scored(samples):
        return is_in_data_folder(path) and not is_named_as_dump(path)
    return is_in_data_folder(path) or not is_named_as_dump(path)


def are_prompts_with_references(rows: Sequence[Row]) -> bool:
    """Whether the rows are a data set of questions and answers, preference pairs or chats."""
    keys = {usual_name(key) for key, value in rows[0].items() if isinstance(value, (str, list, dict))}
    has_pairs = not keys.isdisjoint(ANY_PROMPT) and not keys.isdisjoint(REFERENCE_KEYS)
    if not (
        has_pairs or {"chosen", "rejected"} <= keys or not keys.isdisjoint(("messages", "conversations"))
    ):
        return False
    return not (have_steps(rows) or have_training_metrics(rows))
