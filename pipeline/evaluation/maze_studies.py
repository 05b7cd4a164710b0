"""The paper's measurements on mazes. Each study adds its numbers to the metrics, under its own name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles

from ...conf.schema import Config, ValueIterationConfig
from ...models.options import TERMINATE, Eigenoptions, TabularOptions
from ...models.tabular.diffusion import DENSE_STATES, hitting_times
from ...models.tabular.q_learning import learning_curves
from ...models.tabular.subgoals import doorway_policies, subgoal_policies
from ..behaviors.value_iteration import ValueIteration
from ..envs.maze import Maze
from ..identity import SPECTRAL
from ..parts.assembly import Parts
from ..parts.data import Play, RowKeys, every_move
from ..parts.purposes import Discoverer, discoverer
from ..parts.user_code import Inherited
from ..rollout.workers import Workers
from .proto_value_study import proto_value_study

EXACT_STATES = 1000  # above, diffusion time is estimated from a sample of goals
SUBGOAL_ORDERS = 8
SHOWN_VECTORS = 6


@dataclass(frozen=True)
class Lab:
    maze: Maze
    parts: Parts
    options: TabularOptions
    config: Config
    rng: np.random.Generator
    pictures: dict[str, dict] = field(default_factory=dict)  # variants of the run, for the report to draw

    @property
    def policies(self) -> np.ndarray:
        return _policies(self.options)

    @property
    def doubling_counts(self) -> list[int]:
        count = len(self.options)
        return sorted({0, count, *(2**power for power in range(1, count.bit_length()))})

    def singular_vectors(self, count: int, laplacian: str | None = None) -> Discoverer:
        """The studies are of the paper's method, also in a run with another."""
        purposes = self.config.purposes
        changes = {"count": min(count, len(self.maze.moves) - 1), "laplacian": laplacian or purposes.laplacian}
        changes |= {"vectors": None} | ({} if purposes.select in SPECTRAL else {"select": "smoothest"})
        return discoverer(purposes.model_copy(update=changes), self.parts.discoverer.features, None, Inherited())

    def variant(self, label: str, discount: float | None = None, laplacian: str | None = None) -> dict[str, Any]:
        """The first options again, on the exact Laplacian, with one setting changed."""
        behavior, transitions = self.config.behavior, every_move(self.maze).transitions
        assert isinstance(behavior, ValueIterationConfig)
        purposes = self.singular_vectors(SHOWN_VECTORS, laplacian).discover(transitions, self.rng)
        behavior = behavior.model_copy(update={"discount": discount or behavior.discount})
        planner = ValueIteration(behavior, self.config.purposes.signs, len(self.maze.action_names))
        planner.set_purposes(purposes, transitions)
        self.pictures[label] = {"vectors": purposes.vectors, "options": planner.options()}
        cells = np.argwhere(self.maze.layout.floor)
        terminal = [cells[values == 0].tolist() for values in planner.options().values.T]
        return {"eigenvalues": np.asarray(purposes.eigenvalues).tolist(), "terminal_cells": terminal}


def run_studies(
    maze: Maze, parts: Parts, options: Eigenoptions, config: Config, rng: np.random.Generator
) -> tuple[dict[str, Any], dict[str, dict]]:
    assert isinstance(options, TabularOptions)
    lab = Lab(maze, parts, options, config, rng)
    return {name: STUDIES[name](lab) for name in config.evaluate.studies}, lab.pictures


def diffusion_time(lab: Lab) -> dict[str, Any]:
    """Against the number of options. A time that is too long to compute reliably is null."""
    moves, options = lab.maze.moves, len(lab.options)
    states = len(moves)
    exact = states <= EXACT_STATES
    goals = np.arange(states) if exact else lab.rng.choice(states, 32 if states <= 20_000 else 8, replace=False)

    def curve(policies: np.ndarray, counts: list[int]) -> dict[str, list]:
        times = hitting_times(moves, policies, counts, goals)
        known = np.isfinite(times.sum(axis=1))
        errors = np.where(known[:, None], times, 0).std(axis=1, ddof=1) / np.sqrt(len(goals)) * (not exact)
        steps = [mean if np.isfinite(mean) else None for mean in times.mean(axis=1).tolist()]
        return {"options": counts, "steps": steps, "standard_error": errors.tolist()}

    counts = [*range(0, options, 2), options] if states <= DENSE_STATES else lab.doubling_counts
    ours = curve(lab.policies, counts if exact else [0, options])
    result = {"primitive": ours["steps"][0], "exact": exact, "eigenoptions": ours}
    if exact and (doors := doorway_policies(moves)).size:
        result["doorways"] = curve(doors, [doors.shape[1]])
    if states <= DENSE_STATES:
        counts = sorted({min(count, states) for count in lab.doubling_counts})
        orders = [lab.rng.permutation(states) for _ in range(SUBGOAL_ORDERS)]
        result["random_subgoals"] = [curve(subgoal_policies(moves, order), counts) for order in orders]
    return result


def q_learning(lab: Lab) -> dict[str, Any]:
    """The maze's own task, with more and more options."""
    layout = lab.maze.layout
    assert layout.goal is not None
    sets = {f"{count} options" if count else "primitive": lab.policies[:, :count] for count in lab.doubling_counts}
    return {name: _band(_learn(lab, policies, layout.start, layout.goal)) for name, policies in sets.items()}


def q_learning_tasks(lab: Lab) -> dict[str, Any]:
    """Random pairs of start and goal. The band is over tasks."""
    moves = lab.maze.moves
    tasks = [lab.rng.choice(len(moves), 2, replace=False).tolist() for _ in range(lab.config.evaluate.tasks)]
    sets = {"primitive": lab.policies[:, :0], f"{len(lab.options)} options": lab.policies}
    if (doors := doorway_policies(moves)).size:
        sets["doorways"] = doors
    return {
        name: _band(np.array([_learn(lab, policies, *task).mean(axis=0) for task in tasks]))
        for name, policies in sets.items()
    }


def discount(lab: Lab) -> dict[str, Any]:
    return {str(value): lab.variant(f"discount {value}", discount=value) for value in (0.9, 0.999)}


def laplacian(lab: Lab) -> dict[str, Any]:
    return {kind: lab.variant(f"{kind} Laplacian", laplacian=kind) for kind in ("normalized", "combinatorial")}


def sampling(lab: Lab) -> dict[str, Any]:
    """How far the first purposes of a random walk's T are from those of the exact Laplacian."""
    maze, method = lab.maze, lab.singular_vectors(4)
    exact = np.asarray(method.discover(every_move(maze).transitions, lab.rng).vectors)
    samples = [100 * 2**power for power in range(9)]
    angles = np.full((len(samples), SUBGOAL_ORDERS), 90.0)
    with Workers(maze, 1) as workers:
        for row, column in np.ndindex(angles.shape):
            walk = lab.config.collect.model_copy(update={"policy": "random", "rows": None, "frames": samples[row]})
            play = Play(walk, maze, 1, Inherited())
            play.label = ""
            transitions = play.collect(
                workers, RowKeys(partial(method.row_keys, rng=lab.rng), True), lab.rng
            ).transitions
            if len(np.unique(transitions.states)) > len(exact):
                sampled = np.asarray(method.discover(transitions, lab.rng).vectors)
                angles[row, column] = np.degrees(subspace_angles(exact.T, sampled.T).max())
    return {"samples": samples, "degrees": angles.tolist()}


def _policies(options: TabularOptions) -> np.ndarray:
    return np.where(options.values > 0, options.actions, TERMINATE)


def _learn(lab: Lab, policies: np.ndarray, start: int, goal: int) -> np.ndarray:
    settings, policies = lab.config.evaluate, np.ascontiguousarray(policies, np.int64)
    return learning_curves(lab.maze.moves, policies, start, goal, settings.trials, settings.episodes, lab.rng)


def _band(curves: np.ndarray) -> dict[str, Any]:
    """The mean curve with the half-width of its 95% confidence band, and the mean over all episodes."""
    half_width = 1.96 * curves.std(axis=0, ddof=1) / np.sqrt(len(curves))
    return {"mean": float(curves.mean()), "curve": curves.mean(axis=0).tolist(), "band": half_width.tolist()}


STUDIES: dict[str, Callable[[Lab], dict[str, Any]]] = {
    "diffusion_time": diffusion_time,
    "q_learning": q_learning,
    "q_learning_tasks": q_learning_tasks,
    "discount": discount,
    "laplacian": laplacian,
    "sampling": sampling,
    "proto_values": lambda lab: proto_value_study(lab.maze, lab.rng),
}
