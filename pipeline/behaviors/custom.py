"""Eigenbehaviors from a user's learner."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...models.dqn.inputs import NetworkInputs
from ...models.errors import require
from ...models.objectives import ScaledPurposes
from ...models.options import Eigenoptions, UserOptions, signed_purposes
from ...models.purposes.base import Purposes
from ...models.transitions import Transitions
from ...models.user_function import UserFunction
from .base import Behavior

KEY = "behavior._target_"


class CustomLearner(Behavior):
    rounds = 2  # one in which the old options play while the new ones are fitted, and one for the new ones

    def __init__(
        self,
        fit: Callable[[Transitions, np.ndarray, int], Any],
        inputs: NetworkInputs,
        both_signs: bool,
        actions: int,
        seed: int,
    ) -> None:
        self._fit, self._inputs, self._both_signs, self._actions, self._seed = fit, inputs, both_signs, actions, seed
        self._options: UserOptions | None = None

    def set_purposes(self, purposes: Purposes, transitions: Transitions) -> None:
        purpose, sign = signed_purposes(purposes.count, self._both_signs)
        self.objective = ScaledPurposes(
            purpose, sign / purposes.reward_sizes(transitions)[purpose], lives=bool(purposes.steered)
        )
        potentials, sources = self.objective.potentials(transitions.states, purposes), transitions.sources
        stops = self.objective.stops(purposes, transitions, sources)
        rewards = self.objective.rewards(potentials[sources], potentials[sources + 1], stops)
        function = self._fit(Transitions(transitions.states.copy(), transitions.steps.copy()), rewards, self._seed)
        expected = f"[n, {len(purpose)}, {self._actions}]: a value for each observation, option and action"
        require(callable(function), f"The fit of {KEY} must return a function that gives {expected}.")
        values = UserFunction.fitted(KEY, self._seed, transitions.states, function)
        shape = np.asarray(values.sample).shape
        require(shape[1:] == (len(purpose), self._actions), f"{KEY} must give {expected}, but gave {list(shape)}.")
        self._options = UserOptions(purpose, sign, self._inputs, values, {})

    def options(self) -> UserOptions:
        assert self._options is not None
        return self._options

    @staticmethod
    def again(
        stored: Eigenoptions,
        latest: CustomLearner | None,
        make: Callable[[NetworkInputs, int], CustomLearner],
        purposes: Callable[[], Purposes],
        play: Callable[[], Transitions],
    ) -> UserOptions:
        """Stored options with their function: the `latest` learner's if it is the same, or else fitted again."""
        assert isinstance(stored, UserOptions)
        if stored.values.function:
            return stored
        if (
            latest
            and latest._options
            and np.array_equal(np.asarray(stored.values.sample), np.asarray(latest._options.values.sample))
        ):
            return latest._options
        learner = make(stored.inputs, stored.values.seed)
        learner.set_purposes(purposes(), play().first(stored.values.states))
        stored.values.require_same(learner.options().values)
        return learner.options()
