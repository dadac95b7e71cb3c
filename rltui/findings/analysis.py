"""The input of every rule: a run's metrics by role, their trends, and whether its objective is improving."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from rltui.findings.reward_falls import find_reward_falls
from rltui.findings.step_intervals import CLEAR_GAIN, MIN_POINTS, Interval, find_factor_changes
from rltui.findings.trend import Gain, Trend
from rltui.metrics.roles import CLASSIC_RL, POLICY_GRADIENT, roles_of
from rltui.model.run import Run

# As shares of the earlier level: a gain that can excuse a symptom, and the least that counts as learning.
USEFUL_GAIN, ANY_GAIN = 0.1, 0.02
LOSS_FACTOR = 1.3
CHANCE_ACCURACY = 0.58
# Shares of the likely maximum. From the second on, groups have equal rewards because all samples are right.
SOLVED_SHARE, MOSTLY_SOLVED_SHARE = 0.95, 0.85
_PLAIN_NAMES = {
    "reward": "the reward",
    "loss": "the loss",
    "distill-loss": "the loss",
    "eval-score": "the eval score",
    "eval-loss": "the eval loss",
    "kl": "KL",
    "grad-norm": "the gradient norm",
    "value-loss": "the value loss",
}
_AVERAGED_ROLES = frozenset(
    {"reward", "reward-part", "zero-std", "zero-std-part", "truncated", "finished", "eval-score"}
    | {"preference-accuracy", "accuracy", "clip-fraction"}
)


class RunAnalysis:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.roles = roles_of(run)
        self._is_rl = self.roles.kind in (POLICY_GRADIENT, CLASSIC_RL)
        self._curves: dict[str, Trend] = {}
        self._points: dict[str, int] = {}

    def points(self, metric: str) -> int:
        if metric not in self._points:
            self._points[metric] = len(self.run.series[metric].per_step)
        return self._points[metric]

    def metrics(self, role: str, min_points: int = MIN_POINTS) -> list[str]:
        return [name for name in self.roles.by_role.get(role, ()) if self.points(name) >= min_points]

    def metric(self, role: str, min_points: int = MIN_POINTS) -> str | None:
        """The best match that has enough points."""
        return next(
            (name for name in self.roles.by_role.get(role, ()) if self.points(name) >= min_points), None
        )

    def trend(self, metric: str) -> Trend:
        if metric not in self._curves:
            robust = self.roles.by_metric.get(metric) not in _AVERAGED_ROLES
            self._curves[metric] = Trend.of(self.run.series[metric], robust)
        return self._curves[metric]

    def related(self, *roles: str) -> tuple[str, ...]:
        """The first metric of each role; "objective" counts as one."""
        names = (self.roles.objective if role == "objective" else self.roles.first(role) for role in roles)
        return tuple(dict.fromkeys(name for name in names if name))

    @cached_property
    def objective(self) -> str | None:
        name = self.roles.objective or (self.roles.first("accuracy") if self._is_rl else None)
        return name if name and self.points(name) >= MIN_POINTS else None

    @cached_property
    def reward(self) -> str | None:
        """The reward, if it is what the run learns from; or the accuracy of an RL run that logs none."""
        is_reward = self.roles.by_metric.get(self.objective or "") in ("reward", "accuracy")
        return self.objective if is_reward else None

    def name_of(self, metric: str) -> str:
        """In plain words, if it is the best match for a role that has them."""
        role = self.roles.by_metric.get(metric, "")
        return _PLAIN_NAMES.get(role, metric) if self.roles.first(role) == metric else metric

    def improves(self, metric: str | None, since: float | None = None) -> bool:
        """Whether a metric ends usefully better than it was at the start, or just before a step."""
        return metric is not None and self._gain(metric, since, USEFUL_GAIN) is not None

    def overall_gain(self, metric: str) -> Gain | None:
        """How much better a metric ends than it began, if it clearly does, however slightly."""
        if self.points(metric) < 2:
            return None
        # An eval score that creeps up does not outweigh an objective that stands still.
        is_secondary = self.objective is not None and self.roles.by_metric.get(metric) == "eval-score"
        useful = self._gain(metric, None, USEFUL_GAIN)
        return useful if useful or is_secondary or self.is_guessing else self._gain(metric, None, ANY_GAIN)

    def _gain(self, metric: str, since: float | None, share: float) -> Gain | None:
        trend = self.trend(metric)
        count = max(1, len(trend) // 5)
        if since is None:
            # Learning can be over within the first fifth. The shorter a range, the luckier it can be.
            ranges = [(0, max(min(3, count), count // 4), 1.0), (0, count, 0.0), (0, 1, 4.0)]
            ranges = ranges[1:2] if self._is_at_chance else ranges
        else:
            stop = max(1, trend.index_at(since))
            ranges = [(max(0, stop - count), stop, 0.0)]
        after, sign = trend.level_of(-count), self.roles.direction(metric)
        for start, stop, extra_errors in ranges:
            error = trend.error(count, stop - start)
            if stop == 1 and len(trend) >= MIN_POINTS:
                # A fast start inflates the noise that it is tested against.
                error = float(trend.values[len(trend) // 4 :].std())
            gain = Gain(trend.level_of(start, stop), after, error)
            errors = CLEAR_GAIN + extra_errors + (share < USEFUL_GAIN) / 2
            if sign * gain.size > max(share * abs(gain.before), errors * error):
                return gain
        # Thirds show a slow gain through more noise.
        gain = trend.gain(parts=3)
        is_clear = sign * gain.size > max(share * abs(gain.before), (CLEAR_GAIN + 0.5) * gain.error)
        return gain if since is None and is_clear else None

    @cached_property
    def _is_at_chance(self) -> bool:
        """Then a loss that fell only in the first steps settled, and learned no preference."""
        metric = self.metric("preference-accuracy")
        return metric is not None and self.trend(metric).recent < CHANCE_ACCURACY

    @cached_property
    def is_guessing(self) -> bool:
        """Whether it ranks pairs no better than chance, at a loss no lower than a guess's ln 2."""
        if self.objective is None or self.reward or self.trend(self.objective).recent < 0.99 * math.log(2):
            return False
        score = self.metric("eval-score", 1) if self.metric("preference-accuracy") is None else None
        return self._is_at_chance or (
            score is not None and abs(self.trend(score).recent - 0.5) < CHANCE_ACCURACY - 0.5
        )

    def is_learning(self, since: float | None = None) -> bool:
        return self.improves(self.objective, since) or self.improves(self.metric("eval-score", 4), since)

    @cached_property
    def measures(self) -> tuple[str, ...]:
        """The metrics that can show learning, the objective first."""
        names = [self.objective, self.metric("eval-score", 3), self.metric("eval-loss", 2)]
        names += [self.metric("preference-accuracy")] + [self.metric("accuracy")] * (self.objective is None)
        return tuple(dict.fromkeys(name for name in names if name))

    @cached_property
    def improved_measure(self) -> str | None:
        """The first measure that is better than at the start, however slightly."""
        # An accuracy that only climbs to chance has shown nothing.
        names = (name for name in self.measures if not self.is_guessing or self.roles.direction(name) < 0)
        return next((name for name in names if self.overall_gain(name)), None)

    @cached_property
    def share_of_maximum(self) -> float:
        """Where the reward stands against its likely maximum: a round peak that recurs, or a whole number."""
        if self.reward is None:
            return 0.0
        trend, values = self.trend(self.reward), self.run.series[self.reward].per_step.values
        peak = float(values.max())
        if peak > 0 and peak % 0.5 == 0 and np.count_nonzero(values == peak) >= 3:
            return trend.recent / peak
        ceiling = float(np.ceil(trend.values.max() - 1e-6))
        return trend.recent / ceiling if 0 < ceiling <= 10 else 0.0

    @property
    def is_solved(self) -> bool:
        return self.share_of_maximum >= SOLVED_SHARE

    @cached_property
    def regressions(self) -> list[Interval]:
        """The intervals in which the objective got worse."""
        if self.objective is None:
            return []
        trend = self.trend(self.objective)
        if self.reward:
            return find_reward_falls(trend)
        # Ratios mean nothing once a loss is near 0.
        floor = 0.1 * float(trend.levels[0])
        if self.roles.direction(self.objective) > 0 or floor <= 0:
            return []
        return find_factor_changes(trend, LOSS_FACTOR, floor, from_later_half=True)

    @property
    def is_worsening(self) -> bool:
        return any(interval.ongoing for interval in self.regressions)

    def regressed_during(self, interval: Interval) -> bool:
        return any(
            regression.start_step <= interval.end_step and regression.end_step >= interval.start_step
            for regression in self.regressions
            if regression.ongoing or regression.lasting
        )
