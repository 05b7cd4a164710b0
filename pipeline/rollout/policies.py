"""Policies for the rollout loop. They are immutable; what they remember lives in the seat."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np

from ...conf.schema import ExploreConfig
from ...models.options import TERMINATE, Eigenoptions
from ...models.transitions import NO_OPTION
from ..envs.base import Game
from .loop import Policy, Seat
from .option_step import option_step

# ζ(2) durations, cut at 10,000 steps as in Dabney et al. (2021).
_DURATION_WEIGHTS = np.cumsum(np.arange(1, 10_001) ** -2.0).tolist()


@dataclass(frozen=True)
class RandomPolicy:
    actions: int

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        return random.randrange(self.actions)


@dataclass(frozen=True)
class EzGreedy:
    """Repeats a random action for a heavy-tailed number of steps (Dabney et al., 2021, with ε = 1)."""

    actions: int

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        if seat.repeats:
            seat.repeats -= 1
            return seat.actions[-1]
        [seat.repeats] = random.choices(range(len(_DURATION_WEIGHTS)), cum_weights=_DURATION_WEIGHTS)
        return random.randrange(self.actions)


@dataclass(frozen=True)
class ConstantAction:
    action: int

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        return self.action


@dataclass(frozen=True)
class RouteThenRandom:
    """Begins each episode with one of some fixed routes, taken in turn."""

    routes: list[list[int]]
    actions: int

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        route = self.routes[(seat.index + seat.episode) % len(self.routes)]
        return route[len(seat.actions)] if len(seat.actions) < len(route) else random.randrange(self.actions)


@dataclass(frozen=True)
class FollowOption:
    """One option. Where it ends, the policy takes `otherwise`, which is to stop unless an action is given."""

    options: Eigenoptions
    option: int
    otherwise: int = TERMINATE
    patience: int | None = None

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        action, goes_on, _ = option_step(self.options, self.option, game, seat, self.patience)
        seat.option = self.option if goes_on else NO_OPTION
        return action if goes_on else self.otherwise


@dataclass(frozen=True)
class OptionExplorer:
    """A random option until it ends or is cut, then a stretch of εz-greedy, and again."""

    options: Eigenoptions
    actions: int
    config: ExploreConfig

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        config = self.config
        if seat.option == NO_OPTION and not seat.countdown:
            seat.option, seat.best_value = random.randrange(len(self.options)), 0.0
        if seat.option != NO_OPTION:
            action, goes_on, on_route = option_step(self.options, seat.option, game, seat, config.patience)
            # One step off a stored path would lose it for good.
            if on_route:
                return action
            if goes_on and random.random() * config.option_steps >= 1:
                return random.randrange(self.actions) if random.random() < config.epsilon else action
            seat.option, seat.repeats = NO_OPTION, 0
            seat.countdown = 1 + int(config.wander_steps * random.expovariate(1))
            # The unknown most often lies straight on.
            if config.momentum and seat.actions and random.random() < config.momentum:
                seat.repeats = seat.countdown
        seat.countdown -= 1
        return EzGreedy(self.actions).act(game, seat, random)


BASELINES: dict[str, Callable[[int], Policy]] = {"random": RandomPolicy, "ez_greedy": EzGreedy}
