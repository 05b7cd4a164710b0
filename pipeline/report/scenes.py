"""Where the player is, in the coordinates of the picture that an option's map is drawn on."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..envs.annotations import ANNOTATIONS
from ..envs.base import World
from ..envs.maze import Maze
from ..envs.survey import found_position
from ..rollout.trace import Trace

SCREEN = np.array([[0, 0], [160, 210]])
DIRECTIONS = ("left", "right"), ("up", "down")


@dataclass(frozen=True)
class Scene:
    locate: Callable[[Trace], np.ndarray]  # x and y in each state, [n, 2]; NaN while the player is out of play
    corners: np.ndarray  # [[least x, least y], [most x, most y]]
    near: np.ndarray  # places within this x and y of each other count as one
    unit: str | None  # None for the first two numbers of an observation, which have no left or top
    jump: float = np.inf  # a longer step is no travel: the player was put back, or came in at the other side
    free: tuple[bool, bool] = (True, True)  # whether he can move along x, and along y
    room: int | None = None  # its RAM address
    floor: np.ndarray | None = None
    byte_names: dict[int, str] = field(default_factory=dict)

    def rooms(self, trace: Trace) -> np.ndarray:
        return np.zeros(len(trace), int) if self.room is None else trace.states[:, self.room]


def scene_of(world: World, collected: Trace) -> Scene | None:
    """None where nothing says where the player is."""
    if world.has_ram:
        return _screen(world)
    if isinstance(world, Maze):
        squares = np.argwhere(world.layout.floor)[:, ::-1].astype(float)
        return _grid(lambda trace: squares[trace.states], world.layout.floor)
    if world.cell_name == "agent position":
        x, y = _agent_position(collected).astype(int).T
        floor = np.zeros((y.max() + 2, x.max() + 2), bool)
        floor[y, x] = True
        return _grid(_agent_position, floor)
    if collected.states.ndim == 2 and collected.states.shape[1] > 1:
        corners = np.percentile(collected.states[:, :2].astype(float), [0, 100], axis=0)
        near = np.maximum(np.ptp(corners, axis=0) / 10, 1e-9)
        return Scene(lambda trace: trace.states[:, :2].astype(float), corners, near, unit=None)
    return None


def _screen(world: World) -> Scene | None:
    if annotation := ANNOTATIONS.get(world.name):
        free, room, names = (annotation.x is not None, annotation.y is not None), annotation.room, annotation.names

        def locate(trace: Trace) -> np.ndarray:
            return np.where(annotation.in_play(trace.states)[:, None], annotation.on_screen(trace.states), np.nan)

    elif (found := found_position(world)).usual_place:
        free, room = (bool(found.x and found.x.scale), bool(found.y and found.y.scale)), None
        names = {axis.address: f"player {name}, as found" for name, axis in (("x", found.x), ("y", found.y)) if axis}

        def locate(trace: Trace) -> np.ndarray:
            return found.on_screen(trace.states)

    else:
        return None
    return Scene(locate, SCREEN, np.array([12, 12]), "pixels", jump=40, free=free, room=room, byte_names=names)


def _grid(locate: Callable[[Trace], np.ndarray], floor: np.ndarray) -> Scene:
    corners = np.array([[0, 0], floor.shape[::-1]]) - 0.5
    return Scene(locate, corners, np.array([1, 1]), "squares", floor=floor)


def _agent_position(trace: Trace) -> np.ndarray:
    return np.column_stack(np.divmod(trace.notes["cell"], 1 << 16)).astype(float)
