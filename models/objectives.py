"""What each option was trained to maximize. A behavior may scale its purposes, or reshape them."""

from dataclasses import dataclass, replace

import numpy as np

from .features.maps import Tabular
from .purposes.base import Purposes
from .transitions import Transitions


@dataclass(frozen=True)
class ScaledPurposes:
    """The rise in a purpose times a weight, less a step's cost."""

    purpose: np.ndarray  # of each option
    weight: np.ndarray  # its sign, over the size of its rewards
    step_cost: float = 0.0
    lives: bool = False  # a step that loses a life never pays, nor does a jump that the purposes leave out
    free_jumps: bool = False  # such a jump is instead worth 0, and the option goes on

    def potentials(self, obs: np.ndarray, purposes: Purposes) -> np.ndarray:
        """[n, options]."""
        used, place = np.unique(self.purpose, return_inverse=True)
        return purposes.potentials(obs, used)[:, place] * self.weight

    def stops(self, purposes: Purposes, transitions: Transitions, sources: np.ndarray) -> np.ndarray:
        """Whether the step from each of the `sources` ends an option without pay."""
        jumped = purposes.jumps(transitions.states, sources) & (not self.free_jumps)
        return self.lives & (transitions.steps["life_lost"][sources] | jumped)

    def rewards(self, before: np.ndarray, after: np.ndarray, life_lost: np.ndarray) -> np.ndarray:
        """[n, options], from the potentials at both ends of n steps. A jump counts as `life_lost`."""
        rewards = after - before - self.step_cost
        return np.where(self.lives & life_lost[:, None], np.minimum(rewards, 0), rewards)

    def subset(self, kept: np.ndarray) -> ScaledPurposes:
        return replace(self, purpose=self.purpose[kept], weight=self.weight[kept])


@dataclass(frozen=True)
class PlannedPotentials:
    """A planner's own table of potentials, in which states that lead to a lost life are worth less."""

    features: Tabular
    table: np.ndarray  # [options, states]

    free_jumps = False

    def potentials(self, obs: np.ndarray, purposes: Purposes) -> np.ndarray:
        return self.features.potentials(obs, self.table)

    def rewards(self, before: np.ndarray, after: np.ndarray, life_lost: np.ndarray) -> np.ndarray:
        return np.where(life_lost[:, None], np.minimum(before, 0), after) - before

    def subset(self, kept: np.ndarray) -> PlannedPotentials:
        return replace(self, table=self.table[kept])


Objective = ScaledPurposes | PlannedPotentials
