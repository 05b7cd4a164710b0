"""Diffusion time: the mean number of primitive steps between two distinct states, for a walker who chooses
uniformly among the actions and the options that can start (Machado et al., 2017). A linear solve for each goal.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..options import TERMINATE

DENSE_STATES = 150
# A few options can hold the walker for exponentially long. Rounding error grows with that time, and past this
# many steps fewer than four digits are left.
LONGEST = 1e11


def hitting_times(moves: np.ndarray, policies: np.ndarray, counts: Sequence[int], goals: np.ndarray) -> np.ndarray:
    """Mean steps to each goal from the other states, [counts, goals], with the first `count` options.

    `moves` [states, actions] is the deterministic next state, and `policies` [states, options] holds an action
    or `TERMINATE`. A goal that is passed during an option counts. Times beyond `LONGEST` are infinite.
    """
    states = len(moves)
    groups = [goals] if states <= DENSE_STATES else goals[:, None]
    times = np.concatenate([_hitting_times(moves, policies, counts, group) for group in groups], axis=1)
    return times / (states - 1)


def _hitting_times(moves: np.ndarray, policies: np.ndarray, counts: Sequence[int], goals: np.ndarray) -> np.ndarray:
    # For each goal: choices(s) h(s) − Σ h(where a choice ends, if it missed the goal) = Σ steps of the choices.
    states, actions = moves.shape
    away = np.arange(states) != goals[:, None]
    system = (_DenseSystem if states <= DENSE_STATES else _SparseSystem)(len(goals), states)
    for end in moves.T:
        system.add(np.ones(states, bool), end, away & away[:, end])
    steps, added, totals = away * float(actions), 0, []
    for count in counts:
        for policy in policies.T[added:count]:
            end, length, passes = _follow(moves, policy, ~away)
            system.add(length > 0, end, (length > 0) & ~passes)
            steps += length - passes * length[goals, None]
        added = count
        times = system.solve(steps)
        trusted = (times.max(axis=1) < LONGEST) & (np.where(away, times, 1).min(axis=1) > 0)
        totals.append(np.where(trusted, times.sum(axis=1), np.inf))
    return np.array(totals)


def _follow(moves: np.ndarray, policy: np.ndarray, is_goal: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each state: where the option ends, in how many steps, and whether it meets each goal."""
    states = np.arange(len(moves))
    end = np.where(policy == TERMINATE, states, moves[states, policy])
    length, passes = (policy != TERMINATE).astype(np.int64), is_goal | is_goal[:, end]
    for _ in range(len(moves).bit_length()):
        end, length, passes = end[end], length + length[end], passes | passes[:, end]
    return end, length, passes


class _DenseSystem:
    """All goals in one batch."""

    def __init__(self, goals: int, states: int) -> None:
        self._matrices, self._states = np.zeros((goals, states, states)), np.arange(states)

    def add(self, available: np.ndarray, end: np.ndarray, misses: np.ndarray) -> None:
        self._matrices[:, self._states, self._states] += available
        self._matrices[:, self._states, end] -= misses

    def solve(self, steps: np.ndarray) -> np.ndarray:
        try:
            return np.linalg.solve(self._matrices, steps[..., None])[..., 0]
        except np.linalg.LinAlgError:
            return np.full_like(steps, np.inf)


class _SparseSystem:
    """One goal."""

    def __init__(self, goals: int, states: int) -> None:
        self._choices, self._sources, self._ends = np.zeros(states), [], []

    def add(self, available: np.ndarray, end: np.ndarray, misses: np.ndarray) -> None:
        self._choices += available
        self._sources.append(np.flatnonzero(misses[0]))
        self._ends.append(end[misses[0]])

    def solve(self, steps: np.ndarray) -> np.ndarray:
        sources, ends = np.concatenate(self._sources), np.concatenate(self._ends)
        onward = sparse.csc_array(
            (np.ones(len(sources)), (sources, ends)), shape=(len(self._choices), len(self._choices))
        )
        try:
            return splu(sparse.csc_array(sparse.diags_array(self._choices) - onward)).solve(steps[0])[None]
        except RuntimeError:
            return np.full_like(steps, np.inf)
