"""The finished agent, for a plain Gymnasium loop. NumPy only."""

from dataclasses import dataclass
from random import Random
from typing import Any, Literal

import numpy as np

from .. import arrays
from ..options import NOOP, NeuralOptions
from .plan import Follower, Plan, drift

EPSILON = 0.002  # a network without any random action can stand still for good
IDLE_STEPS = 1000  # without a positive reward, after which a network has shown what it can do


@dataclass(frozen=True)
class Strategy:
    """What an agent plays by: a plan, or a Q-network with one head.

    Once it expects no more reward, it rests in a game that has penalties. In any other it tries again for the
    prizes that it missed, or drifts. Outside Atari there is no such point, since rewards need not be prizes.
    """

    guide: Plan | NeuralOptions
    actions: int
    afterwards: Literal["rest", "drift"] | None

    @property
    def kind(self) -> str:
        return "plan" if isinstance(self.guide, Plan) else "network"


class Agent:
    """Call `reset` before each episode, and `act` with what Gymnasium's last reset or step returned."""

    def __init__(self, strategy: Strategy, seed: int | None = None) -> None:
        self.strategy = strategy
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        guide = self.strategy.guide
        self._random, self._action, self._idle = Random(seed if seed is None else int(seed)), NOOP, 0
        self._player = Follower(guide, self._random) if isinstance(guide, Plan) else guide

    @property
    def exhausted(self) -> bool:
        """Whether it expects no more reward in this episode. It goes on acting all the same."""
        if isinstance(self._player, Follower):
            return self._player.finished
        return self._idle >= IDLE_STEPS and self.strategy.afterwards is not None

    def act(self, obs: Any, reward: float = 0.0, info: dict[str, Any] | None = None) -> int:
        """`reward` is that of the last step, and 0 after a reset."""
        player = self._player
        batch = np.asarray(obs)[None]
        batch = arrays.ram(batch, "obs") if isinstance(player, Follower) else player.inputs.checked(batch)
        return self.choose(batch[0], float(reward))

    def choose(self, obs: np.ndarray, reward: float) -> int:
        """`act`, for an observation that is known to be right."""
        strategy, player, random = self.strategy, self._player, self._random
        self._idle = 0 if reward > 0 else self._idle + 1
        if isinstance(player, Follower):
            action = player.act(obs, reward)
        elif self.exhausted:
            action = None
        else:
            action = random.randrange(strategy.actions) if random.random() < EPSILON else player.choose(obs, 0).action
        if strategy.afterwards == "rest" and self.exhausted:
            action = NOOP
        elif action is None:
            action = drift(self._action, strategy.actions, random)
        self._action = action
        return action
