"""Whole episodes of a strategy, with or without exploring."""

from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ...models.agent.agent import IDLE_STEPS, Agent, Strategy
from ...models.options import TERMINATE
from ..envs.base import Game
from ..rollout.loop import Seat, record
from ..rollout.policies import EzGreedy, OptionExplorer, RandomPolicy
from ..rollout.trace import Trace
from ..rollout.workers import GameRack
from ..seeds import derive_seed

EXPLORING_STEPS = 2000  # without a reward, after which exploring gives way to a new episode

Explorer = OptionExplorer | EzGreedy | RandomPolicy


@dataclass(frozen=True)
class Outing:
    """An episode to play: the strategy until it is exhausted, and then the explorer, if there is one."""

    strategy: Strategy
    seed: int
    limit: int  # steps
    explorer: Explorer | None = None
    epsilon: float = 0.0  # chance in each step that the explorer takes over early, for one option or repetition

    def agent(self) -> Agent:
        return Agent(self.strategy, derive_seed(self.seed, "agent"))


class Outcome(NamedTuple):
    trace: Trace
    score: float  # of the strategy's part
    complete: bool  # the limit did not cut that part short


class Paying:
    """A game that also shows the last step's reward, which the policies of discovery must not see."""

    def __init__(self, game: Game) -> None:
        self._game, self.reward = game, 0.0

    def step(self, action: int) -> float:
        self.reward = self._game.step(action)
        return self.reward

    def __getattr__(self, name: str) -> Any:
        return getattr(self._game, name)


class _Player:
    """The policy of one outing."""

    def __init__(self, outing: Outing) -> None:
        self._outing, self._agent = outing, outing.agent()
        self.handed_over: int | None = None  # the step from which the score is the explorer's
        self.stopped, self._last_event = False, 0

    def act(self, game: Any, seat: Seat, random: Random) -> int:
        outing, explorer, step = self._outing, self._outing.explorer, len(seat.actions)
        if self.handed_over is None:
            action = self._agent.choose(game.obs, game.reward)
            if not self._agent.exhausted or game.reward < 0:
                self._last_event = step
            if explorer is None:
                # Resting may cost points, and those belong to the score.
                quiet = IDLE_STEPS if outing.strategy.afterwards == "rest" else 1
                self.stopped = step - self._last_event >= quiet
                return TERMINATE if self.stopped else action
            if not self._agent.exhausted:
                strays = explorer.is_busy(seat) or random.random() < outing.epsilon
                return explorer.act(game, seat, random) if strays else action
            self.handed_over = self._last_event = step
        assert explorer
        if game.reward > 0:
            self._last_event = step
        # A long way there deserves a long stay.
        self.stopped = step - self._last_event >= max(EXPLORING_STEPS, self.handed_over)
        return TERMINATE if self.stopped else explorer.act(game, seat, random)


def play(rack: GameRack, outing: Outing) -> Outcome:
    """Takes at least one step."""
    player = _Player(outing)
    with rack.borrow() as game:
        game.reset(outing.seed)
        paying: Any = Paying(game)
        trace = record(paying, player, Seat(), Random(derive_seed(outing.seed, "explorer")), outing.limit)
        complete = player.handed_over is not None or player.stopped or game.terminated or game.truncated
    trace.end_episodes()
    return Outcome(trace, float(trace.notes["reward"][: player.handed_over].sum(dtype=np.float64)), complete)


def fresh_score(rack: GameRack, outing: Outing) -> float:
    """The score of the agent alone, up to the episode's own end. Nothing else is kept."""
    agent, score, reward = outing.agent(), 0.0, 0.0
    with rack.borrow() as game:
        game.reset(outing.seed)
        for _ in range(outing.limit):
            score += (reward := game.step(agent.choose(game.obs, reward)))
            if game.terminated or game.truncated:
                break
    return score
