"""Stored paths that do better than the plan.

A plan on cells cannot see a laser's timing, so it must gamble where an earlier episode got through. In a state
whose whole RAM was seen before, what followed then is a lower bound on the value, and the option goes that way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Routes:
    """A row for each exact state in which an option has a stored path to follow, in ascending order of value."""

    states: np.ndarray
    option: np.ndarray
    action: np.ndarray
    value: np.ndarray

    def next_step(self, obs: np.ndarray, option: int) -> tuple[int, float] | None:
        return self._table.get((obs.tobytes(), option))

    @cached_property
    def _table(self) -> dict[tuple[bytes, int], tuple[int, float]]:
        places = zip(map(np.ndarray.tobytes, self.states), self.option.tolist(), strict=True)
        return dict(zip(places, zip(self.action.tolist(), self.value.tolist(), strict=True), strict=True))
