"""Builds the environment that a config names."""

from ...conf.schema import AtariConfig, EnvConfig, MazeConfig
from .atari import Atari, game_id
from .base import World
from .gym import GymWorld
from .layouts import load_layout
from .maze import Maze


def make_world(config: EnvConfig) -> World:
    if isinstance(config, AtariConfig):
        return Atari(game_id(config.game), config.frame_skip, config.sticky, config.episode_frames)
    if isinstance(config, MazeConfig):
        return Maze(config.layout, load_layout(config.layout), config.episode_steps)
    return GymWorld(config.id, config.kwargs, config.episode_steps)
