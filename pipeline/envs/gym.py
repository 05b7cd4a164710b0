"""Any Gymnasium environment with discrete actions."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ...models.errors import InputError
from ...models.features.maps import Features, Observation, OneHot
from .observations import Bins, observer, space_sizes, state_count


class GymGame:
    """Adapts an environment to the rollout loop. It goes back to a snapshot by replaying the episode."""

    life_lost = False

    def __init__(self, env: gymnasium.Env) -> None:
        assert isinstance(env.action_space, spaces.Discrete)
        self._env, self._first_action = env, int(env.action_space.start)
        self._observe = observer(env.observation_space)
        self._bins = Bins(env.observation_space)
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
