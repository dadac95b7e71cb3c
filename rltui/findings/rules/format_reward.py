"""A reward that improves through its format, and hardly through the task."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from rltui.findings.analysis import RunAnalysis
from rltui.findings.finding import INFO, WARNING, Finding
from rltui.findings.rules.messages import Reporter, from_to
from rltui.findings.rules.plateau import MIN_STEPS
from rltui.findings.step_intervals import CLEAR_GAIN, SIGNIFICANT, TREND_POINTS

FORMAT_SHARE = 0.7
# A task part follows the format if it gains this share of its level; it is at its floor under the second.
TASK_GAIN, TASK_FLOOR = 0.25, 0.02
_FORMAT = re.compile(
    r"format|xml|compil|pars(?:e|ab)|syntax|json|schema"
    r"|(?<![a-z])(?:tags?|len|length|structure|think|repetition|valid|validity|int|steps)(?![a-z])",
    re.I,
)
_TASK = re.compile(
    r"correct|answer|exact|outcome|success|solve|task|(?<![a-z])(?:acc|accuracy|pass)(?![a-z])", re.I
)


def task_parts(analysis: RunAnalysis) -> list[str]:
    """The parts of the reward that are named for getting the task right."""
    return [
        name for name in analysis.metrics("reward-part") if _TASK.search(name) and not _FORMAT.search(name)
    ]


def format_reward(analysis: RunAnalysis) -> Iterator[Finding]:
    if (metric := analysis.reward) is None or "reward-part" not in analysis.roles.by_role:
        return
    if not any(map(_FORMAT.search, (*analysis.roles.by_role["reward-part"], *analysis.metrics("accuracy")))):
        return
    reward = analysis.trend(metric)
    parts = (*analysis.metrics("reward-part"), *analysis.metrics("accuracy")[:1])
    names = [name for name in parts if len(analysis.trend(name)) == len(reward)]
    formats = [name for name in names if _FORMAT.search(name)]
    others = [name for name in names if name not in formats]
    tasks = [name for name in others if _TASK.search(name)] or others
    total = reward.gain()
    if not (formats and tasks) or len(reward) < TREND_POINTS or not analysis.improves(metric):
        return
    gains = {name: analysis.trend(name).gain() for name in names}
    top = max(formats, key=lambda name: gains[name].size)
    # The part is less noisy than the sum.
    if total.size <= CLEAR_GAIN * total.error or gains[top].size <= SIGNIFICANT * gains[top].error:
        return
    at_floor = all(
        0 <= gains[name].before <= TASK_FLOOR * gains[top].after >= gains[name].after >= 0 for name in tasks
    )
    shares = _shares_of_gain(analysis, metric, [*formats, *tasks] if at_floor else names)
    share = sum(shares[name] for name in formats)
    task_follows = any(
        gain.size > max(SIGNIFICANT * gain.error, TASK_GAIN * abs(gain.before))
        for gain in (gains[name] for name in tasks)
    )
    if share < FORMAT_SHARE or (task_follows and not at_floor):
        return
    top = max(formats, key=lambda name: shares[name])
    trend, gain = analysis.trend(top), gains[top]
    # Format is often learned first, with the task to follow.
    severity = WARNING if at_floor or reward.last_step - reward.steps[0] >= MIN_STEPS else INFO
    clause = f"about {min(share, 1):.0%} of the reward gain came from format"
    message = f"{clause.capitalize()}: {top} rose {from_to(*gain[:2])}"
    advice = "This may be reward hacking: watch the task reward, read samples, and lower the format weight."
    report = Reporter("format-reward", top, advice, (metric, *tasks[:2]))
    yield report.since(
        trend, trend.above_since(gain.before + gain.size / 4), severity, message, clause, gain[:2]
    )


def _shares_of_gain(analysis: RunAnalysis, metric: str, parts: list[str]) -> dict[str, float]:
    """Parts are logged unweighted, so their weights come from a regression."""
    reward, trends = analysis.trend(metric), [analysis.trend(name) for name in parts]
    columns = np.array([trend.values - trend.level_of(0) for trend in trends])
    weights = np.linalg.lstsq(columns.T, reward.values - reward.level_of(0), rcond=1e-6)[0]
    total = reward.gain().size
    return {
        name: float(weight) * trend.gain().size / total for name, trend, weight in zip(parts, trends, weights)
    }
