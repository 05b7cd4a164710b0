"""The explorer that moves on as soon as it gets nowhere, which it tells from the purposes' potentials."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from ...conf.schema import ExploreConfig
from ...models.objectives import Objective
from ...models.options import Eigenoptions
from ...models.purposes.base import Purposes
from ...models.transitions import NO_OPTION
from ..envs.base import Game
from .loop import Seat
from .policies import Excursion, HeldAction, OptionExplorer, draw_option

RADIUS = 8.0  # of a place, in root-mean-square rewards: a few steps of walking


@dataclass
class Trail:
    """The places of one excursion. A point has a coordinate for each purpose: its potential."""

    places: np.ndarray | None = None  # [places, purposes]
    idle: int = 0  # steps since the last new place
    held_for: int = 0  # steps since the held action was drawn

    def visit(self, point: np.ndarray) -> None:
        self.idle += 1
        if self.places is None:
            self.places, self.idle = point[None], 0
        elif np.square(self.places - point).sum(axis=1).min() > RADIUS**2:
            self.places, self.idle = np.vstack([self.places, point]), 0


@dataclass(frozen=True)
class StallingExplorer:
    """Like `OptionExplorer`, but an option or a held action ends after `stall` steps without a new place.

    A held action that does find new places goes on after its stretch.
    """

    options: Eigenoptions
    actions: int
    config: ExploreConfig
    purposes: Purposes
    objective: Objective  # of one option for each purpose

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        config, now, trail = self.config, seat.memory(Excursion), seat.memory(Trail)
        assert config.stall
        point = self.objective.potentials(np.asarray(game.obs)[None], self.purposes)[0]
        trail.visit(point)
        if not self.is_busy(seat):
            now.option = draw_option(self.options, game, config.greed, random)
            trail.places, trail.idle = point[None], 0
            now.run.begin()
        if now.option != NO_OPTION:
            action, goes_on, _ = now.run.step(self.options, now.option, game, config.patience)
            if goes_on and trail.idle < config.stall and random.random() * config.option_steps >= 1:
                seat.option = now.option
                return random.randrange(self.actions) if random.random() < config.epsilon else action
            seat.option = now.option = NO_OPTION
            now.wandering, now.held = 1 + int(config.wander_steps * random.expovariate(1)), HeldAction()
            trail.held_for = 0
            # An option stops short of a door, since a jump never pays.
            if seat.actions and random.random() < config.momentum:
                now.held = HeldAction(seat.actions[-1], max(now.wandering, config.option_steps))
        if not now.held.repeats or min(trail.idle, trail.held_for) >= config.stall:
            now.held.repeats = trail.held_for = 0
        now.wandering, trail.held_for = max(now.wandering - 1, 0), trail.held_for + 1
        return now.held.next(self.actions, random)

    def is_busy(self, seat: Seat) -> bool:
        """Whether it is in the middle of an option, of the stretch after it, or of a held action that finds places."""
        now, trail = seat.memory(Excursion), seat.memory(Trail)
        return not now.is_over or (now.held.repeats > 0 and trail.idle < min(trail.held_for, self.config.stall or 0))


def option_explorer(
    options: Eigenoptions, actions: int, config: ExploreConfig, purposes: Purposes, objective: Objective
) -> OptionExplorer | StallingExplorer:
    if not (config.stall and options.learned):
        return OptionExplorer(options, actions, config)
    # The explorer travels to the workers in each round, and T is large.
    purposes = replace(purposes, rows=None, kept_rows=None)
    return StallingExplorer(options, actions, config, purposes, objective.subset(np.flatnonzero(options.sign > 0)))
