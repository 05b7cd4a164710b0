"""The way to a prize, by value iteration on the moves seen between places."""

import numpy as np
from scipy import sparse

from ..tabular.atlas import WARINESS
from ..tabular.planning import TabularModel, value_iteration
from ..transitions import NO_ACTION

DISCOUNT = 0.995
LOST_LIFE = 0.3  # the share of its value that a way keeps when it costs a life
BORROWED_TRIES = 4.0  # the most that the moves made while a prize was not on offer count for
DOUBT = 0.05  # imagined failures that each move has besides its tries
TOLERANCE = 0.003  # as a share of a value,
SPAN = 1e6  # down to values of one over this


class Moves:
    """The distinct outcomes of each action in each place. Step i led from `place[i]` to `place[i + 1]`."""

    def __init__(
        self, place: np.ndarray, steps: np.ndarray, cost: np.ndarray, danger: np.ndarray, actions: int
    ) -> None:
        places = len(danger)
        self._acted = np.flatnonzero(steps["action"] != NO_ACTION)
        steps, shape = steps[self._acted], (places, actions, places, 2, 2)
        parts = place[self._acted], steps["action"], place[self._acted + 1], steps["terminated"], steps["life_lost"]
        outcomes, self._outcome = np.unique(np.ravel_multi_index(parts, shape), return_inverse=True)
        source, action, self._target, ended, died = np.unravel_index(outcomes, shape)
        pairs, self._pair = np.unique(source * actions + action, return_inverse=True)
        self._state, self._action, self._places = pairs // actions, (pairs % actions).astype(np.int8), places
        self._seen = np.bincount(self._outcome)
        tries = np.bincount(self._pair, self._seen)
        doubt = DOUBT + WARINESS * np.bincount(self._pair, self._seen * danger[self._target]) / tries
        self._belief = tries / (tries + doubt)
        mean_cost = np.bincount(self._outcome, cost[self._acted]) / self._seen
        self._kept = np.where(died, LOST_LIFE, 1.0) * (1 - ended) * np.exp(-mean_cost)

    def __len__(self) -> int:
        return len(self._seen)

    def way_to(self, paid: np.ndarray, on_offer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best action in each place and its value, the discounted chance of one of the `paid` steps.

        A door may be shut, or an enemy deadly, until the prize is on offer. So the steps at which it was are
        believed, and the others only fill in where those are few.
        """
        pair, outcomes = self._pair, len(self._pair)
        own, paying = (np.bincount(self._outcome[rows[self._acted]], minlength=outcomes) for rows in (on_offer, paid))
        other = self._seen - own
        weight = own + other * (BORROWED_TRIES / np.bincount(pair, other).clip(BORROWED_TRIES))[pair]
        tries = np.bincount(pair, weight)
        share = (self._belief / tries)[pair]
        # The prize is one more state, and the only one with any potential.
        shape, goal = (len(tries), self._places + 1), np.full(outcomes, self._places)
        continuing = sparse.csr_array(((weight - paying) * share * self._kept, (pair, self._target)), shape=shape)
        ending = sparse.csr_array((paying * share, (pair, goal)), shape=shape)
        model = TabularModel(self._state, self._action, tries, continuing, ending, np.zeros(len(tries)))
        potential = SPAN * (np.arange(self._places + 1) == self._places)[:, None]
        actions, values = value_iteration(model, potential, DISCOUNT, TOLERANCE)
        return actions[:-1, 0], (values[:-1, 0] / SPAN).astype(np.float32)
