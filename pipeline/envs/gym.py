"""Any Gymnasium environment with discrete actions."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ...models.errors import InputError
from ...models.features import Features, Observation, OneHot, hash_rows

COVERAGE_BINS = 20


class GymGame:
    """Adapts an environment to the rollout loop. It goes back to a snapshot by replaying the episode."""

    life_lost = False

    def __init__(self, env: gymnasium.Env) -> None:
        assert isinstance(env.action_space, spaces.Discrete)
        self._env, self._first_action = env, int(env.action_space.start)
        self._observe = observer(env.observation_space)
        self._bins = _Bins(env.observation_space)
        self.frames = 0

    def reset(self, seed: int) -> None:
        self._seed, self._actions = seed, []
        self.obs = self._observe(self._env.reset(seed=seed)[0])
        self.terminated = self.truncated = False

    def step(self, action: int) -> float:
        obs, reward, terminated, truncated, _ = self._env.step(action + self._first_action)
        self.obs = self._observe(obs)
        self.terminated, self.truncated = bool(terminated), bool(truncated and not terminated)
        self._actions.append(action)
        self.frames += 1
        return float(reward)

    def cell(self) -> int:
        return int(self.obs) if self.obs.ndim == 0 else self._bins.cell(self.obs)

    def snapshot(self) -> Any:
        return self._seed, list(self._actions)

    def restore(self, snapshot: Any) -> None:
        seed, actions = snapshot
        self.reset(seed)
        for action in actions:
            self.step(action)

    def screen(self) -> np.ndarray:
        try:
            picture = self._env.render()
        except (NotImplementedError, gymnasium.error.DependencyNotInstalled) as error:
            raise InputError(f"The environment cannot draw itself. {error}") from error
        return np.asarray(picture)


def observer(space: gymnasium.Space) -> Callable[[Any], np.ndarray]:
    """Turns observations into what a run stores: a state number if they are discrete, or else a flat array."""
    if isinstance(space, spaces.Discrete):
        return lambda obs: np.asarray(obs - space.start, dtype=np.int64)
    if isinstance(space, spaces.MultiDiscrete):
        return lambda obs: np.asarray(np.ravel_multi_index((obs - space.start).ravel(), space.nvec.ravel()))
    if sizes := _tuple_sizes(space):
        assert isinstance(space, spaces.Tuple)
        parts = [observer(part) for part in space]
        return lambda obs: np.asarray(np.ravel_multi_index([f(x) for f, x in zip(parts, obs, strict=True)], sizes))

    def flatten(obs: Any) -> np.ndarray:
        flat = np.array(spaces.flatten(space, obs), dtype=np.float32)
        if not np.isfinite(flat).all():
            raise InputError(
                f"The environment gave a NaN or infinite observation, {flat}. Fix it there, or register it "
                "with a wrapper that replaces such values."
            )
        return flat

    return flatten


def state_count(space: gymnasium.Space) -> int | None:
    """How many observations a discrete space has."""
    if isinstance(space, spaces.Discrete):
        return int(space.n)
    sizes = space.nvec.ravel().tolist() if isinstance(space, spaces.MultiDiscrete) else _tuple_sizes(space)
    return int(np.prod(sizes, dtype=object)) if sizes else None


def space_sizes(env: gymnasium.Env) -> str:
    observations = state_count(env.observation_space) or spaces.flatdim(env.observation_space)
    return f"{observations} and {spaces.flatdim(env.action_space)}"


def _tuple_sizes(space: gymnasium.Space) -> list[int]:
    if not isinstance(space, spaces.Tuple):
        return []
    sizes = [state_count(part) or 0 for part in space]
    return sizes if all(sizes) else []


class _Bins:
    """A grid over continuous observations, on which unbounded dimensions are squashed."""

    def __init__(self, space: gymnasium.Space) -> None:
        if state_count(space) is None:
            box = spaces.flatten_space(space)
            assert isinstance(box, spaces.Box)
            self._bounded = (np.abs(box.low) < 1e30) & (np.abs(box.high) < 1e30) & (box.low < box.high)
            self._low = np.where(self._bounded, box.low, -1)
            self._width = (np.where(self._bounded, box.high, 1) - self._low) / COVERAGE_BINS

    def cell(self, obs: np.ndarray) -> int:
        bins = (np.where(self._bounded, obs, np.tanh(obs)) - self._low) // self._width
        return int(hash_rows(bins.clip(0, COVERAGE_BINS - 1)[None])[0] >> 1)


@dataclass(frozen=True)
class GymWorld:
    name: str
    kwargs: dict[str, Any]
    episode_steps: int | None

    frame_skip = 1

    @property
    def checksum(self) -> str:
        return self._description[0]

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(map(str, range(self._description[1])))

    @property
    def features(self) -> Features:
        states = self._description[2]
        return Observation() if states is None else OneHot(states)

    @cached_property
    def _description(self) -> tuple[str, int, int | None]:
        with closing(self.make_env()) as env:
            return space_sizes(env), spaces.flatdim(env.action_space), state_count(env.observation_space)

    def make_env(self) -> gymnasium.Env:
        try:
            env = gymnasium.make(self.name, self.episode_steps, disable_env_checker=True, **self.kwargs)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise InputError(
                f"Cannot make env.id={self.name}: {error} (Write module:Id if a module of yours registers it.)"
            ) from error
        if not isinstance(env.action_space, spaces.Discrete):
            raise InputError(
                f"{self.name} has continuous or compound actions, {env.action_space}, but options need discrete "
                "ones. Register it with gymnasium.wrappers.DiscretizeAction, and name that id."
            )
        if not env.observation_space.is_np_flattenable:
            raise InputError(f"{self.name}'s observations have no fixed size; wrap it so that they have.")
        return env

    def make_game(self) -> GymGame:
        return GymGame(self.make_env())

    def rooms(self, cells: np.ndarray) -> np.ndarray | None:
        return None
