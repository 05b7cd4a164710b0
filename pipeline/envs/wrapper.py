"""A run in the user's own agent: its options as extra actions, or a purpose as the reward."""

import numbers
import operator
import os
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import RecordConstructorArgs

from ...models.errors import InputError, require
from ..rollout.option_run import OptionRun
from ..store.result import Result, load_run
from .view import View

Run = Result | str | os.PathLike[str]
Outcome = tuple[Any, float, bool, bool, dict[str, Any]]


class Transition(NamedTuple):
    obs: Any
    action: int
    reward: float
    next_obs: Any
    terminated: bool
    truncated: bool


class OptionsWrapper(gymnasium.Wrapper, RecordConstructorArgs):
    """The environment's actions, then the run's `options`. An option runs to its end, or for `max_steps`.

    The reward is the plain sum over those steps. `info` has their number (`length`), `discounted_reward`, the
    primitive `transitions`, and `action_mask`, which is 0 for the options that cannot start. Such an option
    takes one step, so that time passes. The options read what they were trained on, whatever the agent observes.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        result: Run,
        discount: float = 0.99,
        max_steps: int = 1000,
        *,
        options: Sequence[int] | None = None,
        transitions: bool = True,
        transfer: bool = False,
    ) -> None:
        result = load_run(result)
        self._options, self._discount, self._records = result.options, discount, transitions
        self._chosen = _option_numbers(range(len(self._options)) if options is None else options, len(self._options))
        whole = isinstance(max_steps, numbers.Real) and not isinstance(max_steps, bool) and max_steps % 1 == 0
        require(whole and max_steps >= 1, f"max_steps must be a whole number of at least 1, not {max_steps!r}.")
        require(isinstance(discount, numbers.Real) and 0 <= discount <= 1, "discount must be between 0 and 1.")
        self._max_steps, self._patience = int(max_steps), result.contents.config.explore.patience
        limits = {"discount": float(discount), "max_steps": self._max_steps, "options": self._chosen}
        RecordConstructorArgs.__init__(
            self, result=str(result.path), **limits, transitions=transitions, transfer=transfer
        )
        super().__init__(env)
        self._view, self._run = View(env, result, transfer), None
        self._masks_inside = env.has_wrapper_attr("action_masks")
        self._primitives = len(result.manifest["environment"]["actions"])
        self._first_action = int(getattr(env.action_space, "start", 0))
        self.action_space = spaces.Discrete(self._primitives + len(self._chosen), start=self._first_action)
        self._mask = np.ones(self._primitives + len(self._chosen), bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(seed=seed, options=options)
        self._see(obs)
        self._run = OptionRun()
        return obs, self._with_mask(info)

    def step(self, action: Any) -> Outcome:
        if (run := self._run) is None:
            raise ResetNeeded("Call reset before step.")
        index = np.asarray(action).item() - self._first_action
        require(index in range(len(self._mask)), f"Action {action} is not in {self.action_space}.")
        place = int(index) - self._primitives
        primitive, goes_on = (int(index), False) if place < 0 else self._start(run, place)
        rewards, transitions = [], []
        while True:
            before, primitive = self._obs, primitive + self._first_action
            obs, reward, terminated, truncated, info = self.env.step(primitive)
            self._see(obs)
            rewards.append(float(reward))
            if self._records:
                transitions.append(Transition(before, primitive, rewards[-1], self._obs, terminated, truncated))
            if not goes_on or terminated or truncated or len(rewards) == self._max_steps:
                break
            primitive, goes_on, _ = run.step(self._options, self._chosen[place], self._view, self._patience)
            if not goes_on:
                break
        info = self._with_mask(info) | ({"transitions": transitions} if self._records else {})
        discounted = sum(self._discount**age * reward for age, reward in enumerate(rewards))
        return (
            obs,
            sum(rewards),
            terminated,
            truncated,
            info | {"length": len(rewards), "discounted_reward": discounted},
        )

    def action_masks(self) -> np.ndarray:
        """Which actions may start now. Look-ahead options always may: asking would cost a step for each action."""
        return self._mask.copy()

    def _see(self, obs: Any) -> None:
        self._view.see(obs)
        # An environment may write each observation into the same array.
        self._obs = deepcopy(obs) if self._records else None

    def _with_mask(self, info: dict[str, Any]) -> dict[str, Any]:
        own = self.env.get_wrapper_attr("action_masks")() if self._masks_inside else 1
        self._mask[: self._primitives] = info.get("action_mask", own)
        if not self._options.looks_ahead:
            self._mask[self._primitives :] = self._options.choices(self._view.obs)[1][self._chosen] > 0
        copied = {key: value.copy() if isinstance(value, np.ndarray) else value for key, value in info.items()}
        return copied | {"action_mask": self._mask.astype(np.int8)}

    def _start(self, run: OptionRun, place: int) -> tuple[int, bool]:
        """The option's first action, and whether it can start."""
        run.begin()
        return run.step(self._options, self._chosen[place], self._view, self._patience)[:2]


class IntrinsicReward(gymnasium.Wrapper, RecordConstructorArgs):
    """Pays the reward that trained an option, at the same scale. The game's own is in `info["extrinsic_reward"]`."""

    def __init__(self, env: gymnasium.Env, result: Run, option: int, *, transfer: bool = False) -> None:
        result = load_run(result)
        [option] = _option_numbers([option], len(result.contents.read("options.safetensors")))
        RecordConstructorArgs.__init__(self, result=str(result.path), option=option, transfer=transfer)
        super().__init__(env)
        self._view, self._potential = View(env, result, transfer), None
        self._purposes, self._objective = result.purposes, result.contents.objective.subset(np.array([option]))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(seed=seed, options=options)
        self._see(obs)
        return obs, info

    def step(self, action: Any) -> Outcome:
        if (before := self._potential) is None:
            raise ResetNeeded("Call reset before step.")
        state = self._view.obs.copy()
        obs, reward, terminated, truncated, info = self.env.step(action)
        after = self._see(obs)
        jumped = self._purposes.jumps(np.array([state, self._view.obs]), np.zeros(1, int))
        intrinsic = self._objective.rewards(before, after, jumped | self._view.life_lost).item()
        if jumped.item() and self._objective.free_jumps:
            intrinsic = 0.0
        return obs, intrinsic, terminated, truncated, info | {"extrinsic_reward": reward}

    def _see(self, obs: Any) -> np.ndarray:
        self._view.see(obs)
        self._potential = self._objective.potentials(self._view.obs[None], self._purposes)
        return self._potential


def _option_numbers(options: Any, count: int) -> list[int]:
    try:
        chosen = list(map(operator.index, options))
    except TypeError:
        raise InputError(f"Options are given as a list of whole numbers, not {options!r}.") from None
    require(set(chosen) <= set(range(count)), f"Options are numbered 0 to {count - 1}, but got {chosen}.")
    require(len(set(chosen)) == len(chosen), f"An option is listed twice in {chosen}.")
    return chosen
