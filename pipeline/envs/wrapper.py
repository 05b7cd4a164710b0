"""A run's options as extra actions of a Gymnasium environment."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from ...models.errors import InputError
from ...models.options import LookaheadOptions
from ..rollout.loop import Seat
from ..rollout.option_step import option_step
from ..store.result import Result
from .atari import Atari, game_id
from .maze import MazeEnv
from .observations import observer, space_sizes


class Transition(NamedTuple):
    obs: Any
    action: int
    reward: float
    next_obs: Any
    terminated: bool
    truncated: bool


class OptionsWrapper(gymnasium.Wrapper, RecordConstructorArgs):
    """The environment's actions, then the run's options. An option runs to its end, or for `max_steps`.

    The reward is the plain sum over those steps. `info` has their number (`length`), `discounted_reward`, the
    primitive `transitions`, and `action_mask`, which is 0 for the options that cannot start. Such an option
    takes one step, so that time passes. On Atari the options read the RAM, whatever the agent observes.
    """

    def __init__(self, env: gymnasium.Env, result: Result, discount: float = 0.99, max_steps: int = 1000) -> None:
        RecordConstructorArgs.__init__(
            self, result=result, discount=discount, max_steps=max_steps, _disable_deepcopy=True
        )
        super().__init__(env)
        if max_steps < 1 or not 0 <= discount <= 1:
            raise InputError("max_steps must be at least 1, and discount between 0 and 1.")
        _require_same_environment(env, result)
        self._options, self._discount, self._max_steps = result.options, discount, max_steps
        self._patience = result.config["explore"]["patience"]
        self._primitives = len(result.manifest["environment"]["actions"])
        self._first_action = int(getattr(env.action_space, "start", 0))
        self._view = _View(env, result)
        self.action_space = spaces.Discrete(self._primitives + len(self._options), start=self._first_action)
        self._mask = np.ones(self._primitives + len(self._options), bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._obs, info = self.env.reset(seed=seed, options=options)
        self._view.see(self._obs)
        self._seat = Seat()
        return self._obs, info | self._survey()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        index = int(action) - self._first_action
        if not 0 <= index < self._primitives + len(self._options):
            raise InputError(f"Action {action} is not in {self.action_space}.")
        option = index - self._primitives
        primitive, goes_on = (index, False) if option < 0 else self._start(option)
        transitions = []
        while True:
            obs, reward, terminated, truncated, info = self.env.step(primitive + self._first_action)
            step = Transition(self._obs, primitive + self._first_action, float(reward), obs, terminated, truncated)
            transitions.append(step)
            self._obs = obs
            self._view.see(obs)
            if not goes_on or terminated or truncated or len(transitions) == self._max_steps:
                break
            primitive, goes_on, _ = option_step(self._options, option, self._view, self._seat, self._patience)
            if not goes_on:
                break
        info = info | {
            "length": len(transitions),
            "discounted_reward": sum(self._discount**age * step.reward for age, step in enumerate(transitions)),
            "transitions": transitions,
        }
        return obs, sum(step.reward for step in transitions), terminated, truncated, info | self._survey()

    def action_masks(self) -> np.ndarray:
        """Which actions may start now. Look-ahead options always may: asking would cost a step for each action."""
        return self._mask.copy()

    def _survey(self) -> dict[str, np.ndarray]:
        """One pass over all options gives the mask, and the first action of whichever comes next."""
        if not isinstance(self._options, LookaheadOptions):
            self._first_actions, values = self._options.choices(self._view.obs)
            self._mask[self._primitives :] = values > 0
        return {"action_mask": self._mask.astype(np.int8)}

    def _start(self, option: int) -> tuple[int, bool]:
        """The option's first action, and whether it can start."""
        self._seat = Seat(last_tried=self._seat.last_tried)
        if isinstance(self._options, LookaheadOptions):
            return option_step(self._options, option, self._view, self._seat, self._patience)[:2]
        return int(self._first_actions[option]), bool(self._mask[self._primitives + option])


class _View:
    """The user's environment, as the options see a game."""

    def __init__(self, env: gymnasium.Env, result: Result) -> None:
        settings = result.config["env"]
        self._ale: Any = getattr(env.unwrapped, "ale", None) if settings["kind"] == "atari" else None
        self._observe = observer(env.observation_space) if self._ale is None else lambda _: self._ale.getRAM()
        self._lives = 0
        if isinstance(result.options, LookaheadOptions):
            # Actions are tried in an emulator of its own, which leaves the user's untouched.
            self._scratch = Atari(settings["game"], settings["frame_skip"], 0, settings["episode_frames"]).make_game()

    def see(self, obs: Any) -> None:
        lives = 0 if self._ale is None else self._ale.lives()
        self.obs, self.life_lost, self._lives = self._observe(obs), lives < self._lives, lives

    def successors(self) -> np.ndarray:
        return self._scratch.successors_of(self._ale)


def _require_same_environment(env: gymnasium.Env, result: Result) -> None:
    settings, stored, inner = result.config["env"], result.manifest["environment"], env.unwrapped
    count = int(env.action_space.n) if isinstance(env.action_space, spaces.Discrete) else env.action_space
    pairs: dict[str, tuple[Any, Any]] = {}
    if settings["kind"] == "atari":
        game = getattr(inner, "_game", None)
        pairs["game"] = game_id(game) if game else type(inner).__name__, stored["name"]
        if game:
            pairs["frame skip"] = _frame_skip(env), settings["frame_skip"]
            pairs["action set"] = inner.get_action_meanings(), stored["actions"]  # pyright: ignore[reportAttributeAccessIssue]
    elif settings["kind"] == "maze":
        same = isinstance(inner, MazeEnv) and inner.layout.checksum == stored["checksum"]
        pairs["layout"] = stored["name"] if same else "another one", stored["name"]
    else:
        if env.spec:
            name = stored["name"].rpartition(":")[2]
            pairs["id"] = name if name in (env.spec.id, env.spec.name) else env.spec.id, name
        pairs["size of observations and actions"] = space_sizes(env), stored["checksum"]
    pairs["number of actions"] = count, len(stored["actions"])
    for name, (given, expected) in pairs.items():
        if given != expected:
            raise InputError(f"The environment's {name} is {given}, but the options were made for {expected}.")


def _frame_skip(env: Any) -> Any:
    """Skips multiply: the emulator's, AtariPreprocessing's, and those of the max-and-skip wrappers."""
    skip = env.unwrapped._frameskip
    while isinstance(env, gymnasium.Wrapper) and isinstance(skip, int):
        skip *= vars(env).get("frame_skip", vars(env).get("_skip", 1))
        env = env.env
    return skip
