"""Finds the intervals in which a metric moved away from its earlier level."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rltui.findings.trend import Trend

MIN_POINTS, TREND_POINTS = 12, 30
# In standard errors. The noise of a short run is itself uncertain.
SIGNIFICANT, SIGNIFICANT_IF_SHORT = 4.0, 6.0
# A gain needs fewer, since it raises no alarm.
CLEAR_GAIN = 2.0
# A live run is checked at every step, so a finding that can stop it needs this many times the margin.
CERTAIN_FACTOR = 1.5
# An interval starts where the level has gone this share of the way to its worst.
ONSET_SHARE = 0.25
# An interval that has ended still matters if it covered this share of the run.
LASTING_SHARE = 0.15
# A change by this factor matters however briefly it holds.
EXTREME_FACTOR = 50.0
WARM_UP_STEPS = 20


class Interval(NamedTuple):
    start: int  # indexes into the trend
    stop: int
    start_step: float
    end_step: float
    before: float
    worst: float
    last: float  # the level at the end of the run
    ongoing: bool
    lasting: bool
    certain: bool  # far enough beyond the noise to stop a job for
    bin_size: int = 1

    @property
    def after(self) -> float:
        return self.last if self.ongoing else self.worst

    @property
    def negated(self) -> Interval:
        return self._replace(before=-self.before, worst=-self.worst, last=-self.last)

    @property
    def points(self) -> int:
        return self.stop - self.start

    @property
    def logged_points(self) -> int:
        return self.points * self.bin_size

    @property
    def size(self) -> float:
        return self.worst - self.before

    @property
    def factor(self) -> float:
        """For a metric above 0."""
        return max(self.worst / self.before, self.before / self.worst)


def find_rises(trend: Trend, min_rise: float, from_later_half: bool = False) -> list[Interval]:
    """The largest significant rise of at least `min_rise`, and any later one that is still ongoing.

    Each is compared with all the points before it, or with only the later half of them.
    """
    if len(trend) < MIN_POINTS or trend.values.max() - trend.values.min() <= min_rise:
        return []
    levels = trend.levels
    heights = levels - np.minimum.accumulate(levels)
    peak = int(heights.argmax())
    if heights[peak] <= min_rise:
        return []
    largest = _interval_around(trend, peak, min_rise, from_later_half)
    if largest and largest.ongoing:
        return [largest]
    latest = _interval_around(trend, len(trend) - 1, min_rise, from_later_half)
    if largest and latest and latest.start < largest.stop:
        return [latest._replace(worst=largest.worst)]
    if largest and not latest and largest.last - largest.before > max(min_rise, largest.size / 2):
        # It dipped for a while, but never recovered.
        return [largest._replace(stop=len(trend), end_step=trend.last_step, ongoing=True)]
    return [interval for interval in (largest, latest) if interval]


def find_factor_changes(
    trend: Trend, factor: float, floor: float, from_later_half: bool = False
) -> list[Interval]:
    """Rises by a factor above 1, or falls by one below it. Values under `floor` count as the floor."""
    sign = 1 if factor > 1 else -1
    logs = trend.mapped(lambda values: sign * np.log(np.maximum(values, max(floor, 1e-100))))
    min_rise = abs(math.log(factor))
    rises = find_rises(logs, min_rise, from_later_half)
    return [
        found._replace(
            before=math.exp(sign * found.before),
            worst=math.exp(sign * found.worst),
            last=math.exp(sign * found.last),
        )
        for found in (*_brief_rises(logs, min_rise, rises), *rises)
    ]


def _brief_rises(logs: Trend, min_rise: float, known: list[Interval]) -> list[Interval]:
    """Windows widen as a run grows, and would hide what they showed while it was young."""
    finest = logs.with_values(logs.values, len(logs))
    if finest.window == logs.window:
        return []
    return [
        rise
        for rise in find_rises(finest, 2 * min_rise, from_later_half=True)
        if rise.certain
        and rise.points < logs.window
        and (not rise.ongoing or rise.size >= math.log(EXTREME_FACTOR))
        and all(rise.stop + logs.half < other.start or other.stop <= rise.start for other in known)
    ]


def find_excess(trend: Trend, limit: float, onset_limit: float, min_points: int = 10) -> Interval | None:
    """Where a metric stays over a fixed limit: up to the end of the run, or else where it did so most.

    The interval takes in the points around it that are over the lower `onset_limit`.
    """
    count = len(trend)
    if count < min_points or trend.values.max() < limit:
        return None
    start, stop = trend.above_since(limit), count
    is_recent = trend.recent >= limit
    if not is_recent and not _stays_over(trend, limit, start, stop, min_points):
        start, stop = trend.most_above(limit)
        # With no margin, what was once the last fifth of the run is judged as it was then.
        was_recent = stop - start >= max(10, stop // 5) and trend.level_of(start, stop) >= limit
        if not (was_recent or _stays_over(trend, limit, start, stop, min_points)):
            return None
    level = trend.recent if is_recent else trend.level_of(start, stop)
    certain = _stays_over(trend, onset_limit, start, stop, min_points)
    start = trend.part(0, stop).above_since(onset_limit)
    ongoing, lasting = stop == count, stop - start >= max(10, LASTING_SHARE * count)
    steps = float(trend.steps[start]), trend.last_step if ongoing else float(trend.steps[stop - 1])
    before = trend.level_of(0, start) if start else level
    return Interval(start, stop, *steps, before, level, level, ongoing, lasting, certain, trend.bin_size)


def _stays_over(trend: Trend, limit: float, start: int, stop: int, min_points: int) -> bool:
    count = stop - start
    if count < 3 or count * trend.bin_size < min_points:
        return False
    # The range was picked for being high, so the fewer points it has, the wider the margin must be.
    errors = 2 + math.log(len(trend) / count)
    return trend.level_of(start, stop) - limit >= errors * trend.error(count)


def is_after_warm_up(trend: Trend, interval: Interval) -> bool:
    # Steps that are far apart count episodes or tokens, and there each point counts as one step.
    steps, step_size = interval.start_step - trend.steps[0], trend.steps[-1] - trend.steps[-2]
    return bool(steps >= WARM_UP_STEPS and (interval.start >= WARM_UP_STEPS or step_size <= WARM_UP_STEPS))


def sudden_level(trend: Trend, interval: Interval) -> float | None:
    """The level reached while the run grew by half, if that is a 2.5-fold rise. A steady climb is not."""
    if not is_after_warm_up(trend, interval):
        return None
    reached = trend.levels[interval.start : interval.start + max(trend.window, interval.start // 2)].max()
    if interval.points < trend.window:
        reached = interval.worst
    before = max(interval.before, trend.levels[max(0, interval.start - trend.half - 1)])
    return float(reached) if reached >= 2.5 * before else None


def _interval_around(trend: Trend, peak: int, min_rise: float, from_later_half: bool) -> Interval | None:
    levels, count = trend.levels, len(trend)
    worst, lowest = float(levels[peak]), float(levels[: peak + 1].min())
    if worst - lowest <= min_rise:
        return None
    max_offset = 2 * min_rise if trend.robust else math.inf
    start = _onset(trend, peak, lowest + min(ONSET_SHARE * (worst - lowest), max_offset))
    # The lowest level is partly noise, so search again from the typical level.
    usual = trend.level_of(start // 2 if from_later_half else 0, start)
    if usual >= worst:
        return None
    if trend.robust:
        start = _onset(trend, peak, max(usual, lowest) + min(min_rise, ONSET_SHARE * (worst - usual)))
    first = start // 2 if from_later_half else 0
    before = trend.level_of(first, start)
    needed = SIGNIFICANT if count >= TREND_POINTS else SIGNIFICANT_IF_SHORT
    error = trend.error(trend.window, min(start - first, trend.window))
    if trend.robust and start >= TREND_POINTS:
        # A blow-up adds noise of its own, so estimate the noise from the points before it.
        error = min(error, float(trend.values[:start].std()))
    if worst - before <= max(min_rise, needed * error):
        return None
    recovered = before + max(min_rise / 2, min(ONSET_SHARE * (worst - before), max_offset))
    back = np.flatnonzero(levels[peak:] < recovered)
    # A brief return does not count as a recovery if the run ends high again.
    brief = len(back) < trend.window and levels[-1] - before > min_rise and levels[-1] >= (before + worst) / 2
    ongoing = not len(back) or bool(brief)
    stop = count if ongoing else peak + int(back[0])
    end_step = trend.last_step if ongoing else float(trend.steps[max(start, stop - 1)])
    lasting = stop - start >= max(10, LASTING_SHARE * count)
    certain = worst - before > CERTAIN_FACTOR * needed * error
    step, last = float(trend.steps[start]), float(levels[-1])
    return Interval(
        start, stop, step, end_step, before, worst, last, ongoing, lasting, certain, trend.bin_size
    )


def _onset(trend: Trend, peak: int, limit: float) -> int:
    """Where the level last crossed a limit before the peak, refined using the points around it."""
    crossing = int(np.flatnonzero(trend.levels[: peak + 1] <= limit)[-1])
    low = max(0, crossing - trend.half)
    sums = np.cumsum(trend.values[low : crossing + trend.half + 1] - limit)
    return min(len(trend) - 1, low + int(sums.argmin()) + 1)
