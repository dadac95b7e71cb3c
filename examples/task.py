"""The toy task: answer "7 + 5 =" with `<answer>12</answer>`."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

OPERANDS = 8
MAX_TOKENS = 8
# A number's token is the number itself.
NUMBERS = 2 * OPERANDS - 1
FILLERS = ["hmm, ", "so ", "wait, ", "let me see, "]
VOCABULARY = [*map(str, range(NUMBERS)), *FILLERS, "<answer>", "</answer>", ""]
OPEN, CLOSE, END = range(len(VOCABULARY) - 3, len(VOCABULARY))
PROMPTS = np.array([(a, b) for a in range(OPERANDS) for b in range(OPERANDS)])


def prompt_text(prompt: Ints) -> str:
    return f"{prompt[0]} + {prompt[1]} ="


def completion_text(tokens: Ints) -> str:
    return "".join(VOCABULARY[token] for token in tokens)


def written(tokens: Ints) -> NDArray[np.bool_]:
    """Which places hold a token, the first end token included; the rest is padding."""
    ends = tokens == END
    return np.asarray(np.cumsum(ends, axis=1) - ends == 0)


def rewards(prompts: Ints, tokens: Ints) -> dict[str, Floats]:
    """`format` for ending on a tagged number, and `correct` if that number is the sum."""
    length = written(tokens).sum(axis=1)
    last_four = np.maximum(length[:, None] + np.arange(-4, 0), 0)
    opening, number, closing, end = np.take_along_axis(tokens, last_four, axis=1).T
    tidy = (opening == OPEN) & (number < NUMBERS) & (closing == CLOSE) & (end == END)
    return {"format": 0.25 * tidy, "correct": 0.75 * (tidy & (number == prompts.sum(axis=1)))}


def sloppy_answers(prompts: Ints, rng: np.random.Generator) -> Ints:
    """Text for the base model to imitate: it rambles, often forgets the tags, and is roughly right."""
    tokens = np.full((len(prompts), MAX_TOKENS), END)
    for row, prompt in zip(tokens, prompts):
        guess = min(max(round(prompt.sum() + rng.normal(0, 1.5)), 0), NUMBERS - 1)
        fillers = NUMBERS + rng.integers(len(FILLERS), size=rng.geometric(0.35) - 1)
        answer = [*fillers, *([OPEN, guess, CLOSE] if rng.random() < 0.6 else [guess])][:MAX_TOKENS]
        row[: len(answer)] = answer
    return tokens
