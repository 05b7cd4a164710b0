"""Goals that an option can be relied on to reach."""

from collections.abc import Callable

import numpy as np

RELIABLE = 0.7  # the least chance of arriving from the median start, within one life and after the plan's discount
COMMON = 0.06  # places that hold more than this share of the starts are no goal, however sure
HALVINGS = 9
# The solver tells values apart down to about 1, so these set how small a chance it sees.
NEAR_UNIT, FAR_UNIT = 1e3, 1e30


def within_reach(
    potentials: np.ndarray, starts: np.ndarray, solve: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Whether each state is a goal, [states, options]: at or above the highest potential that is reliably reached.

    `solve` gives the actions and values for some potentials. Where none is within reach, the goal is on the way to one.
    """
    onward = solve(FAR_UNIT * _shares(potentials))[1]
    potentials = np.where(potentials > 0, potentials, _least(potentials) * _shares(onward))
    low, high = _least(potentials), potentials.max(axis=0)
    for _ in range(HALVINGS):
        level = np.sqrt(low) * np.sqrt(high)
        goal = potentials >= level
        chance = np.median((solve(NEAR_UNIT * goal)[1] / NEAR_UNIT + goal)[starts], axis=0)
        higher = (chance >= RELIABLE) | (goal[starts].mean(axis=0) > COMMON)
        low, high = np.where(higher, level, low), np.where(higher, high, level)
    return potentials >= low


def _shares(values: np.ndarray) -> np.ndarray:
    return values / values.max(axis=0).clip(1e-290)


def _least(values: np.ndarray) -> np.ndarray:
    """The least positive value of each column, or 0."""
    return np.where(values > 0, values, values.max(axis=0)).min(axis=0)
