"""What discovery may know about past play: states, actions and endings, but no reward."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

NO_ACTION = -1
NO_OPTION = -1

STEP = np.dtype(
    [
        ("action", np.int16),
        ("option", np.int16),
        ("game", np.int16),
        ("terminated", bool),
        ("truncated", bool),
        ("life_lost", bool),
    ]
)


@dataclass(frozen=True)
class Transitions:
    """Stretches of play, with each state stored once.

    `steps[i]` led from `states[i]` to `states[i + 1]`. The last state of a stretch has `NO_ACTION`, so no
    transition spans a reset.
    """

    states: np.ndarray
    steps: np.ndarray

    @cached_property
    def sources(self) -> np.ndarray:
        """The position in `states` at which each transition starts."""
        return np.flatnonzero(self.steps["action"] != NO_ACTION)

    def __len__(self) -> int:
        return len(self.sources)

    def without_bytes(self, hidden: Sequence[int]) -> "Transitions":
        """The same play with some RAM bytes zeroed."""
        if not hidden:
            return self
        states = self.states.copy()
        states[:, list(hidden)] = 0
        return Transitions(states, self.steps)

    @cached_property
    def obs(self) -> np.ndarray:
        return self.states[self.sources]

    @cached_property
    def next_obs(self) -> np.ndarray:
        return self.states[self.sources + 1]

    @cached_property
    def action(self) -> np.ndarray:
        return self.steps["action"][self.sources]

    @cached_property
    def terminated(self) -> np.ndarray:
        return self.steps["terminated"][self.sources]

    @cached_property
    def truncated(self) -> np.ndarray:
        return self.steps["truncated"][self.sources]

    @cached_property
    def life_lost(self) -> np.ndarray:
        return self.steps["life_lost"][self.sources]
