"""Eigenbehaviors on one-hot features, by planning in the model that the transitions give."""

import numpy as np

from ...conf.schema import ValueIterationConfig
from ...models.features.maps import Tabular
from ...models.objectives import Objective, PlannedPotentials, ScaledPurposes
from ...models.options import TabularOptions, signed_purposes
from ...models.purposes.base import Purposes
from ...models.tabular.planning import TabularModel, count_model, dying_steps, living_share, survival, value_iteration
from ...models.transitions import Transitions
from .base import Behavior


class ValueIteration(Behavior):
    rounds = 2  # one in which the old plan plays while the new one is made, and one for the new plan

    def __init__(self, config: ValueIterationConfig, signs: str, actions: int) -> None:
        self._config, self._signs, self._actions = config, signs, actions

    def set_purposes(self, purposes: Purposes, transitions: Transitions) -> None:
        config, table = self._config, purposes.features
        assert isinstance(table, Tabular)
        purpose, sign = signed_purposes(purposes.count, self._signs != "positive")
        model, potentials, objective = planning_problem(
            config, purposes, purpose, sign, table, np.arange(table.size), transitions, self._actions
        )
        actions, values = value_iteration(model, potentials, config.discount, config.tolerance)
        self._options, self.objective = TabularOptions(purpose, sign, table, actions, values, None), objective
        if self._signs == "fewer_terminal":
            kept = 2 * np.arange(purposes.count) + (values == 0).sum(axis=0).reshape(-1, 2).argmin(axis=1)
            self._options, self.objective = self._options.subset(kept), objective.subset(kept)

    def options(self) -> TabularOptions:
        return self._options

    def state(self) -> dict:
        return {"options": self._options, "objective": self.objective}

    def load_state(self, state: dict, purposes: Purposes) -> None:
        self._options, self.objective = state["options"], state["objective"]


def planning_problem(
    config: ValueIterationConfig,
    purposes: Purposes,
    purpose: np.ndarray,
    sign: np.ndarray,
    table: Tabular,
    cell: np.ndarray,
    transitions: Transitions,
    actions: int,
) -> tuple[TabularModel, np.ndarray, Objective]:
    """The model, each option's potential in each state of the table, and the same as an objective.

    `cell` is the feature that is on in each of those states.
    """
    state, steps = transitions.index(table), transitions.steps[:-1]
    endings = steps["terminated"], steps["life_lost"] & config.lives
    model = count_model(state[:-1], steps["action"], state[1:], *endings, (table.size, actions), config.least_chance)
    if purposes.vectors is not None:
        potentials = (purposes.vectors[purpose].T * sign)[cell]
    else:
        # A function may tell a state's observations apart; the plan takes their mean.
        sums = np.zeros((table.size, purposes.count))
        np.add.at(sums, state, purposes.potentials(transitions.states))
        potentials = sums[:, purpose] * sign / np.bincount(state, minlength=table.size).clip(1)[:, None]
    if not config.lives:
        return model, potentials, ScaledPurposes(purpose, sign)
    # States in a deadly fall are rare for a reason, and no goal.
    alive = survival(model) * living_share(state, dying_steps(cell[state], steps["life_lost"]), table.size)
    potentials = np.where(potentials > 0, potentials * alive[:, None] ** 2, potentials)
    potentials /= np.abs(potentials).max(axis=0).clip(1e-300)
    return model, potentials, PlannedPotentials(table, potentials.T)
