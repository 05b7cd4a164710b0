"""Eigenbehaviors on one-hot features, by planning in the model that the transitions give."""

import numpy as np

from ...conf.schema import PurposesConfig, ValueIterationConfig
from ...models.features.maps import Tabular
from ...models.options import TabularOptions
from ...models.ram.cell_counts import cells_in, example_of_each
from ...models.ram.cells import Cells
from ...models.ram.roles import motion_bytes
from ...models.tabular.planning import count_model, living_share, survival, value_iteration
from ...models.tabular.route_search import best_routes
from ...models.transitions import Transitions
from ..artifacts import Discovery
from .base import Behavior, signed_purposes


class ValueIteration(Behavior):
    rounds = 2  # one in which the old plan plays while the new one is made, and one for the new plan

    def __init__(self, config: ValueIterationConfig, purposes: PurposesConfig, actions: int) -> None:
        self._config, self._purposes, self._actions = config, purposes, actions
        self._motion: np.ndarray | None = None

    def aim(self, discovery: Discovery, transitions: Transitions) -> None:
        config, features, vectors = self._config, discovery.features, discovery.purposes.vectors
        assert isinstance(features, Tabular)
        states, steps = transitions.states, transitions.steps[:-1]
        table, state = self._refined(features, transitions) if config.motion else (features, features.index(states))
        endings = steps["terminated"], steps["life_lost"] & config.lives
        shape = table.size, self._actions
        model = count_model(state[:-1], steps["action"], state[1:], *endings, shape, config.least_chance)
        purpose, sign = signed_purposes(len(vectors), self._purposes.signs != "positive")
        cell = features.index(example_of_each(states, state)) if config.motion else np.arange(table.size)
        potentials = (vectors[purpose].T * sign)[cell]
        if config.lives:
            # States in a deadly fall are rare for a reason, and no goal.
            alive = survival(model) * living_share(state, cell.astype(np.int32)[state], steps["life_lost"], table.size)
            potentials = np.where(potentials > 0, potentials * alive[:, None] ** 2, potentials)
            potentials /= np.abs(potentials).max(axis=0).clip(1e-300)
        actions, values = value_iteration(model, potentials, config.discount, config.tolerance)
        routes = best_routes(transitions, state, potentials, values, config.discount) if config.routes else None
        self._options = TabularOptions(purpose, sign, table, actions, values, routes)
        if self._purposes.signs == "fewer_terminal":
            terminal = (self._options.values == 0).sum(axis=0).reshape(-1, 2)
            self._options = self._options.subset(2 * np.arange(len(vectors)) + terminal.argmin(axis=1))

    def options(self) -> TabularOptions:
        return self._options

    def state(self) -> dict:
        return {"motion": self._motion, "options": self._options}

    def load_state(self, state: dict, discovery: Discovery) -> None:
        self._motion, self._options = state["motion"], state["options"]

    def _refined(self, cells: Tabular, transitions: Transitions) -> tuple[Cells, np.ndarray]:
        """Cells are too coarse to plan a jump on."""
        assert isinstance(cells, Cells)
        if self._motion is None:
            self._motion = motion_bytes(transitions.without_bytes(self._purposes.ignore_bytes), cells.coordinates)
        return cells_in(transitions.states, cells, width=1, context=np.append(cells.context, self._motion))
