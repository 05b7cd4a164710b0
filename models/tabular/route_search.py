"""Finds the best stored paths, by one backward pass over the play for each option."""

import numpy as np

from ..compiled import compiled
from ..transitions import NO_ACTION, Transitions
from .routes import Routes

LIFE_SHARE = 0.6  # of its value that a path keeps for each life that it costs
MARGIN = 1e-3  # by which a path must beat the plan, whose values are that inexact
NOWHERE = -1


def best_routes(
    play: Transitions, state: np.ndarray, potentials: np.ndarray, values: np.ndarray, discount: float
) -> Routes:
    """Paths from the reset, and from where each game stands. `state` indexes `potentials` and the plan's `values`."""
    steps = play.steps
    last_rows = np.flatnonzero(steps["action"] == NO_ACTION)
    first_rows, games = np.append(0, last_rows[:-1] + 1), steps["game"][last_rows]
    # A stretch that has paused goes on in the same game's next one.
    order = np.argsort(games, kind="stable")
    same_game, resumed = np.diff(games[order]) == 0, np.full(len(games), NOWHERE)
    resumed[order[:-1][same_game]] = first_rows[order[1:][same_game]]
    standing = last_rows[resumed == NOWHERE]
    resumed[steps["terminated"][last_rows - 1] | steps["truncated"][last_rows - 1]] = NOWHERE

    def copies_of(row: int) -> np.ndarray:
        alike = np.flatnonzero(state == state[row])
        return alike[(play.states[alike] == play.states[row]).all(axis=1)]

    origins, life_lost, found = [copies_of(row) for row in (0, *standing)], steps["life_lost"].copy(), []
    value, follow = np.empty(len(state)), np.empty(len(state), bool)
    for option, (potential, planned) in enumerate(zip(potentials.T.copy(), values.T.copy(), strict=True)):
        _value_paths(value, follow, state, potential, planned, last_rows, resumed, life_lost, discount)
        firsts = np.array([copies[value[copies].argmax()] for copies in origins])
        path = np.unique(_walk(firsts, follow, last_rows, resumed))
        path = path[value[path] > 0]
        found.append((path, np.full(len(path), option), value[path]))
    path, option, value = map(np.concatenate, zip(*found, strict=True))
    rank = np.argsort(value, kind="stable")
    return Routes(play.states[path[rank]], option[rank], steps["action"][path[rank]], value[rank])


@compiled
def _value_paths(
    value: np.ndarray,
    follow: np.ndarray,
    state: np.ndarray,
    potential: np.ndarray,
    planned: np.ndarray,
    last_rows: np.ndarray,
    resumed: np.ndarray,
    life_lost: np.ndarray,
    discount: float,
) -> None:
    """Fills in the value of going on as the stored episode did until the plan is better, and where that beats it."""
    for stretch in range(len(last_rows) - 1, -1, -1):
        last, later = last_rows[stretch], resumed[stretch]
        value[last], follow[last] = (planned[state[last]], False) if later == NOWHERE else (value[later], follow[later])
        for row in range(last - 1, last_rows[stretch - 1] if stretch else -1, -1):
            onward = potential[state[row + 1]] + discount * value[row + 1]
            gain = (min(onward, LIFE_SHARE * onward) if life_lost[row] else onward) - potential[state[row]]
            follow[row] = gain > planned[state[row]] * (1 + MARGIN)
            value[row] = gain if follow[row] else planned[state[row]]


@compiled
def _walk(firsts: np.ndarray, follow: np.ndarray, last_rows: np.ndarray, resumed: np.ndarray) -> np.ndarray:
    """The steps from each first row on, for as long as they are to be followed."""
    path = []
    for row in firsts:
        while follow[row]:
            stretch = np.searchsorted(last_rows, row)
            if row == last_rows[stretch]:
                row = resumed[stretch]
            else:
                path.append(row)
                row += 1
    return np.array(path, np.int64)
