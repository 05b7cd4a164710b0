"""Which strategy is kept. A trial is an episode that a strategy plays without exploring."""

from dataclasses import dataclass

import numpy as np

from .agent import Strategy

SHORTLIST = 5


@dataclass(frozen=True)
class Candidate:
    strategy: Strategy
    scores: list[float]  # of its trials


def ranked(candidates: list[Candidate], errors: float, planned: np.ndarray | int = 0) -> np.ndarray:
    """Best first, by the mean score plus so many standard errors. `planned` trials count as if they were played.

    The spread is pooled, since a candidate may have one trial or none. Ties go to the later candidate.
    """
    trials = np.array([len(each.scores) for each in candidates])
    means = np.array([np.mean(each.scores or 0) for each in candidates])
    squares = sum(np.var(each.scores) * len(each.scores) for each in candidates if each.scores)
    # Even candidates that never varied differ in how well that is known.
    spread = max(np.sqrt(squares / max((trials - 1).clip(0).sum(), 1)), 0.01 * np.abs(means).max(), 1e-9)
    bounds = means + errors * spread / np.sqrt((trials + planned).clip(1))
    untried = -np.inf if errors <= 0 else np.where(planned, means.max(), np.inf)
    return np.argsort(np.where(trials > 0, bounds, untried), kind="stable")[::-1]


def shortlist(candidates: list[Candidate]) -> list[Candidate]:
    """Those with the best means, and the one that is surest to be good, in their order."""
    kept = {*ranked(candidates, 0)[:SHORTLIST], ranked(candidates, -1)[0]}
    return [each for index, each in enumerate(candidates) if index in kept]


def champion(candidates: list[Candidate]) -> Strategy:
    """A few lucky trials do not beat many good ones."""
    return candidates[ranked(candidates, -1)[0]].strategy


def contenders(candidates: list[Candidate], trials: int) -> list[Candidate]:
    """Who plays each of the next trials: whoever may yet prove the best."""
    planned = np.zeros(len(candidates), int)
    for _ in range(trials):
        planned[ranked(candidates, 2, planned)[0]] += 1
    return [each for each, count in zip(candidates, planned, strict=True) for _ in range(count)]
