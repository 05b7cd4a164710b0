"""A user's Gymnasium environment, as a run's options see it."""

import inspect
from contextlib import suppress
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ...conf.schema import AtariConfig, GymConfig
from ...models.errors import InputError, require
from ..store.result import Result
from .atari import Atari, AtariGame, game_id
from .gym import PLAIN_WRAPPERS, layers
from .maze import MazeEnv
from .observations import observations_of, space_sizes


class View:
    """Has `obs` in the form that the run stored, whatever wrappers have made of it since."""

    def __init__(self, env: gymnasium.Env, result: Result, transfer: bool) -> None:
        self._env, self._config, stored = env, result.contents.config.env, result.manifest["environment"]
        self._is_atari, self._lives, self._tap = isinstance(self._config, AtariConfig), 0, None
        count = int(env.action_space.n) if isinstance(env.action_space, spaces.Discrete) else env.action_space
        for name, (given, expected) in () if transfer else _particulars(env, self._config, stored).items():
            require(
                given == expected,
                f"The environment's {name} is {given}, but the options were made for {expected}. "
                "Pass transfer=True if you mean to try them there.",
            )
        require(
            count == len(stored["actions"]),
            f"The environment's number of actions is {count}, but the options were made for {len(stored['actions'])}.",
        )
        if self._is_atari:
            require(hasattr(env.unwrapped, "ale"), "These options read Atari RAM, which the environment does not have.")
            return
        sizes = stored["checksum"] if isinstance(self._config, GymConfig) else _maze_sizes(result)
        stack, depth = layers(env), _trained_on(env, sizes, stored.get("wrappers", []))
        self._observations = observations_of(stack[depth].observation_space)
        if depth:
            self._tap = stack[depth - 1].env = _Tap(stack[depth])

    def see(self, obs: Any) -> None:
        """After each reset and step."""
        if self._is_atari:
            self.obs, lives = self._ale.getRAM(), self._ale.lives()
        else:
            self.obs, lives = self._tap.state if self._tap else self._observations(obs), 0
        self.life_lost, self._lives = lives < self._lives, lives

    def successors(self) -> np.ndarray:
        return self._scratch.successors_of(self._ale)

    @property
    def _ale(self) -> Any:
        return self._env.unwrapped.ale  # pyright: ignore[reportAttributeAccessIssue]

    @cached_property
    def _scratch(self) -> AtariGame:
        """Actions are tried in an emulator of its own, which leaves the user's untouched."""
        config = self._config
        assert isinstance(config, AtariConfig)
        game = game_id(self._env.unwrapped._game)  # pyright: ignore[reportAttributeAccessIssue]
        return Atari(game, config.frame_skip, 0, config.episode_frames).make_game()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_scratch"}


class _Tap(gymnasium.Wrapper):
    """Notes the observation as it passes, and changes nothing."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self._observations = observations_of(env.observation_space)

    @property
    def spec(self) -> Any:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.env.spec

    def reset(self, **arguments: Any) -> Any:
        return self._noted(self.env.reset(**arguments))

    def step(self, action: Any) -> Any:
        return self._noted(self.env.step(action))

    def _noted(self, outcome: tuple) -> tuple:
        self.state = self._observations(outcome[0])
        return outcome


def _trained_on(env: gymnasium.Env, sizes: str, wrappers: list[str]) -> int:
    """How many wrappers lie outside the environment as the run had it."""
    stack = layers(env)
    names, fitting = [type(layer).__name__ for layer in stack], []
    for depth, layer in enumerate(stack):
        with suppress(InputError):
            fitting += [depth] * (space_sizes(layer) == sizes)
    require(fitting, f"The options were made for {sizes} as the size of observations and actions, which this lacks.")
    depth = max([depth for depth in fitting if set(wrappers) <= set(names[depth:])] or fitting)
    while depth and names[depth - 1] in PLAIN_WRAPPERS:
        depth -= 1
    return depth


def _maze_sizes(result: Result) -> str:
    options: Any = result.contents.read("options.safetensors")
    features = options.features if hasattr(options, "features") else options.inputs.encoding
    return f"{features.size} and {len(result.manifest['environment']['actions'])}"


def _particulars(env: gymnasium.Env, config: Any, stored: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """What the environment has and what the run had, by name."""
    inner: Any = env.unwrapped
    if isinstance(config, AtariConfig):
        if not hasattr(inner, "ale"):
            return {"game": (type(inner).__name__, stored["name"])}
        mode, difficulty = inner.ale.getAvailableModes()[0], inner.ale.getAvailableDifficulties()[0]
        return {
            "game": (game_id(inner._game), stored["name"]),
            "frame skip": (_frame_skip(env), config.frame_skip),
            "action set": (inner.get_action_meanings(), stored["actions"]),
            "mode": (mode if inner._game_mode is None else inner._game_mode, mode),
            "difficulty": (inner._game_difficulty or difficulty, difficulty),
        }
    if not isinstance(config, GymConfig):
        same = isinstance(inner, MazeEnv) and inner.layout.checksum == stored["checksum"]
        return {"layout": (stored["name"] if same else "another one", stored["name"])}
    if (spec := inner.spec) is None:
        return {"class": (type(inner).__name__, stored.get("class", type(inner).__name__))}
    name = stored["name"].rpartition(":")[2]
    parameters = inspect.signature(type(inner)).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    given, expected = (
        defaults | spec.kwargs,
        defaults | (gymnasium.registry.get(spec.id) or spec).kwargs | config.kwargs,
    )
    keys = [key for key in given | expected if not key.startswith("render")]
    arguments = {key: (_plain(given.get(key)), _plain(expected.get(key))) for key in keys}
    return {"id": (name if name in (spec.id, spec.name) else spec.id, name)} | arguments


def _plain(value: Any) -> Any:
    """Comparable, although one came through YAML and the other is a copy."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if isinstance(value, int | float | str | None) else type(value).__name__


def _frame_skip(env: Any) -> Any:
    """Skips multiply: the emulator's, AtariPreprocessing's, and those of the max-and-skip wrappers."""
    skip = env.unwrapped._frameskip
    for wrapper in layers(env)[:-1] if isinstance(skip, int) else ():
        skip *= vars(wrapper).get("frame_skip", vars(wrapper).get("_skip", 1))
    return skip
