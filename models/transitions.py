"""What discovery may know about past play: states, actions and endings, but no reward."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import arrays
from .errors import require
from .features.maps import Tabular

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


def without_bytes(states: np.ndarray, hidden: Sequence[int]) -> np.ndarray:
    if len(hidden):
        states = states.copy()
        states[..., list(hidden)] = 0
    return states


@dataclass(frozen=True)
class Transitions:
    """Stretches of play, with each state stored once.

    `steps[i]` led from `states[i]` to `states[i + 1]`. The last state of a stretch has `NO_ACTION`, so no
    transition spans a reset.
    """

    states: np.ndarray
    steps: np.ndarray
    _indexed: list[tuple[Tabular, np.ndarray]] = field(default_factory=list, repr=False, compare=False)

    @staticmethod
    def from_arrays(
        obs: ArrayLike,
        action: ArrayLike,
        next_obs: ArrayLike,
        terminated: ArrayLike,
        truncated: ArrayLike,
        life_lost: ArrayLike | None = None,
    ) -> Transitions:
        """From a row for each step, in any order. A step that the next row does not go on from counts as truncated."""
        obs, next_obs = arrays.finite(obs, "obs"), arrays.finite(next_obs, "next_obs")
        require(obs.ndim and len(obs), "obs has no rows.")
        require(obs.shape == next_obs.shape, f"obs has shape {list(obs.shape)}, but next_obs {list(next_obs.shape)}.")
        given = {"action": action, "terminated": terminated, "truncated": truncated, "life_lost": life_lost}
        steps = np.zeros(len(obs), STEP)
        for name, values in given.items():
            if values is not None:
                values = arrays.whole(values, name, 2**15 if name == "action" else 2)
                require(
                    values.shape in ((len(obs),), (len(obs), 1)),
                    f"{name} has shape {list(values.shape)}, but obs has {len(obs):,} rows.",
                )
                steps[name] = values.ravel()
        breaks = np.append((next_obs[:-1] != obs[1:]).any(axis=tuple(range(1, obs.ndim))), True)
        steps["truncated"] = (steps["truncated"] | breaks) & ~steps["terminated"]
        steps["option"] = NO_OPTION
        last = np.flatnonzero(steps["terminated"] | steps["truncated"])
        end = np.array((NO_ACTION, NO_OPTION, 0, False, False, False), STEP)
        states = np.insert(obs.astype(np.result_type(obs, next_obs)), last + 1, next_obs[last], axis=0)
        return Transitions(states, np.insert(steps, last + 1, end))

    def index(self, features: Tabular, known: np.ndarray | None = None) -> np.ndarray:
        """The place of each state in a table. Whoever made the table from these states can pass it as `known`."""
        if not self._indexed or self._indexed[0][0] is not features:
            self._indexed[:] = [(features, features.index(self.states) if known is None else known)]
        return self._indexed[0][1]

    def first(self, states: int) -> Transitions:
        """The play as it was when it had this many states."""
        return Transitions(self.states[:states], self.steps[:states])

    @cached_property
    def sources(self) -> np.ndarray:
        """The position in `states` at which each transition starts."""
        return np.flatnonzero(self.steps["action"] != NO_ACTION)

    @cached_property
    def before_options(self) -> int:
        """The number of states before an option first acted. Up to there, actions did not depend on the state."""
        return int(np.append(self.steps["option"] != NO_OPTION, True).argmax())

    def __len__(self) -> int:
        return len(self.sources)

    def without_bytes(self, hidden: Sequence[int]) -> Transitions:
        """The same play with some RAM bytes zeroed."""
        return Transitions(without_bytes(self.states, hidden), self.steps) if len(hidden) else self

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
