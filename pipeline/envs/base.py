"""What the pipeline needs from an environment."""

from typing import Any, Protocol

import numpy as np

from ...models.features.maps import Features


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
        """The unit in which coverage is counted, for evaluation only."""
        ...

    def snapshot(self) -> Any: ...

    def restore(self, snapshot: Any) -> None: ...

    def screen(self) -> np.ndarray: ...


class World(Protocol):
    """A small, hashable description of an environment, from which workers build their games."""

    @property
    def name(self) -> str: ...

    @property
    def checksum(self) -> str:
        """Changes when the ROM or the layout does."""
        ...

    @property
    def frame_skip(self) -> int: ...

    @property
    def action_names(self) -> tuple[str, ...]: ...

    @property
    def features(self) -> Features:
        """The default φ."""
        ...

    def make_game(self) -> Game: ...

    def rooms(self, cells: np.ndarray) -> np.ndarray | None:
        """The room of each cell, if the environment has rooms."""
        ...
