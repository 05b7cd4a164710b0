"""Any Gymnasium environment with discrete actions."""

from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, load_env_creator, parse_env_id

from ...models.errors import InputError, require
from ...models.features.maps import Features
from .base import World
from .observations import Observations, observations_of, space_sizes

TRIAL_STEPS = 30
PLAIN_WRAPPERS = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker")  # they leave observations alone
OLD_API = (
    "The environment follows the old Gym API. Gymnasium's reset(seed=…, options=…) returns (obs, info), and its "
    "step returns (obs, reward, terminated, truncated, info)."
)


def layers(env: Any) -> list[Any]:
    """The environment and all that it wraps, from the outside in."""
    return [env, *layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


class GymGame:
    """Adapts an environment to the rollout loop. It goes back to a snapshot by replaying the episode."""

    life_lost = False

    def __init__(self, env: gymnasium.Env) -> None:
        assert isinstance(env.action_space, spaces.Discrete)
        self._env, self._first_action = env, int(env.action_space.start)
        self._inner: Any = env.unwrapped
        self.observations = observations_of(env.observation_space)
        self.frames = 0

    def reset(self, seed: int) -> None:
        self._seed, self._actions = seed, []
        outcome = self._env.reset(seed=seed)
        require(isinstance(outcome, tuple) and len(outcome) == 2 and isinstance(outcome[1], dict), OLD_API)
        self.obs = self.observations(outcome[0])
        self.terminated = self.truncated = False

    def step(self, action: int) -> float:
        obs, reward, terminated, truncated, _ = self._env.step(action + self._first_action)
        self.obs = self.observations(obs)
        self.terminated, self.truncated = bool(terminated), bool(truncated and not terminated)
        self._actions.append(action)
        self.frames += 1
        return float(reward)

    @property
    def has_position(self) -> bool:
        """MiniGrid's agent sees only what is ahead, so its observation does not say where it is."""
        return type(getattr(self._inner, "grid", None)).__module__.startswith("minigrid.")

    def cell(self) -> int:
        if self.has_position:
            x, y = self._inner.agent_pos
            return int(x) << 16 | int(y)
        return 0 if self.obs.ndim else int(self.obs)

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

    def close(self) -> None:
        self._env.close()


class _Facts(NamedTuple):
    spec: EnvSpec
    observations: Observations
    actions: int
    first_action: int
    sizes: str
    has_position: bool
    example: np.ndarray
    layers: list[str]


@dataclass(frozen=True)
class GymWorld(World):
    name: str
    kwargs: dict[str, Any]
    episode_steps: int | None
    frame_skip: int = 1

    @property
    def checksum(self) -> str:
        return self._facts.sizes

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(map(str, range(self._facts.actions)))

    @property
    def first_action(self) -> int:
        return self._facts.first_action

    @property
    def features(self) -> Features:
        return self._facts.observations.features

    @property
    def state_count(self) -> int:
        return self._facts.observations.state_count

    @property
    def cell_name(self) -> str:
        return "agent position" if self._facts.has_position else self._facts.observations.cell_name

    @property
    def code(self) -> list[Any]:
        spec = self._facts.spec
        makers = [spec.entry_point, *(wrapper.entry_point for wrapper in spec.additional_wrappers)]
        makers = [load_env_creator(maker) if isinstance(maker, str) else maker for maker in makers]
        arguments = [spec.kwargs | self.kwargs, *(wrapper.kwargs for wrapper in spec.additional_wrappers)]
        return [makers, arguments, spec.max_episode_steps]

    @property
    def description(self) -> dict[str, Any]:
        *wrappers, inner = self._facts.layers
        return super().description | {
            "class": inner,
            "wrappers": [each for each in wrappers if each not in PLAIN_WRAPPERS],
        }

    @property
    def example(self) -> np.ndarray:
        return self._facts.example

    def make_game(self) -> GymGame:
        return GymGame(self._make(self._facts.spec))

    def cells(self, states: np.ndarray, recorded: np.ndarray) -> np.ndarray:
        return recorded if self._facts.has_position else self._facts.observations.cells(states)

    def stored(self, observations: Any, name: str) -> np.ndarray:
        return self._facts.observations.batch(observations, name)

    def may_be(self, gymnasium_id: str) -> bool:
        return parse_env_id(gymnasium_id)[1] == self._facts.spec.name

    def original(self, state: np.ndarray) -> Any:
        return self._facts.observations.original(state)

    @cached_property
    def _facts(self) -> _Facts:
        """They travel to the workers with this object, so those need not know what the caller has registered."""
        with closing(self._make(self.name)) as env:
            actions = env.action_space
            if not isinstance(actions, spaces.Discrete):
                raise InputError(
                    f"{self.name} has continuous or compound actions, {actions}, but options need discrete "
                    "ones. Register it with gymnasium.wrappers.DiscretizeAction, and name that id."
                )
            game = GymGame(env)
            self._try_out(game, int(actions.n))
            assert env.unwrapped.spec is not None
            spec = gymnasium.spec(env.unwrapped.spec.id)
            if isinstance(spec.entry_point, str) and spec.entry_point.startswith("__main__:"):
                spec = replace(spec, entry_point=load_env_creator(spec.entry_point))
            numbers = int(actions.n), int(actions.start), space_sizes(env)
            return _Facts(
                spec,
                game.observations,
                *numbers,
                game.has_position,
                game.obs,
                [type(each).__name__ for each in layers(env)],
            )

    def _make(self, name: str | EnvSpec) -> gymnasium.Env:
        try:
            return gymnasium.make(name, self.episode_steps, disable_env_checker=True, **self.kwargs)
        except (gymnasium.error.UnregisteredEnv, ImportError) as error:
            raise InputError(
                f"Cannot make env.id={self.name}: {error} (Write module:Id if a module of yours registers it.)"
            ) from error
        except Exception as error:
            arguments = f" with env.kwargs={self.kwargs}" if self.kwargs else ""
            raise InputError(f"Cannot make env.id={self.name}{arguments}: {type(error).__name__}: {error}") from error

    def _try_out(self, game: GymGame, actions: int) -> None:
        """Two short episodes with one seed find the usual faults before any long work."""

        def episode() -> list[bytes]:
            game.reset(0)
            seen, chance = [game.obs.tobytes()], Random(0)
            while len(seen) < TRIAL_STEPS and not (game.terminated or game.truncated):
                game.step(chance.randrange(actions))
                seen.append(game.obs.tobytes())
            return seen

        try:
            repeats = episode() == episode()
        except InputError:
            raise
        except Exception as error:
            old = any(sign in str(error) for sign in ("values to unpack", "keyword argument 'seed'", "'options'"))
            raise InputError(OLD_API if old else f"{self.name} fails: {type(error).__name__}: {error}") from error
        require(
            repeats,
            f"Two episodes of {self.name} with the same seed and actions differ, so no result could be repeated. "
            "Call super().reset(seed=seed), and draw every random number from self.np_random.",
        )
