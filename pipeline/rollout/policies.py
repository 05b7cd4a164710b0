"""Policies for the rollout loop. They are immutable; what they remember lives in the seat."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np

from ...conf.schema import ExploreConfig
from ...models.options import TERMINATE, Eigenoptions, LookaheadOptions
from ...models.transitions import NO_OPTION
from ..envs.atari import AtariGame
from ..envs.base import Game
from .loop import Policy, Seat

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
        action, value = option_choice(self.options, self.option, game, seat)
        afresh = game.life_lost or bool(self.options.route_step(game.obs, self.option))
        goes_on = not has_stalled(seat, value, afresh, self.patience) and value > 0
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
            # One step off a stored path would lose it for good.
            if step := self.options.route_step(game.obs, seat.option):
                seat.best_value = 0.0
                return step[0]
            action, value = option_choice(self.options, seat.option, game, seat)
            stalled = has_stalled(seat, value, game.life_lost, config.patience)
            if value > 0 and not stalled and random.random() * config.option_steps >= 1:
                return random.randrange(self.actions) if random.random() < config.epsilon else action
            seat.option, seat.repeats = NO_OPTION, 0
            seat.countdown = 1 + int(config.wander_steps * random.expovariate(1))
            # The unknown most often lies straight on.
            if config.momentum and seat.actions and random.random() < config.momentum:
                seat.repeats = seat.countdown
        seat.countdown -= 1
        return EzGreedy(self.actions).act(game, seat, random)


def has_stalled(seat: Seat, value: float, afresh: bool, patience: int | None) -> bool:
    """Whether `patience` steps have passed without a new highest value. A plan on aliased states can loop."""
    if value > seat.best_value or afresh:
        seat.best_value, seat.countdown = value, patience or -1
    seat.countdown -= 1
    return seat.countdown == 0


def option_choice(options: Eigenoptions, option: int, game: Game, seat: Seat) -> tuple[int, float]:
    """The option's action in the game as it stands, and its value. The option ends unless that is positive."""
    if not isinstance(options, LookaheadOptions):
        return options.choose(game.obs, option)
    assert isinstance(game, AtariGame)
    successors, last_tried = game.successors(), seat.last_tried
    seat.last_tried = successors[-1]
    return options.choose_among(successors, game.obs, option, last_tried)


BASELINES: dict[str, Callable[[int], Policy]] = {"random": RandomPolicy, "ez_greedy": EzGreedy}
