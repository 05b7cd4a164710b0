"""Eigenoptions ready to act. NumPy only, so that workers and wrappers do without torch."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .dqn.inputs import NetworkInputs
from .dqn.qnetwork import hidden_units, normalized_relu
from .errors import InputError
from .features.maps import UNKNOWN, RamBits, Tabular, chunks
from .tabular.routes import Routes

TERMINATE = -1
ROUNDING = 1e-12


class Choice(NamedTuple):
    action: int
    value: float
    on_route: bool = False  # the action is that of a stored path


@dataclass(frozen=True)
class Eigenoptions(ABC):
    """Option i climbs `sign[i]` times purpose `purpose[i]`, and ends where no action is worth more than 0."""

    purpose: np.ndarray
    sign: np.ndarray

    def __len__(self) -> int:
        return len(self.purpose)

    def directions(self, vectors: np.ndarray) -> np.ndarray:
        """The signed vector of each option, from the unsigned vectors of the purposes."""
        return self.sign[:, None] * vectors[self.purpose]

    def act(self, obs: ArrayLike, option: ArrayLike) -> np.ndarray:
        """The best primitive action in each observation, for one option or for one option each."""
        return np.concatenate([actions for actions, _ in self._in_chunks(obs, option)])

    def terminates(self, obs: ArrayLike, option: ArrayLike) -> np.ndarray:
        """Whether the option ends in each observation. It may start wherever it does not."""
        return np.concatenate([values <= 0 for _, values in self._in_chunks(obs, option)])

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

    def _in_chunks(self, obs: ArrayLike, option: ArrayLike) -> list[tuple[np.ndarray, np.ndarray]]:
        obs, option = np.asarray(obs), np.asarray(option)
        if option.dtype.kind not in "iu" or ((option < 0) | (option >= len(self))).any():
            raise InputError(f"Options are numbered 0 to {len(self) - 1}, but got {option}.")
        option = np.broadcast_to(option, obs.shape[:1])
        return [self.greedy(obs[part], option[part]) for part in chunks(max(1, len(obs)))]


@dataclass(frozen=True)
class TabularOptions(Eigenoptions):
    """Options as tables over states. They end in a state that the table does not have."""

    features: Tabular
    actions: np.ndarray  # [states, options]
    values: np.ndarray  # [states, options], 0 in terminal states
    routes: Routes | None  # where they apply, they take the place of the tables

    def greedy(self, obs: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        state = self.features.index(obs)
        actions, values = self.actions[state, option], self.values[state, option] * (state != UNKNOWN)
        for row, step in enumerate(map(self.routes.next_step, obs, option.tolist())) if self.routes else ():
            if step:
                actions[row], values[row] = step
        return actions, values

    def choose(self, obs: np.ndarray, option: int) -> Choice:
        if self.routes and (step := self.routes.next_step(obs, option)):
            return Choice(*step, on_route=True)
        state = self.features.index_of(obs)
        return Choice(self.actions.item(state, option), self.values.item(state, option) * (state != UNKNOWN))

    def subset(self, kept: np.ndarray) -> "TabularOptions":
        tables = self.actions[:, kept], self.values[:, kept]
        return TabularOptions(self.purpose[kept], self.sign[kept], self.features, *tables, self.routes)


@dataclass(frozen=True)
class NeuralOptions(Eigenoptions):
    """Options as heads of a Q-network."""

    inputs: NetworkInputs
    trunk: list[np.ndarray]  # weight [trunks, in, out] and bias [trunks, 1, out] of each layer in turn
    head_weight: np.ndarray  # [options, hidden, actions]
    head_bias: np.ndarray  # [options, actions]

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

    @cached_property
    def _trunks(self) -> list[tuple[np.ndarray, ...]]:
        return list(zip(*self.trunk, strict=True))


@dataclass(frozen=True)
class LookaheadOptions(Eigenoptions):
    """Options with γ = 0. They have no model of their own: a policy tries each action in the emulator."""

    vectors: np.ndarray  # [options, features], signed
    stale_origin: bool  # measure gains from the last action tried, as the authors' code does

    def choose_among(
        self, successors: np.ndarray, ram: np.ndarray, option: int, last_tried: np.ndarray | None
    ) -> Choice:
        """The action with the best successor, and its gain. `last_tried` is the last step's last successor."""
        origin = last_tried if self.stale_origin and last_tried is not None else ram
        bits = RamBits()(np.concatenate([successors, origin[None]]))
        # Summing each row by itself gives equal successors exactly equal gains, so the first of them wins.
        gains = np.vecdot(bits[:-1] - bits[-1], self.vectors[option])
        action = int(gains.argmax())
        return Choice(action, float(gains[action]) - ROUNDING)

    def greedy(self, obs: np.ndarray, option: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise InputError("Look-ahead options need the emulator, not only its RAM: run them with OptionsWrapper.")
