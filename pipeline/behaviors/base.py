"""What the cycle needs from a behavior: something that turns purposes and transitions into options."""

from abc import ABC, abstractmethod

import numpy as np

from ...models.objectives import Objective
from ...models.options import Eigenoptions
from ...models.purposes.base import Purposes
from ...models.transitions import Transitions


class Behavior(ABC):
    """A cycle is one call of `set_purposes`, then `rounds` calls of `learn`. Meanwhile the last round's options act."""

    rounds = 1
    objective: Objective  # what the options maximize

    @abstractmethod
    def set_purposes(self, purposes: Purposes, transitions: Transitions) -> None: ...

    @abstractmethod
    def options(self) -> Eigenoptions:
        """The options as they stand."""

    def learn(self, transitions: Transitions, round_index: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Returns a point of each learning curve, with a value for each option."""
        return {}

    def finish(self, purposes: Purposes, transitions: Transitions) -> None:  # noqa: B027
        """After the last cycle, whose options are for use and no longer for exploring."""

    def forget(self) -> None:  # noqa: B027
        """Old rows have left the store, so the others have moved."""

    def knowledge(self) -> dict:
        """What it takes from one cycle into the next."""
        return {}

    def load_knowledge(self, knowledge: dict) -> None:  # noqa: B027
        """Before `set_purposes` or `load_state`."""

    def state(self) -> dict | None:
        """What it has made of the present purposes. None if that cannot be stored."""
        return None

    def load_state(self, state: dict, purposes: Purposes) -> None:  # noqa: B027
        """In place of `set_purposes`."""
