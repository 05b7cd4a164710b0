"""Whether one result is better than another, level with it or worse, given their spread."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from ...models.statistics import ROUNDING, ratio_verdict

TOLERANCE = 0.05  # returns this close to each other are level, however certain the difference


def comparisons(whole_run: dict[str, Any], frozen: dict[str, Any], ours: str) -> dict[str, Any]:
    """Ours over each baseline. All of a run's seeds share one training, so its whole has no interval."""

    def against(name: str) -> dict[str, Any]:
        found = {"cells": ratio([whole_run[ours]["cells"]], [whole_run[name]["cells"]])}
        if frozen[ours]["frames"]:
            found["pace"] = ratio(frozen[ours]["pace_by_seed"], frozen[name]["pace_by_seed"])
            found["frozen_cells"] = ratio(frozen[ours]["cells_by_seed"], frozen[name]["cells_by_seed"])
        return found

    return {name: against(name) for name in whole_run if name != ours}


def ratio(first: Sequence[float], second: Sequence[float]) -> dict[str, Any]:
    """The ratio of means, with Welch's 95% interval for its logarithm."""
    samples = np.array([first, second], float)
    means, count, low, high = samples.mean(axis=1), len(first), None, None
    value = float(means[0] / means[1]) if means[1] else None
    if value and count > 1:
        variances = samples.var(axis=1, ddof=1) / count / means**2
        freedom = (count - 1) * variances.sum() ** 2 / (variances**2).sum() if variances.any() else 1
        margin = special.stdtrit(freedom, 0.975) * np.sqrt(variances.sum())
        low, high = (value * np.exp([-margin, margin])).tolist()
    return {"ratio": value, "low": low, "high": high, "verdict": ratio_verdict(low, high)}


def return_verdict(own: np.ndarray, others: np.ndarray) -> tuple[str, float | None]:
    """An option's returns [starts] against the best of some policies' [policies, starts] and of staying put.

    Also gives the half-width of the 95% interval of the difference, paired by start.
    """
    rivals = np.vstack([others, np.zeros_like(own)])
    best = rivals[rivals.mean(axis=1).argmax()]
    if len(own) < 2:
        return "level", None
    margin = float(special.stdtrit(len(own) - 1, 0.975) * (own - best).std(ddof=1) / np.sqrt(len(own)))
    lead = own.mean() - best.mean()
    if abs(lead) <= max(margin, TOLERANCE * max(abs(own.mean()), best.mean()), ROUNDING):
        return "level", margin
    return "better" if lead > 0 else "worse", margin
