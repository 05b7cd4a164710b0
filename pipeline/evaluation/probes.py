"""Single runs of policies from given states."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from ..envs.base import Game
from ..progress import progress
from ..rollout.loop import Policy, Seat, record
from ..rollout.policies import RandomPolicy
from ..rollout.trace import Trace
from ..rollout.workers import GameRack, Workers
from ..seeds import derive_seed

START_DEPTH = 400  # most random steps before a held-out state
POLICIES_IN_A_TASK = 20


@dataclass(frozen=True)
class Start:
    """A state, as the way to it. An empty route is the reset."""

    seed: int
    index: int
    route: Sequence[int]

    def enter(self, game: Game) -> None:
        game.reset(derive_seed(self.seed, self.index))
        for action in self.route:
            game.step(action)


def held_out_starts(workers: Workers, count: int, seed: int) -> list[Start]:
    """States part-way through random episodes that no other stage has played."""
    return list(workers.map(_walk, [(seed, index, count) for index in range(count)]))


def _walk(rack: GameRack, task: tuple[int, int, int]) -> Start:
    """The starts are evenly spread over `START_DEPTH` steps, or over the episode if it ends before the start."""
    seed, index, count = task
    share, policy = (2 * index + 1) / (2 * count), RandomPolicy(len(rack.world.action_names))
    [walk] = _run_from(rack, (Start(seed, index, []), [policy], int(share * START_DEPTH)))
    route, ended = walk.transitions.action.tolist(), (walk.steps["terminated"] | walk.steps["truncated"]).any()
    return Start(seed, index, route[: int(share * len(route))] if ended else route)


def run_policies(
    workers: Workers, policies: Sequence[Policy], starts: Sequence[Start], steps: int, label: str
) -> list[list[Trace]]:
    """The run of each policy from each start, [policy][start]."""
    # Policies share a task only where they share the cost of a route.
    size = POLICIES_IN_A_TASK if any(start.route for start in starts) else 1
    tasks = [(start, policies[i : i + size], steps) for start in starts for i in range(0, len(policies), size)]
    runs = [run for part in progress(label, len(tasks), "tasks", workers.map(_run_from, tasks)) for run in part]
    return [runs[index :: len(policies)] for index in range(len(policies))]


def _run_from(rack: GameRack, task: tuple[Start, Sequence[Policy], int]) -> list[Trace]:
    start, policies, steps = task
    runs = []
    with rack.borrow() as game:
        start.enter(game)
        snapshot = game.snapshot()
        for policy in policies:
            game.restore(snapshot)
            random = Random(derive_seed(start.seed, start.index, len(start.route)))
            runs.append(record(game, policy, Seat(start.index), random, steps))
    return runs


def score(episode: Trace) -> float:
    return float(episode.notes["reward"].sum(dtype=np.float64))
