"""The rollout loop. Collection, training, evaluation and every baseline differ only in its policy."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol

import numpy as np

from ...models.options import TERMINATE
from ...models.transitions import NO_ACTION, NO_OPTION, STEP
from ...models.user_function import NOT_STORED
from ..envs.base import Game
from .trace import NOTE, Trace


@dataclass
class Seat:
    """One player's place in its episode. A policy serves many seats, so it leaves its memory with each."""

    index: int = 0
    episode: int = 0
    actions: list[int] = field(default_factory=list)  # of this episode; replaying them rebuilds the game
    option: int = NO_OPTION  # the option that chose the last action
    memories: dict[str, Any] = field(default_factory=dict)
    player: Any = field(default=None, metadata=NOT_STORED)  # a user's policy object, which outlasts the episode

    def memory[Memory](self, kind: type[Memory]) -> Memory:
        """This episode's instance of a policy's own memory class."""
        if (memory := self.memories.get(kind.__name__)) is None:
            memory = self.memories[kind.__name__] = kind()
        return memory


class Policy(Protocol):
    def act(self, game: Game, seat: Seat, random: Random) -> int:
        """A primitive action, or `TERMINATE` to end the rollout."""
        ...


def rollout(game: Game, policy: Policy, seat: Seat, random: Random) -> Iterator[float]:
    """Steps the game until its episode or the policy ends, and yields the game's reward after each step."""
    while not (game.terminated or game.truncated):
        action = policy.act(game, seat, random)
        if action == TERMINATE:
            return
        seat.actions.append(action)
        yield game.step(action)


def record(game: Game, policy: Policy, seat: Seat, random: Random, limit: int) -> Trace:
    """One stretch of at most `limit` steps."""
    states, cells, frames, rewards, steps = [game.obs], [game.cell()], [game.frames], [], []
    for _, reward in zip(range(limit), rollout(game, policy, seat, random), strict=False):
        steps.append((seat.actions[-1], seat.option, seat.index, game.terminated, game.truncated, game.life_lost))
        rewards.append(reward)
        states.append(game.obs)
        cells.append(game.cell())
        frames.append(game.frames)
    steps.append((NO_ACTION, NO_OPTION, seat.index, False, False, False))
    notes = np.zeros(len(states), NOTE)
    notes["cell"], notes["reward"][:-1], notes["frames"][:-1] = cells, rewards, np.diff(frames)
    return Trace(np.array(states), np.array(steps, STEP), notes)
