"""Builds the environment that a config names."""

from typing import Any

from ...conf.schema import AtariConfig, EnvConfig, MazeConfig
from .atari import Atari, game_id
from .base import World
from .gym import GymWorld
from .layouts import load_layout, parse_layout
from .maze import Maze


def make_world(config: EnvConfig, stored: dict[str, Any] | None = None) -> World:
    """`stored` is the environment in a run's manifest. It has the maze, whose file may be gone."""
    if isinstance(config, AtariConfig):
        return Atari(game_id(config.game), config.frame_skip, config.sticky, config.episode_frames)
    if isinstance(config, MazeConfig):
        rows = (stored or {}).get("layout")
        layout = parse_layout("\n".join(rows)) if rows else load_layout(config.layout)
        return Maze(config.layout, layout, config.episode_steps)
    return GymWorld(config.id, config.kwargs, config.episode_steps)
