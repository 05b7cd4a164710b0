"""Proto-value functions on a maze: how well they fit its value function, and what policy iteration learns."""

from typing import Any, get_args

import numpy as np

from ...models.features.nystrom import Operator
from ...models.lspi import least_squares_policy_iteration
from ...models.tabular.subgoals import adjacency, distances
from ..envs.maze import Maze

DISCOUNT = 0.9
MAX_FUNCTIONS = 128
WALK_STEPS = 50_000


def proto_value_study(maze: Maze, rng: np.random.Generator) -> dict[str, Any]:
    from ...models.proto_values import LeastSquaresValues, ProtoValueFunctions

    moves, states = maze.moves, len(maze.moves)
    distance = distances(moves, np.array([maze.layout.goal]))[:, 0]
    values = DISCOUNT**distance
    count = min(states, MAX_FUNCTIONS)
    sizes = list(range(1, count + 1))
    bases = {name: ProtoValueFunctions(count, name).fit_transform(adjacency(moves)) for name in get_args(Operator)}

    def error(basis: np.ndarray, known: np.ndarray | slice = slice(None), keep: int | None = None) -> float:
        fitted = LeastSquaresValues(keep).fit(basis[known], values[known]).predict(basis)
        return float(np.linalg.norm(fitted - values) / np.linalg.norm(values))

    basis, half = bases["combinatorial"], rng.permutation(states)[: states // 2]
    errors = {name: [error(functions[:, :k]) for k in sizes] for name, functions in bases.items()}
    errors["combinatorial, k largest"] = [error(basis, keep=k) for k in sizes]
    errors["combinatorial, half of the states known"] = [error(basis[:, :k], half) for k in sizes]

    state, action = _distinct_steps_of_a_walk(maze, rng)
    arrived = moves[state, action] == maze.layout.goal
    policy_sizes = [*range(8, count, 8), count]
    optimal = []
    for k in policy_sizes:
        before, after = basis[state, :k], basis[moves[state, action], :k]
        weights = least_squares_policy_iteration(before, action, 1.0 * arrived, after, arrived, actions=moves.shape[1])
        step = moves[np.arange(states), (basis[:, :k] @ weights).argmax(axis=1)]
        optimal.append(float((distance[step] < distance)[distance > 0].mean()))
    policy_iteration = {"functions": policy_sizes, "optimal_share": optimal}
    return {"functions": sizes, "relative_error": errors, "policy_iteration": policy_iteration}


def _distinct_steps_of_a_walk(maze: Maze, rng: np.random.Generator) -> np.ndarray:
    """Moves are deterministic, so a repeated step would only weigh the fit towards where the walk lingered."""
    steps, state = set(), maze.layout.start
    for action in rng.integers(maze.moves.shape[1], size=WALK_STEPS).tolist():
        steps.add((state, action))
        state = int(maze.moves[state, action])
    return np.array(sorted(steps)).T
