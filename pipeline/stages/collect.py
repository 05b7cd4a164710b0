"""Collect: play without reward until T has enough distinct rows."""

import logging

import numpy as np

from ...conf.schema import CollectConfig
from ...models.purposes.differences import fingerprints
from ...models.transitions import NO_ACTION, NO_OPTION, STEP
from ..envs.base import World
from ..envs.maze import Maze
from ..envs.paper import PAPER_GAMES
from ..progress import progress
from ..rollout.arena import ROUND_STEPS, Arena
from ..rollout.loop import Policy
from ..rollout.policies import BASELINES, RouteThenRandom
from ..rollout.trace import NOTE, GrowingTrace, Trace
from ..rollout.workers import Workers
from ..seeds import draw_seed

log = logging.getLogger(__name__)


def collect(
    workers: Workers, config: CollectConfig, games: int, rng: np.random.Generator, show_progress: bool = True
) -> Trace:
    world = workers.world
    if config.policy == "exhaustive":
        assert isinstance(world, Maze)
        return every_move(world)

    policy, steps_left = _policy(world, config), config.frames // world.frame_skip
    wanted = config.rows or steps_left
    store: GrowingTrace | None = None
    seen = np.zeros(1, np.uint64)  # the row of zeros, which does not count
    found = 0
    with Arena(workers, draw_seed(rng), games) as arena, progress("collect" * show_progress, wanted, "rows") as bar:
        while steps_left and found < wanted:
            # A step adds one row at most, so a round this long cannot overshoot by much.
            steps = min(steps_left, max(wanted - found, 32 * games), max(ROUND_STEPS, wanted // 20))
            played = arena.start(policy, steps)()
            # Reserving for a few steps to a row is free, and saves a copy.
            store = store or GrowingTrace(played[:0], 2 * min(steps_left, 4 * wanted))
            store.extend(played)
            steps_left -= steps
            if config.rows:
                seen = np.union1d(seen, fingerprints(played.transitions, world.features))
            found = len(seen) - 1 if config.rows else found + steps
            bar.update(min(found, wanted) - bar.n)
    if found < wanted:
        log.warning(
            f"The budget collect.frames={config.frames:,} ended with {found:,} of {wanted:,} distinct rows; "
            "going on with those."
        )
    assert store is not None
    return store.trace.sort_by_game()


def every_move(maze: Maze) -> Trace:
    """Each move from each state as an episode of one step, so that TᵀT is exactly 2L."""
    state, action = np.indices(maze.moves.shape).reshape(2, -1)
    states = np.column_stack([state, maze.moves.ravel()]).ravel()
    steps, notes = np.zeros(len(states), STEP), np.zeros(len(states), NOTE)
    steps["option"] = NO_OPTION
    steps["action"][::2], steps["action"][1::2], steps["truncated"][::2] = action, NO_ACTION, True
    notes["cell"], notes["frames"][::2] = states, 1
    return Trace(states, steps, notes)


def _policy(world: World, config: CollectConfig) -> Policy:
    actions = len(world.action_names)
    if config.policy == "paper_starts":
        return RouteThenRandom(PAPER_GAMES[world.name].start_routes(world.action_names), actions)
    return BASELINES[config.policy](actions)
