"""Aggregates over tasks and seeds (Agarwal et al., 2021). Scores are an array of runs for each task."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import scipy  # which loads `stats` on first use

RESAMPLES = 2000
ROUNDING = 1e-9
FEW_PAIRS = 900  # up to here, comparing every pair of runs is faster than sorting

Scores = Sequence[np.ndarray]


def interquartile_mean(scores: Scores) -> np.ndarray:
    """The mean of all runs, which lie on the last axis, without the lowest and the highest quarter, as in rliable."""
    return np.asarray(scipy.stats.trim_mean(np.concatenate(scores, axis=-1), 0.25, axis=-1))


def ratio_of_interquartile_means(first: Scores, second: Scores) -> np.ndarray:
    return interquartile_mean(first) / interquartile_mean(second)


def in_units(scores: Scores, units: Scores) -> Scores:
    """Each task's scores over the mean of its units."""
    return [runs / unit.mean(axis=-1, keepdims=True) for runs, unit in zip(scores, units, strict=True)]


def probability_of_improvement(first: Scores, second: Scores) -> np.ndarray:
    """The chance that a run of the first beats a run of the second on a random task; a tie counts half."""

    def on_task(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        if ours.shape[-1] * theirs.shape[-1] <= FEW_PAIRS:
            left, right = ours[..., None], theirs[..., None, :]
            return ((left > right).mean(axis=(-1, -2)) + (left >= right).mean(axis=(-1, -2))) / 2
        # Shifting each resample's ranks apart lets one binary search serve them all.
        levels, ranks = np.unique(np.concatenate([ours, theirs], axis=-1), return_inverse=True)
        resample = np.arange(ours[..., 0].size)[:, None]
        ranks = ranks.reshape(len(resample), -1) + len(levels) * resample
        count = theirs.shape[-1]
        rivals = np.sort(ranks[:, -count:], axis=None)
        beaten = sum(np.searchsorted(rivals, ranks[:, :-count], side) for side in ("left", "right")) / 2
        return (np.mean(beaten - count * resample, axis=1) / count).reshape(ours.shape[:-1])

    return np.mean([on_task(*pair) for pair in zip(first, second, strict=True)], axis=0)


def with_interval(
    statistic: Callable[..., np.ndarray], *samples: Scores, rng: np.random.Generator
) -> tuple[float | None, float | None, float | None]:
    """The statistic and its 95% interval, from a bootstrap that resamples runs within each task.

    A single run says nothing about its task's spread, so there is then no interval. What is not finite is None too.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(*samples))
        if not np.isfinite(value):
            return None, None, None
        if any(len(runs) < 2 for scores in samples for runs in scores):
            return value, None, None
        resampled = [[rng.choice(runs, (RESAMPLES, len(runs))) for runs in scores] for scores in samples]
        low, high = np.percentile(statistic(*resampled), [2.5, 97.5])
    return (value, float(low), float(high)) if np.isfinite([low, high]).all() else (value, None, None)


def ratio_verdict(low: float | None, high: float | None) -> Literal["better", "level", "worse"] | None:
    """Where a ratio's interval lies: above 1, around it or below it."""
    if low is None or high is None:
        return None
    return "better" if low > 1 + ROUNDING else "worse" if high < 1 - ROUNDING else "level"
