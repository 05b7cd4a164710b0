"""Goals that an option can be relied on to reach."""

from collections.abc import Callable

import numpy as np

RELIABLE = 0.5  # the least chance of arriving, after the plan's discount and doubt, and within one life
COMMON = 0.03  # places that hold more than this share of the starts are no goal, however sure
HALVINGS = 8
UNIT = 1e3  # of a trial's potentials, so that small chances are solved well


def within_reach(
    potentials: np.ndarray, starts: np.ndarray, solve: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Potentials, [states, options], with one step: at the highest level that is reliably reached from `starts`.

    `solve` gives the actions and values for some potentials. Where none is within reach, the goal is on the way to one.
    """
    onward = solve(potentials)[1]
    potentials = np.where(potentials > 0, potentials, _least(potentials) * onward / onward.max(axis=0).clip(1e-290))
    low, high = _least(potentials), potentials.max(axis=0)
    for _ in range(HALVINGS):
        level = np.sqrt(low) * np.sqrt(high)
        goal = potentials >= level
        chance = (solve(UNIT * goal)[1] / UNIT + goal)[starts].mean(axis=0)
        higher = (chance >= RELIABLE) | (goal[starts].mean(axis=0) > COMMON)
        low, high = np.where(higher, level, low), np.where(higher, high, level)
    return low * (potentials >= low)


def _least(values: np.ndarray) -> np.ndarray:
    """The least positive value of each column, or 0."""
    return np.where(values > 0, values, values.max(axis=0)).min(axis=0)
