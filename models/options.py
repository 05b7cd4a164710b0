"""Eigenoptions ready to act. NumPy only, so that workers and wrappers do without torch."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .dqn.inputs import NetworkInputs
from .dqn.qnetwork import hidden_units, normalized_relu
from .errors import InputError, require
from .features.maps import UNKNOWN, RamBits, Tabular, chunks
from .tabular.routes import Routes
from .user_function import UserFunction

TERMINATE = -1
NOOP = 0
ROUNDING = 1e-12
PHASES = 32


class Choice(NamedTuple):
    action: int
    value: float
    on_route: bool = False  # the action is that of a stored path
    last_tried: np.ndarray | None = None  # the RAM after the last action that look-ahead tried
    waiting: bool = False  # for a safer moment


@dataclass(frozen=True)
class Eigenoptions(ABC):
    """Option i climbs `sign[i]` times purpose `purpose[i]`, and ends where no action is worth more than 0."""

    purpose: np.ndarray
    sign: np.ndarray

    looks_ahead = False  # each step costs a step in the emulator for every action
    learned = False  # from rewards that were scaled to a mean square of 1

    def __len__(self) -> int:
        return len(self.purpose)

    def directions(self, vectors: np.ndarray) -> np.ndarray:
        """The signed vector of each option, from the unsigned vectors of the purposes."""
        return self.sign[:, None] * vectors[self.purpose]

    def act(self, obs: ArrayLike, option: ArrayLike) -> np.ndarray:
        """The best primitive action in one observation or in each of a batch, for one option or for one each."""
        return self._greedy_for_users(obs, option)[0]

    def terminates(self, obs: ArrayLike, option: ArrayLike) -> np.ndarray:
        """Whether the option ends in each observation. It may start wherever it does not."""
        return self._greedy_for_users(obs, option)[1] <= 0

    def choose_in(self, game: Any, option: int, last_tried: np.ndarray | None) -> Choice:
        """The choice in a running game, which has `obs`."""
        return self.choose(game.obs, option)

    def choose(self, obs: np.ndarray, option: int) -> Choice:
        """`greedy` for one observation."""
        action, value = self.greedy(np.asarray(obs)[None], np.array([option]))
        return Choice(int(action[0]), float(value[0]))

    def choices(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`greedy` for one observation and every option."""
        return self.greedy(np.repeat(np.asarray(obs)[None], len(self), axis=0), np.arange(len(self)))

    @abstractmethod
    def greedy(self, obs: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best primitive action and its value, for each observation and its option."""

    @abstractmethod
    def _checked(self, obs: ArrayLike) -> tuple[np.ndarray, int]:
        """A user's observations in the stored type, and the number of axes that one of them has."""

    def _greedy_for_users(self, obs: ArrayLike, option: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        (obs, axes), option = self._checked(obs), np.asarray(option)
        if option.dtype.kind not in "iu" or ((option < 0) | (option >= len(self))).any():
            raise InputError(f"Options are numbered 0 to {len(self) - 1}, but got {option}.")
        shape = obs.shape[:1] if obs.ndim > axes else option.shape[:1]
        require(option.shape in ((), (1,), shape), f"Give one option, or one for each observation, not {option.size}.")
        count = math.prod(shape)
        obs, option = np.broadcast_to(obs, (count, *obs.shape[obs.ndim - axes :])), np.broadcast_to(option, count)
        actions, values = np.zeros(count, np.int64), np.zeros(count)
        for part in chunks(count):
            actions[part], values[part] = self.greedy(obs[part], option[part])
        return actions.reshape(shape)[()], values.reshape(shape)[()]


@dataclass(frozen=True)
class TabularOptions(Eigenoptions):
    """Options as tables over states. They end in a state that the table does not have."""

    features: Tabular
    actions: np.ndarray  # [states, options]
    values: np.ndarray  # [states, options], 0 in terminal states
    routes: Routes | None  # in runs up to release 0.3.0; where they apply, they take the place of the tables

    def greedy(self, obs: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        state = self.features.index(obs)
        actions, values = self.actions[state, option], self.values[state, option] * (state != UNKNOWN)
        for row, step in (
            enumerate(map(self.routes.next_step, obs, option.tolist(), strict=True)) if self.routes else ()
        ):
            if step:
                actions[row], values[row] = step
        return actions, values

    def choose(self, obs: np.ndarray, option: int) -> Choice:
        if self.routes and (step := self.routes.next_step(obs, option)):
            return Choice(*step, on_route=True)
        state = self.features.index_of(obs)
        return Choice(self.actions.item(state, option), self.values.item(state, option) * (state != UNKNOWN))

    def choices(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        actions, values = zip(*(self.choose(obs, option)[:2] for option in range(len(self))), strict=True)
        return np.array(actions), np.array(values)

    def _checked(self, obs: ArrayLike) -> tuple[np.ndarray, int]:
        return self.features.checked(obs), self.features.observation_axes

    def subset(self, kept: np.ndarray) -> TabularOptions:
        tables = self.actions[:, kept], self.values[:, kept]
        return TabularOptions(self.purpose[kept], self.sign[kept], self.features, *tables, self.routes)


@dataclass(frozen=True)
class TimedOptions(TabularOptions):
    """Tables that also say when to wait, as before a gate. The phase is five bits of the RAM, from bit `clock`."""

    clock: np.ndarray  # [states]
    waits: np.ndarray  # [states, options], with a bit for each phase

    def greedy(self, obs: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        state = self.features.index(obs)
        address, shift = np.divmod(self.clock[state], 8)
        waiting = self.waits[state, option] >> (obs[np.arange(len(obs)), address] >> shift) % PHASES & 1
        return np.where(waiting, NOOP, self.actions[state, option]), self.values[state, option] * (state != UNKNOWN)

    def choose(self, obs: np.ndarray, option: int) -> Choice:
        state = self.features.index_of(obs)
        waiting = is_wait(obs, self.clock.item(state), self.waits.item(state, option))
        value = self.values.item(state, option) * (state != UNKNOWN)
        return Choice(NOOP if waiting else self.actions.item(state, option), value, waiting=waiting)


@dataclass(frozen=True)
class NeuralOptions(Eigenoptions):
    """Options as heads of a Q-network."""

    inputs: NetworkInputs
    trunk: list[np.ndarray]  # weight [trunks, in, out] and bias [trunks, 1, out] of each layer in turn
    head_weight: np.ndarray  # [options, hidden, actions]
    head_bias: np.ndarray  # [options, actions]

    learned = True

    def greedy(self, obs: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        q = np.empty((len(obs), self.head_bias.shape[1]), np.float32)
        for index in np.unique(option):
            q[option == index] = self.q_values(obs[option == index], index)
        return q.argmax(axis=1), q.max(axis=1)

    def choose(self, obs: np.ndarray, option: int) -> Choice:
        q = self.q_values(np.asarray(obs)[None], option)[0]
        action = int(q.argmax())
        return Choice(action, float(q[action]))

    def choices(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden = hidden_units(self.inputs(np.asarray(obs)[None]).astype(np.float32), self.trunk, normalized_relu)
        q = (hidden @ self.head_weight)[:, 0] + self.head_bias
        return q.argmax(axis=1), q.max(axis=1)

    def q_values(self, obs: np.ndarray, option: int) -> np.ndarray:
        """One option's action values, [n, actions]."""
        trunk = self._trunks[option % len(self._trunks)]
        hidden = hidden_units(self.inputs(obs).astype(np.float32), trunk, normalized_relu)
        return hidden @ self.head_weight[option] + self.head_bias[option]

    def _checked(self, obs: ArrayLike) -> tuple[np.ndarray, int]:
        return self.inputs.checked(obs), self.inputs.encoding.observation_axes

    @cached_property
    def _trunks(self) -> list[tuple[np.ndarray, ...]]:
        return list(zip(*self.trunk, strict=True))


@dataclass(frozen=True)
class UserOptions(Eigenoptions):
    """Options whose action values come from a user's learner or network."""

    inputs: NetworkInputs
    values: UserFunction  # from observations to [n, options, actions]
    weights: dict[str, np.ndarray]  # the network's `state_dict`, if there is one

    learned = True

    def greedy(self, obs: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        q = self.values(obs)[np.arange(len(obs)), option]
        return q.argmax(axis=1), q.max(axis=1)

    def _checked(self, obs: ArrayLike) -> tuple[np.ndarray, int]:
        return self.inputs.checked(obs), self.inputs.encoding.observation_axes


@dataclass(frozen=True)
class LookaheadOptions(Eigenoptions):
    """Options with γ = 0. They have no model of their own: a policy tries each action in the emulator."""

    vectors: np.ndarray  # [options, features], signed
    stale_origin: bool  # measure gains from the last action tried, as the authors' code does

    looks_ahead = True

    def choose_in(self, game: Any, option: int, last_tried: np.ndarray | None) -> Choice:
        """The action with the best of `game.successors()`, and its gain."""
        successors = game.successors()
        origin = last_tried if self.stale_origin and last_tried is not None else game.obs
        bits = RamBits()(np.concatenate([successors, origin[None]]))
        # Summing each row by itself gives equal successors exactly equal gains, so the first of them wins.
        gains = np.vecdot(bits[:-1] - bits[-1], self.vectors[option])
        action = int(gains.argmax())
        return Choice(action, float(gains[action]) - ROUNDING, last_tried=successors[-1])

    def greedy(self, obs: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise InputError("Look-ahead options need the emulator, not only its RAM: run them with OptionsWrapper.")

    def _checked(self, obs: ArrayLike) -> tuple[np.ndarray, int]:
        return RamBits().checked(obs), 1


def is_wait(obs: np.ndarray, clock: int, waits: int) -> bool:
    """Whether the present phase of a clock is among the `waits`."""
    return bool(waits >> (obs.item(clock // 8) >> clock % 8) % PHASES & 1)


def signed_purposes(count: int, both_signs: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each option's purpose and sign. With both, option 2k climbs purpose k and option 2k + 1 descends it."""
    signs = [1, -1] if both_signs else [1]
    return np.repeat(np.arange(count), len(signs)), np.tile(signs, count)
