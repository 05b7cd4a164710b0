"""Eigenbehaviors by value iteration on the transitions seen between tabular states."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import sparse

# Values this close tie, or count as zero; otherwise rounding would decide where symmetric options end.
TIE = 1e-9
SURVIVAL_STEPS = 12
LAST_STEPS = 2


@dataclass(frozen=True)
class TabularModel:
    """Observed frequencies. Row `state * actions + action` describes that pair."""

    continuing: sparse.csr_array  # probability of each next state, where play goes on
    ending: sparse.csr_array  # the same, where the episode ends
    failing: np.ndarray  # probability of losing a life
    tries: np.ndarray  # [states, actions]


def count_model(
    state: np.ndarray,
    action: np.ndarray,
    next_state: np.ndarray,
    terminated: np.ndarray,
    life_lost: np.ndarray,
    shape: tuple[int, int],
    least_chance: float = 0.0,
) -> TabularModel:
    """An outcome rarer than `least_chance` counts as staying in place.

    Where states hide something, a plan would otherwise wait for a fluke that it cannot bring about.
    """
    states, actions = shape
    pair = state * actions + action
    tries = np.bincount(pair, minlength=states * actions)
    share = 1 / tries[pair]

    def probabilities(where: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((share[where], (pair[where], next_state[where])), shape=(len(tries), states))

    continuing = probabilities(~terminated & ~life_lost)
    flukes = continuing.data < least_chance
    continuing.indices[flukes] = np.repeat(np.arange(len(tries)) // actions, np.diff(continuing.indptr))[flukes]
    return TabularModel(
        continuing=continuing,
        ending=probabilities(terminated & ~life_lost),
        failing=np.bincount(pair[life_lost], share[life_lost], len(tries)),
        tries=tries.reshape(shape),
    )


def survival(model: TabularModel) -> np.ndarray:
    """The best chance of keeping the life for `SURVIVAL_STEPS`, from each state.

    A state with n tries gets at least 1 / (1 + n): one death soon after a new state does not make it a trap.
    """
    untried, of_states = 1 / (1 + model.tries.sum(axis=1)), np.ones(len(model.tries))
    for _ in range(SURVIVAL_STEPS):
        of_states = np.maximum((model.continuing @ of_states).reshape(model.tries.shape).max(axis=1), untried)
    return of_states


def living_share(state: np.ndarray, cell: np.ndarray, life_lost: np.ndarray, states: int) -> np.ndarray:
    """The share of each state's visits that are not part of a death: its last steps, or its scene in one cell."""
    stay, deaths = np.cumsum(np.diff(cell, prepend=-1) != 0), np.flatnonzero(life_lost)
    dying = np.isin(stay, stay[deaths + 1])
    dying[(deaths[:, None] - np.arange(LAST_STEPS)).clip(0)] = True
    return 1 - np.bincount(state[dying], minlength=states) / np.bincount(state, minlength=states).clip(1)


def value_iteration(
    model: TabularModel, potentials: np.ndarray, discount: float, tolerance: float = 1e-13
) -> tuple[np.ndarray, np.ndarray]:
    """Optimal actions and values, both [states, options], for the rewards potentials[s′] − potentials[s].

    Terminating is worth 0, so the value is 0 exactly in the terminal states. Ties go to the first action. A
    lost life ends the option and forfeits any positive potential, so that dying is never a way to climb.
    """
    states, actions = model.tries.shape
    tried = np.flatnonzero(model.tries)
    continuing = model.continuing[tried]
    arrival = continuing @ potentials + model.ending[tried] @ potentials
    here = potentials[tried // actions]
    rewards = np.ascontiguousarray(arrival + model.failing[tried, None] * np.minimum(here, 0) - here)
    first_pair = np.searchsorted(tried, np.arange(states + 1) * actions)
    best, values = _solve(
        first_pair,
        continuing.indptr.astype(np.int64),
        continuing.indices.astype(np.int64),
        discount * continuing.data,
        rewards,
        tolerance,
    )
    return (tried[best] % actions).astype(np.int16), np.where(values > TIE, values, 0.0)


@numba.njit(cache=True, nogil=True)
def _solve(
    first_pair: np.ndarray,
    first_outcome: np.ndarray,
    next_state: np.ndarray,
    weight: np.ndarray,
    rewards: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Seidel sweeps in alternating directions, for all options at once."""
    states, options = len(first_pair) - 1, rewards.shape[1]
    values = np.zeros((states, options))
    best = np.zeros((states, options), np.int64)
    q, top = np.empty(options), np.empty(options)
    sweep, change = 0, np.inf
    while change > tolerance:
        sweep, change = sweep + 1, 0.0
        for position in range(states):
            state = states - 1 - position if sweep % 2 else position
            top[:] = -np.inf
            for pair in range(first_pair[state], first_pair[state + 1]):
                staying = 0.0
                for option in range(options):
                    q[option] = rewards[pair, option]
                for outcome in range(first_outcome[pair], first_outcome[pair + 1]):
                    target, share = next_state[outcome], weight[outcome]
                    if target == state:
                        staying += share
                        continue
                    for option in range(options):
                        q[option] += share * values[target, option]
                for option in range(options):
                    # The value of repeating the action until the state changes. An action that never leaves
                    # is then worth 0, and cannot tie with the one that does.
                    value = q[option] / (1 - staying)
                    if value > top[option] + TIE:
                        best[state, option] = pair
                    top[option] = max(top[option], value)
            for option in range(options):
                value = max(top[option], 0.0)
                change = max(change, abs(value - values[state, option]))
                values[state, option] = value
    return best, values
