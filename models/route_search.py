"""Finds the best stored paths, by one backward pass over the play for each option."""

import numba
import numpy as np

from .routes import Routes
from .transitions import NO_ACTION, Transitions

LIFE_SHARE = 0.6  # of its value that a path keeps for each life that it costs
MARGIN = 1e-3  # by which a path must beat the plan, whose values are that inexact


def best_routes(
    play: Transitions, state: np.ndarray, potentials: np.ndarray, values: np.ndarray, discount: float
) -> Routes:
    """Paths from the reset, and from where each game stands. `state` indexes `potentials` and the plan's `values`."""
    order = np.argsort(play.steps["game"], kind="stable")
    steps, state = play.steps[order], state[order]
    last_of_game = np.append(np.diff(steps["game"]) != 0, True)
    ends = last_of_game | np.roll(steps["terminated"] | steps["truncated"], 1)
    paused = steps["action"] == NO_ACTION

    def copies_of(position: int) -> np.ndarray:
        alike = np.flatnonzero(state == state[position])
        return alike[(play.states[order[alike]] == play.states[order[position]]).all(axis=1)]

    origins = [copies_of(position) for position in (0, *np.flatnonzero(last_of_game).tolist())]
    life_lost, found = steps["life_lost"].copy(), []
    for option, (potential, planned) in enumerate(zip(potentials.T.copy(), values.T.copy(), strict=True)):
        value, follow = _path_values(state, potential, planned, ends, paused, life_lost, discount)
        stops = np.flatnonzero(~follow)
        firsts = [copies[value[copies].argmax()] for copies in origins]
        lasts = stops[np.searchsorted(stops, firsts)]
        path = np.unique(np.concatenate([np.arange(first, last) for first, last in zip(firsts, lasts, strict=True)]))
        path = path[~paused[path] & (value[path] > 0)]
        found.append((path, np.full(len(path), option), value[path]))
    path, option, value = map(np.concatenate, zip(*found, strict=True))
    rank = np.argsort(value, kind="stable")
    return Routes(play.states[order[path[rank]]], option[rank], steps["action"][path[rank]], value[rank])


@numba.njit(cache=True, nogil=True)
def _path_values(
    state: np.ndarray,
    potential: np.ndarray,
    planned: np.ndarray,
    ends: np.ndarray,
    paused: np.ndarray,
    life_lost: np.ndarray,
    discount: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The value of going on as the stored episode did until the plan is better, and where that beats the plan."""
    value, follow = planned[state], np.zeros(len(state), np.bool_)
    for i in range(len(state) - 1, -1, -1):
        if ends[i]:
            continue
        if paused[i]:
            value[i], follow[i] = value[i + 1], follow[i + 1]
            continue
        onward = potential[state[i + 1]] + discount * value[i + 1]
        onward = min(onward, LIFE_SHARE * onward) if life_lost[i] else onward
        if onward - potential[state[i]] > value[i] * (1 + MARGIN):
            value[i], follow[i] = onward - potential[state[i]], True
    return value, follow
