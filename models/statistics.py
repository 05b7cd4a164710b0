"""Aggregates over tasks and seeds (Agarwal et al., 2021). Scores are an array of runs for each task."""

from collections.abc import Callable, Sequence

import numpy as np

RESAMPLES = 2000

Scores = Sequence[np.ndarray]


def interquartile_mean(scores: Scores) -> np.ndarray:
    """The mean of the middle half of all runs, which lie on the last axis. Every task weighs the same."""
    values = np.concatenate(scores, axis=-1)
    weights = np.concatenate([np.full(runs.shape[-1], 1 / (runs.shape[-1] * len(scores))) for runs in scores])
    order = values.argsort(axis=-1)
    inside = np.diff(weights[order].cumsum(axis=-1).clip(0.25, 0.75), axis=-1, prepend=0.25)
    return 2 * (np.take_along_axis(values, order, axis=-1) * inside).sum(axis=-1)


def probability_of_improvement(first: Scores, second: Scores) -> np.ndarray:
    """The chance that a run of the first beats a run of the second on a random task; a tie counts half."""

    def on_task(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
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
) -> tuple[float, float, float]:
    """The statistic and its 95% interval, from a bootstrap that resamples runs within each task."""
    resampled = [[rng.choice(runs, (RESAMPLES, len(runs))) for runs in scores] for scores in samples]
    low, high = np.percentile(statistic(*resampled), [2.5, 97.5])
    return float(statistic(*samples)), float(low), float(high)
