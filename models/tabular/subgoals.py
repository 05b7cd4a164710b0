"""Options that walk to a given state: the paper's baselines for mazes. Policies are [states, options]."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path

from ..options import TERMINATE


def adjacency(moves: np.ndarray) -> sparse.csr_array:
    """A bump into a wall adds no edge."""
    state, action = np.nonzero(moves != np.arange(len(moves))[:, None])
    edges = state.astype(np.int32), moves[state, action].astype(np.int32)
    return sparse.csr_array((np.ones(len(state)), edges), shape=(len(moves), len(moves)))


def distances(moves: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Steps from each state to each goal, [states, goals]."""
    return np.asarray(shortest_path(adjacency(moves), unweighted=True, indices=goals)).reshape(-1, len(moves)).T


def subgoal_policies(moves: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """A shortest path to each goal, from everywhere."""
    distance = distances(moves, goals)
    return np.where(distance == 0, TERMINATE, distance[moves].argmin(axis=1))


def doorway_policies(moves: np.ndarray) -> np.ndarray:
    """A shortest path to each doorway, from the rooms that it joins. Moves are up, right, down, left."""
    open_ways = moves != np.arange(len(moves))[:, None]
    passage = (open_ways == [True, False, True, False]).all(axis=1) | (open_ways == [False, True, False, True]).all(1)
    # A doorway is one cell long; a longer passage is a corridor.
    doors = np.flatnonzero(passage & ~(passage[moves] & open_ways).any(axis=1))
    indoors = sparse.diags_array((~np.isin(np.arange(len(moves)), doors)).astype(float))
    _, room = connected_components(indoors @ adjacency(moves) @ indoors, directed=False)
    beside = (room[:, None, None] == room[moves[doors]]).any(axis=2)
    return np.where(beside, subgoal_policies(moves, doors), TERMINATE)
