"""The start states and landmarks of the three games in Machado, Bellemare and Bowling (2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PaperGame:
    # From reset to each start state, at frame skip 1 without sticky actions, as ACTION*frames.
    routes: dict[str, str]
    # Boxes (x from, x to, y from, y to) in the game's position bytes. For evaluation only.
    landmarks: dict[str, tuple[int, int, int, int]]

    def start_routes(self, action_names: Sequence[str]) -> list[list[int]]:
        held = ([item.split("*") for item in route.split()] for route in self.routes.values())
        return [[action_names.index(name) for name, frames in route for _ in range(int(frames))] for route in held]

    def landmarks_reached(self, position: np.ndarray) -> list[str]:
        """The landmarks that a run enters, other than one it starts in."""
        x, y = position.T
        inside = {name: (a <= x) & (x <= b) & (c <= y) & (y <= d) for name, (a, b, c, d) in self.landmarks.items()}
        return [name for name, visits in inside.items() if visits.any() and not visits[0]]


PAPER_GAMES: dict[str, PaperGame] = {}
