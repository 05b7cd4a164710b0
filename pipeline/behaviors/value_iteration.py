"""Eigenbehaviors on one-hot features, by planning in the model that the transitions give."""

import numpy as np

from ...conf.schema import PurposesConfig, ValueIterationConfig
from ...models.cells import Cells, example_of_each
from ...models.features import Tabular
from ...models.options import TabularOptions
from ...models.planning import count_model, survival, value_iteration
from ...models.ram_roles import motion_bytes
from ...models.transitions import Transitions
from ..artifacts import Discovery
from .base import Behavior, signed_purposes


class ValueIteration(Behavior):
    def __init__(self, config: ValueIterationConfig, purposes: PurposesConfig, actions: int) -> None:
        self._config, self._purposes, self._actions = config, purposes, actions
        self._motion: np.ndarray | None = None

    def aim(self, discovery: Discovery, transitions: Transitions) -> None:
        config, features, vectors = self._config, discovery.features, discovery.purposes.vectors
        assert isinstance(features, Tabular)
        table = self._refined(features, transitions) if config.motion else features
        state, sources = table.index(transitions.states), transitions.sources
        model = count_model(
            state[sources],
            transitions.action,
            state[sources + 1],
            transitions.terminated,
            transitions.life_lost & config.lives,
            (table.size, self._actions),
            config.least_chance,
        )
        purpose, sign = signed_purposes(len(vectors), self._purposes.signs != "positive")
        potentials = vectors[purpose].T * sign
        if table is not features:
            potentials = potentials[features.index(example_of_each(transitions.states, state))]
        if config.lives:
            # States in a deadly fall are rare for a reason, and no goal.
            potentials = np.where(potentials > 0, potentials * survival(model)[:, None] ** 2, potentials)
        import os

        if sd := float(os.environ.get("SOFT", 0)):
            keep = 1 - model.failing
            boost = np.where(keep > 1e-9, keep.clip(1e-9) ** (sd - 1), 1)
            model.continuing.data *= np.repeat(boost, np.diff(model.continuing.indptr))
            model.failing[:] = 1 - keep * boost
        solution = value_iteration(model, potentials, config.discount, config.tolerance)
        self._options = TabularOptions(purpose, sign, table, *solution)
        if self._purposes.signs == "fewer_terminal":
            terminal = (self._options.values == 0).sum(axis=0).reshape(-1, 2)
            self._options = self._options.subset(2 * np.arange(len(vectors)) + terminal.argmin(axis=1))

    def options(self) -> TabularOptions:
        return self._options

    def state(self) -> dict:
        return {"motion": self._motion}

    def load_state(self, state: dict, discovery: Discovery) -> None:
        self._motion = state["motion"]

    def _refined(self, cells: Tabular, transitions: Transitions) -> Cells:
        """Cells are too coarse to plan a jump on."""
        assert isinstance(cells, Cells)
        if self._motion is None:
            self._motion = motion_bytes(transitions.without_bytes(self._purposes.ignore_bytes), cells.coordinates)
        return Cells.seen_in(transitions.states, cells.coordinates, 1, np.append(cells.context, self._motion))
