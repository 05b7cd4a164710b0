"""What the pipeline needs from an environment."""

from abc import ABC, abstractmethod
from contextlib import closing
from typing import Any, Protocol

import numpy as np

from ...models.features.maps import Features
from ...models.transitions import Transitions


class Game(Protocol):
    """One running copy of an environment. An episode is a function of its seed and its actions."""

    obs: np.ndarray
    terminated: bool
    truncated: bool
    life_lost: bool
    frames: int  # all that this copy has emulated, look-ahead included

    def reset(self, seed: int) -> None: ...

    def step(self, action: int) -> float:
        """Returns the environment's own reward, which is for evaluation only."""
        ...

    def cell(self) -> int:
        """Where the player is, for evaluation only; 0 if the environment does not say."""
        ...

    def snapshot(self) -> Any: ...

    def restore(self, snapshot: Any) -> None: ...

    def screen(self) -> np.ndarray: ...

    def close(self) -> None: ...


class World(ABC):
    """A small description of an environment, from which workers build their games."""

    name: str
    frame_skip: int

    has_ram = False

    @property
    def first_action(self) -> int:
        """The environment's own number for action 0."""
        return 0

    @property
    @abstractmethod
    def checksum(self) -> str:
        """Changes when the ROM or the layout does."""

    @property
    @abstractmethod
    def action_names(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def features(self) -> Features:
        """How a network reads an observation. It is also the default φ, except in very large discrete spaces."""

    @property
    def state_count(self) -> int:
        """The number of observations if they are discrete, and otherwise 0."""
        return 0

    @property
    def cell_name(self) -> str | None:
        """What `cells` counts. None where the player's position must first be found."""
        return "state"

    @property
    def code(self) -> list[Any]:
        """What builds an environment that is not ours: classes or functions, and their arguments."""
        return []

    @property
    def description(self) -> dict[str, Any]:
        """For a run's manifest."""
        return {"name": self.name, "checksum": self.checksum, "actions": list(self.action_names)}

    @property
    def example(self) -> np.ndarray:
        """An observation, as a run stores it."""
        with closing(self.make_game()) as game:
            game.reset(0)
            return game.obs

    @abstractmethod
    def make_game(self) -> Game: ...

    def cells(self, states: np.ndarray, recorded: np.ndarray) -> np.ndarray:
        """The unit in which coverage is counted, for each state. `recorded` is what `Game.cell` said."""
        return states

    def rooms(self, cells: np.ndarray) -> np.ndarray | None:
        """The room of each cell, if the environment has rooms."""
        return None

    @abstractmethod
    def stored(self, observations: Any, name: str) -> np.ndarray:
        """A user's batch of observations, checked and as a run stores them."""

    def original(self, state: np.ndarray) -> Any:
        """A stored state as the environment gave it."""
        return state.copy() if state.ndim else int(state)

    def may_be(self, gymnasium_id: str) -> bool:
        """Whether the environment of that id can be this one."""
        return True

    def mismatch(self, transitions: Transitions) -> str | None:
        """Why a user's recording cannot be from this environment, if that can be told."""
        return None
