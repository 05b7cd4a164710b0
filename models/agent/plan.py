"""A plan for a whole episode: prizes in order, and the way to each. NumPy only."""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from ..features.maps import UNKNOWN
from ..options import NOOP, is_wait
from ..ram.cells import Cells
from .prizes import Prizes

PATIENCE = 40  # steps without a new highest value, after which the player is stuck
SETBACK = 0.7  # a value this far below the highest is a new start, as after a lost life
SHAKE_STEPS = 12  # the most steps of one random action that free a stuck player
STALLS = 6  # times stuck, or
LEG_STEPS = 1000  # steps in all, after which a prize is left for later
ATTEMPTS = 2
STRAIGHT_ON = 0.75


@dataclass(frozen=True)
class Plan:
    places: Cells
    prizes: Prizes
    itinerary: np.ndarray  # the prizes to collect, in order
    way: np.ndarray  # for each of those, its row in the tables
    actions: np.ndarray  # [ways, places]
    values: np.ndarray  # [ways, places], 0 where no way is known
    action_count: int
    # As in `TimedOptions`. Plans up to release 0.3.0 never wait.
    clock: np.ndarray | None = None  # [places]
    waits: np.ndarray | None = None  # [ways, places]

    def action(self, obs: np.ndarray, way: int, place: int) -> int:
        if (
            self.clock is None
            or self.waits is None
            or not is_wait(obs, self.clock.item(place), self.waits.item(way, place))
        ):
            return self.actions.item(way, place)
        return NOOP


class Leg(NamedTuple):
    prize: int
    way: int
    failures: int


def drift(last_action: int, actions: int, random: Random) -> int:
    """For where no way is known. Going straight on most often leads back to a known place."""
    return last_action if random.random() < STRAIGHT_ON else random.randrange(actions)


class Follower:
    """Follows a plan through one episode. A prize that it cannot reach goes to the end of the line."""

    def __init__(self, plan: Plan, random: Random) -> None:
        self._plan, self._random = plan, random
        self._legs = [Leg(prize, way, 0) for prize, way in zip(plan.itinerary.tolist(), plan.way.tolist(), strict=True)]
        self._last_obs, self._action, self._held = np.empty(0), 0, 0
        self._begin_leg()

    @property
    def finished(self) -> bool:
        """Whether each prize is collected, or has had its attempts."""
        return not self._legs or self._legs[0].failures >= ATTEMPTS

    def act(self, obs: np.ndarray, reward: float) -> int | None:
        """The next action, given the last step's reward; None once all the prizes are collected."""
        if reward > 0 and len(self._last_obs):
            self._tick_off(self._plan.prizes.identify(self._last_obs, reward))
        if self._legs and (self._stalls >= STALLS or self._steps >= LEG_STEPS):
            prize, way, failures = self._legs.pop(0)
            self._legs.append(Leg(prize, way, failures + 1))
            self._begin_leg()
        if not self._legs:
            return None
        self._last_obs, self._steps = obs.copy(), self._steps + 1
        if self._held:
            self._held -= 1
        else:
            self._action = self._choose(obs)
        return self._action

    def _choose(self, obs: np.ndarray) -> int:
        plan, random, way = self._plan, self._random, self._legs[0].way
        place = plan.places.index_of(obs)
        value = plan.values.item(way, place) * (place != UNKNOWN)
        self._waited += 1
        if value > self._best or 0 < value < SETBACK * self._best:
            self._best, self._waited = value, 0
        if self._waited >= PATIENCE:
            self._best, self._waited, self._stalls = 0.0, 0, self._stalls + 1
            self._held = random.randrange(SHAKE_STEPS)
            return random.randrange(plan.action_count)
        if value:
            return plan.action(obs, way, place)
        return drift(self._action, plan.action_count, random)

    def _tick_off(self, prize: int) -> None:
        waiting = [leg.prize for leg in self._legs]
        if prize in waiting:
            del self._legs[waiting.index(prize)]
            if prize == waiting[0]:
                self._begin_leg()

    def _begin_leg(self) -> None:
        self._best, self._waited, self._stalls, self._steps = 0.0, 0, 0, 0
