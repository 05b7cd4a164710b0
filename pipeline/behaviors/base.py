"""What the train stage needs from a behavior."""

from abc import ABC, abstractmethod

import numpy as np

from ...models.options import Eigenoptions
from ...models.transitions import Transitions
from ..artifacts import Discovery


class Behavior(ABC):
    """A cycle is one call of `aim`, then `rounds` calls of `learn`. Meanwhile the last round's options act."""

    rounds = 1

    @abstractmethod
    def aim(self, discovery: Discovery, transitions: Transitions) -> None:
        """Takes new purposes."""

    @abstractmethod
    def options(self) -> Eigenoptions:
        """The options as they stand."""

    def learn(self, transitions: Transitions, round_index: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Returns a point of each learning curve, with a value for each option."""
        return {}

    def forget(self) -> None:  # noqa: B027
        """Old rows have left the store, so the others have moved."""

    def state(self) -> dict:
        return {}

    def load_state(self, state: dict, discovery: Discovery) -> None:  # noqa: B027
        """Goes on from `state`, in which the purposes were those of `discovery`."""


def signed_purposes(count: int, both_signs: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each option's purpose and sign. With both, option 2k climbs purpose k and option 2k + 1 descends it."""
    signs = [1, -1] if both_signs else [1]
    return np.repeat(np.arange(count), len(signs)), np.tile(signs, count)
