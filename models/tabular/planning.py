"""Eigenbehaviors by value iteration on the transitions seen between tabular states."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..compiled import compiled
from ..transitions import NO_ACTION

# Values this close tie, or count as zero; otherwise rounding would decide where symmetric options end.
TIE = 1e-9
BAND = 0.6  # of the highest worth that waits, down to which the solver goes next
SETTLED = 0.005  # the share of states backed up in a sweep, below which it does
SURVIVAL_STEPS = 12
LAST_STEPS = 2


@dataclass(frozen=True)
class TabularModel:
    """Observed frequencies, with a row for each pair of state and action that was tried, in ascending order."""

    state: np.ndarray
    action: np.ndarray
    tries: np.ndarray
    continuing: sparse.csr_array  # probability of each next state, where play goes on
    ending: sparse.csr_array  # the same, where the episode ends
    failing: np.ndarray  # probability of losing a life


def count_model(
    state: np.ndarray,
    action: np.ndarray,
    next_state: np.ndarray,
    terminated: np.ndarray,
    life_lost: np.ndarray,
    shape: tuple[int, int],
    least_chance: float = 0.0,
) -> TabularModel:
    """Steps with `NO_ACTION` are left out. An outcome rarer than `least_chance` counts as staying in place.

    Where states hide something, a plan would otherwise wait for a fluke that it cannot bring about.
    """
    states, actions = shape
    # The compiled loops do not check their indices.
    assert 0 <= min(state.min(), next_state.min()) <= max(state.max(), next_state.max()) < states
    # A number for each step, built in place: there may be millions, but few distinct ones.
    outcomes = state.astype(np.int64)
    for size, part in (actions, action), (states, next_state), (2, terminated), (2, life_lost):
        outcomes *= size
        outcomes += part
    outcomes = outcomes[action != NO_ACTION]
    outcomes, counts = np.unique(outcomes, return_counts=True)
    pair, target, ended, died = np.unravel_index(outcomes, (states * actions, states, 2, 2))
    pairs, row = np.unique(pair, return_inverse=True)
    tries = np.bincount(row, counts)
    share, goes_on = counts / tries[row], ended + died == 0
    target = np.where(goes_on & (share < least_chance), pair // actions, target)

    def probabilities(where: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((share[where], (row[where], target[where])), shape=(len(pairs), states))

    chances = probabilities(goes_on), probabilities(ended > died), np.bincount(row, share * died)
    return TabularModel(pairs // actions, (pairs % actions).astype(np.int16), tries, *chances)


def survival(model: TabularModel) -> np.ndarray:
    """The best chance of keeping the life for `SURVIVAL_STEPS`, from each state.

    A state with n tries gets at least 1 / (1 + n): one death soon after a new state does not make it a trap.
    """
    states = model.continuing.shape[1]
    untried, of_states = 1 / (1 + np.bincount(model.state, model.tries, states)), np.ones(states)
    for _ in range(SURVIVAL_STEPS):
        of_pairs, of_states = model.continuing @ of_states, untried.copy()
        np.maximum.at(of_states, model.state, of_pairs)
    return of_states


def dying_steps(cell: np.ndarray, life_lost: np.ndarray) -> np.ndarray:
    """Whether each state is part of a death: its last steps, or its scene in one cell."""
    entered, deaths = np.flatnonzero(np.append(True, cell[1:] != cell[:-1])), np.flatnonzero(life_lost)
    deadly = np.zeros(len(entered), bool)
    deadly[np.searchsorted(entered, deaths + 1, side="right") - 1] = True
    dying = np.repeat(deadly, np.diff(entered, append=len(cell)))
    dying[(deaths[:, None] - np.arange(LAST_STEPS)).clip(0)] = True
    return dying


def living_share(state: np.ndarray, dying: np.ndarray, states: int) -> np.ndarray:
    """The share of each state's visits that are not part of a death."""
    return 1 - np.bincount(state[dying], minlength=states) / np.bincount(state, minlength=states).clip(1)


def value_iteration(
    model: TabularModel, potentials: np.ndarray, discount: float, tolerance: float = 1e-13
) -> tuple[np.ndarray, np.ndarray]:
    """Optimal actions and values, both [states, options], for the rewards potentials[s′] − potentials[s].

    Terminating is worth 0, so the value is 0 exactly in the terminal states. Ties go to the first action. A
    lost life ends the option and forfeits any positive potential, so that dying is never a way to climb.
    """
    states, continuing, here = len(potentials), model.continuing, potentials[model.state]
    rewards = continuing @ potentials + model.ending @ potentials
    rewards += model.failing[:, None] * np.minimum(here, 0)
    rewards -= here
    first_pair = np.searchsorted(model.state, np.arange(states + 1))
    source = np.repeat(model.state, np.diff(continuing.indptr))
    parents = sparse.csr_array((np.ones(len(source), bool), (continuing.indices, source)), shape=(states, states))
    # Unsigned indices spare the compiled loop its checks for negative ones.
    indices = first_pair, continuing.indptr, continuing.indices, parents.indptr, parents.indices
    unsigned, weight = tuple(a.astype(np.uint32) for a in indices), discount * continuing.data
    best, values = np.empty(potentials.shape, np.uint32), np.empty(potentials.shape)
    for option, potential in enumerate(potentials.T):
        own_rewards, scale = np.ascontiguousarray(rewards[:, option]), 1.0 + potential.clip(0)
        best[:, option], values[:, option] = _solve(unsigned, weight, own_rewards, scale, tolerance)
    # A state without any move keeps pair 0, which there may not be either.
    return np.append(model.action, np.int16(0))[best], np.where(values > TIE, values, 0.0)


@compiled
def _solve(
    indices: tuple[np.ndarray, ...], weight: np.ndarray, rewards: np.ndarray, scale: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Seidel sweeps in alternating directions, which settle the highest values first.

    A sweep skips each state whose successors have changed by at most `tolerance` since its last backup.
    A change counts as a share of the state's worth, its value plus its `scale`. Changes in states of little worth
    wait for their band, since a better goal's value may yet overrun them.
    """
    first_pair, first_outcome, next_state, first_parent, parent = indices
    states = len(first_pair) - 1
    values, best = np.zeros(states), np.zeros(states, np.uint32)
    unseen_change, unseen_worth = np.full(states, np.inf), np.full(states, np.inf)
    band, backwards, backups, waiting = BAND * scale.max(), False, 1, 0.0
    while backups or waiting:
        backwards, backups, waiting = not backwards, 0, 0.0
        for position in range(states):
            state = states - 1 - position if backwards else position
            if unseen_change[state] <= tolerance:
                continue
            if unseen_worth[state] < band:
                waiting = max(waiting, unseen_worth[state])
                continue
            top = -np.inf
            for pair in range(first_pair[state], first_pair[state + 1]):
                q, staying = rewards[pair], 0.0
                for outcome in range(first_outcome[pair], first_outcome[pair + 1]):
                    if next_state[outcome] == state:
                        staying += weight[outcome]
                    else:
                        q += weight[outcome] * values[next_state[outcome]]
                # The value of repeating the action until the state changes. An action that never leaves
                # is then worth 0, and cannot tie with the one that does.
                if staying:
                    q /= 1 - staying
                if q > top + TIE:
                    best[state] = pair
                top = max(top, q)
            value = max(top, 0.0)
            worth = value + scale[state]
            change = abs(value - values[state]) / worth
            if change:
                for edge in range(first_parent[state], first_parent[state + 1]):
                    unseen_change[parent[edge]] += change
                    unseen_worth[parent[edge]] = max(unseen_worth[parent[edge]], worth)
            values[state], unseen_change[state], unseen_worth[state], backups = value, 0.0, 0.0, backups + 1
        if waiting and backups <= SETTLED * states:
            band = BAND * waiting
    return best, values
