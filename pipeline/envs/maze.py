"""Grid mazes with four deterministic moves."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

from ...models import arrays
from ...models.features.maps import OneHot
from ...models.transitions import Transitions
from .base import World
from .gym import GymGame
from .layouts import Layout, load_layout

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


def move_table(floor: np.ndarray) -> np.ndarray:
    """The state that each move leads to, [states, moves]. A bump into a wall stays in place."""
    states = np.arange(floor.sum())
    numbers = np.full(np.add(floor.shape, 2), -1)
    numbers[1:-1, 1:-1][floor] = states
    rows, columns = np.nonzero(numbers >= 0)
    targets = np.column_stack([numbers[rows + down, columns + right] for down, right in MOVES.values()])
    return np.where(targets >= 0, targets, states[:, None])


class MazeEnv(gymnasium.Env[int, int]):
    """Observations are state numbers. Reaching the goal pays 1 and, if `goal_ends`, ends the episode."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self, layout: str | Layout = "four_rooms", goal_ends: bool = True, render_mode: str | None = None
    ) -> None:
        self.layout = layout if isinstance(layout, Layout) else load_layout(layout)
        self.render_mode, self._goal_ends = render_mode, goal_ends
        self._moves = move_table(self.layout.floor)
        self._state = self.layout.start
        self.observation_space = spaces.Discrete(len(self._moves))  # pyright: ignore[reportAttributeAccessIssue]
        self.action_space = spaces.Discrete(len(MOVES))  # pyright: ignore[reportAttributeAccessIssue]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        self._state = self.layout.start
        return self._state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        before, self._state = self._state, int(self._moves[self._state, action])
        arrived = self._state == self.layout.goal != before
        return self._state, float(arrived), arrived and self._goal_ends, False, {}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        floor = self.layout.floor
        colours = np.full((len(self._moves), 3), 235, np.uint8)
        if self.layout.goal is not None:
            colours[self.layout.goal] = (60, 170, 90)
        colours[self._state] = (30, 100, 220)
        picture = np.full((*floor.shape, 3), 60, np.uint8)
        picture[floor] = colours
        zoom = max(1, 256 // max(floor.shape))
        return picture.repeat(zoom, axis=0).repeat(zoom, axis=1)


gymnasium.register("eigenoptions/Maze-v0", entry_point=f"{__name__}:MazeEnv")


@dataclass(frozen=True)
class Maze(World):
    """A maze for discovery, to which the goal is a cell like any other."""

    name: str
    layout: Layout
    episode_steps: int
    frame_skip: int = 1

    @cached_property
    def moves(self) -> np.ndarray:
        return move_table(self.layout.floor)

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(MOVES)

    @property
    def checksum(self) -> str:
        return self.layout.checksum

    @property
    def features(self) -> OneHot:
        return OneHot(len(self.moves))

    @property
    def state_count(self) -> int:
        return len(self.moves)

    @property
    def description(self) -> dict[str, Any]:
        return super().description | {"layout": self.layout.rows}

    def make_game(self) -> GymGame:
        return GymGame(TimeLimit(MazeEnv(self.layout, goal_ends=False, render_mode="rgb_array"), self.episode_steps))

    def stored(self, observations: Any, name: str) -> np.ndarray:
        return arrays.state_numbers(observations, len(self.moves), name)

    def mismatch(self, transitions: Transitions) -> str | None:
        # A move may slip, as in a user's noisy copy of the maze, but it cannot jump.
        reached = np.column_stack([self.moves[transitions.obs], transitions.obs]) == transitions.next_obs[:, None]
        if len(jumps := np.flatnonzero(~reached.any(axis=1))):
            return f"no move leads from state {transitions.obs[jumps[0]]} to {transitions.next_obs[jumps[0]]}"
        return None
