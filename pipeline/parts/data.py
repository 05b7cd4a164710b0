"""Where the first transitions come from: a policy's play, every move of a maze, or a recording."""

import hashlib
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...conf.schema import CollectConfig
from ...models.errors import InputError, require
from ...models.transitions import NO_ACTION, NO_OPTION, STEP, Transitions
from ..envs.atari import Atari
from ..envs.base import World
from ..envs.maze import Maze
from ..envs.paper import PAPER_GAMES
from ..progress import progress
from ..rollout.arena import ROUND_STEPS, Arena
from ..rollout.policies import BASELINES, RouteThenRandom
from ..rollout.trace import NOTE, GrowingTrace, Trace
from ..rollout.workers import Workers
from ..seeds import draw_seed
from .policies import NamedPolicy, named_policy
from .recordings import read_recording
from .user_code import Inherited

log = logging.getLogger(__name__)

POLICY, DATA = "collect.policy", "collect.data"
STEPS_TO_A_ROW = 4  # in most games


@dataclass(frozen=True)
class RowKeys:
    """Gives each transition a number for its row of T, and 0 for a row of zeros."""

    of: Callable[[Transitions], np.ndarray]
    lasting: bool  # False where φ is fitted, so that more data changes the earlier rows


class Data(ABC):
    played = True  # by this run, step after step. Nothing else counts as coverage
    start_routes: list[list[int]] | None = None  # the actions that lead to its start states

    @property
    @abstractmethod
    def steps(self) -> int:
        """About how many there will be."""

    @abstractmethod
    def collect(self, workers: Workers, rows: RowKeys, rng: np.random.Generator) -> Trace: ...

    def fingerprints(self) -> dict[str, str]:
        return {}


def data_source(config: CollectConfig, world: World, games: int, inherited: Inherited) -> Data:
    if config.data is not None:
        return Recording(config.data, world, inherited)
    if config.policy == "exhaustive":
        if not isinstance(world, Maze):
            raise InputError("collect.policy=exhaustive needs env=maze.")
        return EveryMove(world)
    require(config.frames >= world.frame_skip, f"collect.frames={config.frames} is less than one step.")
    return (PaperStarts if config.policy == "paper_starts" else Play)(config, world, games, inherited)


class Play(Data):
    """Play without reward, until T has enough distinct rows."""

    label = "collect"

    def __init__(self, config: CollectConfig, world: World, games: int, inherited: Inherited) -> None:
        self._config, self._world, self._games, self._inherited = config, world, games, inherited

    @cached_property
    def _player(self) -> NamedPolicy:
        return named_policy(POLICY, self._config.policy, self._world, self._inherited, ["paper_starts", "exhaustive"])

    @property
    def steps(self) -> int:
        budget = self._config.frames // self._world.frame_skip
        return min(budget, STEPS_TO_A_ROW * (self._config.rows or budget))

    def fingerprints(self) -> dict[str, str]:
        if POLICY in self._inherited.keys and self._config.policy not in BASELINES:
            return {key: value for key, value in self._inherited.fingerprints.items() if key == POLICY}
        return self._player.fingerprints

    def collect(self, workers: Workers, rows: RowKeys, rng: np.random.Generator) -> Trace:
        config, games, policy = self._config, self._games, self._player.policy
        left = config.frames // self._world.frame_skip
        wanted, found, store = config.rows or left, 0, None
        seen = np.zeros(1, np.uint64)  # the row of zeros, which does not count
        with Arena(workers, draw_seed(rng), games) as arena, progress(self.label, wanted, "rows") as bar:
            while left and found < wanted:
                # A step adds one row at most, so a round this long cannot overshoot by much.
                steps = min(max(wanted - found, 32 * games), max(ROUND_STEPS, wanted // 20))
                if config.rows and not rows.lasting:
                    # Each count fits φ again, so there must be few.
                    steps = max(wanted - found, len(store.trace) // 2 if store else 32 * games)
                played = arena.start(policy, steps := min(steps, left))()
                # Reserved memory is free, and saves a copy.
                store = store or GrowingTrace(played[:0], 2 * self.steps)
                store.extend(played)
                left -= steps
                if config.rows and rows.lasting:
                    seen = np.union1d(seen, rows.of(played.transitions))
                elif config.rows:
                    seen = np.union1d(seen[:1], rows.of(deepcopy(store.trace).sort_by_game().transitions))
                found = len(seen) - 1 if config.rows else found + steps
                bar.update(min(found, wanted) - bar.n)
        if found < wanted:
            log.warning(
                f"The budget collect.frames={config.frames:,} ended with {found:,} of {wanted:,} distinct rows; "
                "going on with those."
            )
        assert store is not None
        return store.trace.sort_by_game()


class PaperStarts(Play):
    def __init__(self, config: CollectConfig, world: World, games: int, inherited: Inherited) -> None:
        require(
            isinstance(world, Atari) and world.name in PAPER_GAMES and (world.frame_skip, world.sticky) == (1, 0),
            f"The paper's start states are for {', '.join(PAPER_GAMES)}, with env.frame_skip=1 and env.sticky=0.",
        )
        super().__init__(config, world, games, Inherited())
        self.start_routes = PAPER_GAMES[world.name].start_routes(world.action_names)
        self._player = NamedPolicy(RouteThenRandom(self.start_routes, len(world.action_names)))


@dataclass(frozen=True)
class EveryMove(Data):
    maze: Maze

    played = False

    @property
    def steps(self) -> int:
        return self.maze.moves.size

    def collect(self, workers: Workers, rows: RowKeys, rng: np.random.Generator) -> Trace:
        return every_move(self.maze)


def every_move(maze: Maze) -> Trace:
    """Each move from each state as an episode of one step, so that TᵀT is exactly 2L."""
    state, action = np.indices(maze.moves.shape).reshape(2, -1)
    states = np.column_stack([state, maze.moves.ravel()]).ravel()
    steps, notes = np.zeros(len(states), STEP), np.zeros(len(states), NOTE)
    steps["option"] = NO_OPTION
    steps["action"][::2], steps["action"][1::2], steps["truncated"][::2] = action, NO_ACTION, True
    notes["cell"], notes["frames"][::2] = states, 1
    return Trace(states, steps, notes)


class Recording(Data):
    played = False

    def __init__(self, source: str, world: World, inherited: Inherited) -> None:
        self._source, self._world = source, world
        # The run of `start_from` has the data, whatever became of the file.
        self._stored = inherited.fingerprints.get(DATA) if DATA in inherited.keys else None

    @cached_property
    def _transitions(self) -> Transitions:
        return read_recording(self._source, self._world)

    @cached_property
    def _checksum(self) -> str:
        return hashlib.sha256(self._transitions.states.tobytes() + self._transitions.steps.tobytes()).hexdigest()

    @property
    def steps(self) -> int:
        return 0 if self._stored else len(self._transitions)

    def fingerprints(self) -> dict[str, str]:
        return {DATA: self._stored or self._checksum}

    def collect(self, workers: Workers, rows: RowKeys, rng: np.random.Generator) -> Trace:
        require(
            self._stored in (None, self._checksum),
            f"{self._source} has changed since the run of start_from read it. Give {DATA} in the command too.",
        )
        transitions = self._transitions
        notes = np.zeros(len(transitions.steps), NOTE)
        notes["frames"][transitions.sources] = self._world.frame_skip
        return Trace(transitions.states, transitions.steps, notes)
