"""Eigenbehaviors on one-hot features, by planning in the model that the transitions give."""

import numpy as np

from ...conf.schema import ValueIterationConfig
from ...models.features import Tabular
from ...models.options import TabularOptions
from ...models.planning import count_model, value_iteration
from ...models.transitions import Transitions
from ..artifacts import Discovery
from .base import Behavior, signed_purposes


class ValueIteration(Behavior):
    def __init__(self, config: ValueIterationConfig, signs: str, actions: int) -> None:
        self._config, self._signs, self._actions = config, signs, actions

    def aim(self, discovery: Discovery, transitions: Transitions) -> None:
        features, vectors = discovery.features, discovery.purposes.vectors
        assert isinstance(features, Tabular)
        state, sources = features.index(transitions.states), transitions.sources
        model = count_model(
            state[sources],
            transitions.action,
            state[sources + 1],
            transitions.terminated,
            transitions.life_lost & self._config.lives,
            (features.size, self._actions),
        )
        purpose, sign = signed_purposes(len(vectors), self._signs != "positive")
        solution = value_iteration(model, vectors[purpose].T * sign, self._config.discount)
        self._options = TabularOptions(purpose, sign, features, *solution)
        if self._signs == "fewer_terminal":
            terminal = (self._options.values == 0).sum(axis=0).reshape(-1, 2)
            self._options = self._options.subset(2 * np.arange(len(vectors)) + terminal.argmin(axis=1))

    def options(self) -> TabularOptions:
        return self._options
