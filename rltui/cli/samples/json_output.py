"""A sample in the JSON that `rltui samples` prints."""

from __future__ import annotations

from typing import Any

from rltui.cli.json_output import step_value
from rltui.parsers.samples.dialogue import Messages, text_of
from rltui.parsers.samples.fields import Sample


def sample_json(sample: Sample) -> dict[str, Any]:
    return {
        "step": step_value(sample.step),
        "split": sample.split,
        "prompt": text_of(sample.prompt),
        "completion": text_of(sample.completion),
        "reward": sample.reward,
        "reward_parts": sample.parts,
        "advantage": sample.advantage,
        "prompt_messages": _chat(sample.prompt),
        "completion_messages": _chat(sample.completion),
        "fields": sample.extras,
    }


def _chat(messages: Messages) -> list[dict[str, str]] | None:
    return [message._asdict() for message in messages] if any(role for role, _ in messages) else None
