"""An option under way: the same rule for collection, evaluation, playback and the wrapper."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...models.options import Choice, Eigenoptions

WAITING_STEPS = 128  # that do not count as stalling: a few tries at a gate
SETBACK = 0.3  # a value this far below the highest is a new start, as after a fall or a new plan


class OptionStep(NamedTuple):
    action: int
    goes_on: bool
    on_route: bool


@dataclass
class OptionRun:
    """Besides where its value is 0, an option ends after `patience` steps without a new highest value.

    A plan on states that look alike could otherwise loop for ever.
    """

    best_value: float = 0.0
    stalled: int = 0  # steps since that value
    waited: int = 0  # further steps, in which it waited for a safer moment
    last_tried: np.ndarray | None = None  # the RAM after the last action that look-ahead tried

    def begin(self) -> None:
        self.best_value, self.stalled, self.waited = 0.0, 0, 0

    def step(self, options: Eigenoptions, option: int, game: Any, patience: int | None) -> OptionStep:
        """`game` has `obs`, `life_lost` and, for look-ahead, `successors()`."""
        return self.follow(options.choose_in(game, option, self.last_tried), game.life_lost, patience)

    def follow(self, choice: Choice, life_lost: bool, patience: int | None) -> OptionStep:
        action, value, on_route, self.last_tried, waiting = choice
        if on_route:
            self.begin()
        elif life_lost or not SETBACK * self.best_value <= value <= self.best_value:
            self.best_value, self.stalled, self.waited = value, 0, 0
        elif waiting and self.waited < WAITING_STEPS:
            self.waited += 1
        else:
            self.stalled += 1
        return OptionStep(action, on_route or (value > 0 and self.stalled != patience), on_route)
