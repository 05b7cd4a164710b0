"""Policies for the rollout loop. They are immutable; each keeps a memory of its own kind in the seat."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from ...conf.schema import ExploreConfig
from ...models.errors import InputError
from ...models.options import TERMINATE, Eigenoptions
from ...models.transitions import NO_OPTION
from ..envs.base import Game
from .loop import Policy, Seat
from .option_run import OptionRun

SHAKE = 0.2
# ζ(2) durations, cut at 10,000 steps as in Dabney et al. (2021).
_DURATION_WEIGHTS = np.cumsum(np.arange(1, 10_001) ** -2.0).tolist()


@dataclass(frozen=True)
class RandomPolicy:
    actions: int

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        return random.randrange(self.actions)

    def is_busy(self, seat: Seat) -> bool:
        return False


@dataclass
class HeldAction:
    action: int = 0
    repeats: int = 0  # further steps for which it is held

    def next(self, actions: int, random: Random) -> int:
        if self.repeats:
            self.repeats -= 1
        else:
            [self.repeats] = random.choices(range(len(_DURATION_WEIGHTS)), cum_weights=_DURATION_WEIGHTS)
            self.action = random.randrange(actions)
        return self.action


@dataclass(frozen=True)
class EzGreedy:
    """Repeats a random action for a heavy-tailed number of steps (Dabney et al., 2021, with ε = 1)."""

    actions: int

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        return seat.memory(HeldAction).next(self.actions, random)

    def is_busy(self, seat: Seat) -> bool:
        """Whether it is in the middle of a repetition."""
        return seat.memory(HeldAction).repeats > 0


@dataclass(frozen=True)
class ConstantAction:
    action: int

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        return self.action


@dataclass(frozen=True)
class RouteThenRandom:
    """Begins each episode with one of some fixed action sequences, taken in turn."""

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
        run = seat.memory(OptionRun)
        action, goes_on, _ = run.step(self.options, self.option, game, self.patience)
        seat.option = self.option if goes_on else NO_OPTION
        if not goes_on:
            run.begin()
        return action if goes_on else self.otherwise


def draw_option(options: Eigenoptions, game: Game, greed: float, random: Random) -> int:
    """With a chance that grows as the option's value here to the power `greed`."""
    if greed and not options.looks_ahead and (values := options.choices(game.obs)[1].clip(0)).any():
        return random.choices(range(len(options)), ((values / values.max()) ** greed).tolist())[0]
    return random.randrange(len(options))


@dataclass
class Excursion:
    """An option, and the stretch of εz-greedy after it."""

    option: int = NO_OPTION
    run: OptionRun = field(default_factory=OptionRun)
    wandering: int = 0  # steps left of the stretch
    held: HeldAction = field(default_factory=HeldAction)

    @property
    def is_over(self) -> bool:
        return self.option == NO_OPTION and not self.wandering


@dataclass(frozen=True)
class OptionExplorer:
    """A random option until it ends or is cut, then a stretch of εz-greedy, and again."""

    options: Eigenoptions
    actions: int
    config: ExploreConfig

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        config, now = self.config, seat.memory(Excursion)
        if game.life_lost:
            now.wandering = 0
        if now.is_over:
            now.option = draw_option(self.options, game, config.greed, random)
            now.run.begin()
        seat.option = now.option
        if now.option != NO_OPTION:
            action, goes_on, on_route = now.run.step(self.options, now.option, game, config.patience)
            # One step off a stored path would lose it for good.
            if on_route:
                return action
            if goes_on and random.random() * config.option_steps >= 1:
                return random.randrange(self.actions) if random.random() < config.epsilon else action
            seat.option = now.option = NO_OPTION
            # An option that stalled is short of its goal, and needs only a shake.
            length = config.wander_steps * (SHAKE if now.run.stalled == config.patience else 1)
            now.wandering, now.held = 1 + int(length * random.expovariate(1)), HeldAction()
            # The unknown most often lies straight on.
            if config.momentum and seat.actions and random.random() < config.momentum:
                now.held = HeldAction(seat.actions[-1], now.wandering)
        now.wandering -= 1
        return now.held.next(self.actions, random)

    def is_busy(self, seat: Seat) -> bool:
        """Whether it is in the middle of an option or of the stretch after it."""
        return not seat.memory(Excursion).is_over


@dataclass(frozen=True)
class UserPolicy:
    """A user's class. Each game has an instance of its own, so what it remembers does not depend on the workers."""

    name: str
    build: Callable[[int], Any]
    actions: int

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        if seat.player is None:
            seat.player = self.build(self.actions)
        action = seat.player.act(game, seat, random)
        try:
            if 0 <= (number := operator.index(action)) < self.actions:
                return number
        except TypeError:
            pass
        raise InputError(f"{self.name} gave the action {action!r}, but actions are 0 to {self.actions - 1}.")


BASELINES: dict[str, Callable[[int], Policy]] = {"random": RandomPolicy, "ez_greedy": EzGreedy}
