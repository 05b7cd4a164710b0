"""A function that a user's class has fitted."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .arrays import finite
from .errors import InputError, require

# Marks a field that holds code. It is not stored, since loading a run imports nothing.
NOT_STORED = {"stored": False}
SAMPLE_STATES = 64


@dataclass(frozen=True)
class UserFunction:
    """A run stores how the function was made, and what it gave, so that the run's own command can make it again."""

    key: str  # the setting that names the user's class
    seed: int = 0  # of the generator that its `fit` was given,
    states: int = 0  # with this many of the run's first states
    sample: np.ndarray | None = None  # what it gave for some of them
    function: Callable[[np.ndarray], Any] | None = field(default=None, metadata=NOT_STORED)

    @staticmethod
    def fitted(key: str, seed: int, states: np.ndarray, function: Callable[[np.ndarray], Any]) -> UserFunction:
        unsampled = UserFunction(key, seed, len(states), None, function)
        return replace(unsampled, sample=unsampled(states[:: len(states) // SAMPLE_STATES + 1]))

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        if self.function is None:
            raise InputError(
                f"This needs your own code ({self.key}), which a stored run does not import. "
                "Repeat `run` with the run's arguments: its result has that code."
            )
        # A copy, since the function may change its argument.
        values = self.function(obs.copy())
        values = finite(values.detach().cpu() if hasattr(values, "detach") else values, f"What {self.key} gives")
        require(
            values.shape[:1] == obs.shape[:1],
            f"{self.key} must give a row for each of {len(obs)} observations, but gave shape {list(values.shape)}.",
        )
        return values

    def require_same(self, again: UserFunction) -> None:
        first, second = np.asarray(self.sample), np.asarray(again.sample)
        require(
            first.shape == second.shape and np.allclose(first, second, 1e-4, 1e-6 * np.abs(first).max()),
            f"Fitted again, {self.key} gives other values than this run's, so the run cannot go on. "
            "Draw every random number from `rng`, and start a new run.",
        )
