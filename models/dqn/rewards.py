"""Intrinsic rewards eᵀ(φ(s′) − φ(s)), less a step's cost. They come from states, so old data serves new purposes."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from ..features.maps import Features
from .replay import Replay


class IntrinsicRewards(ABC):
    @abstractmethod
    def __call__(self, inputs: Tensor, rows: Tensor) -> Tensor:
        """[batches, options, batch], from the inputs and rows of `Replay.groups`."""

    def cover(self, states: np.ndarray) -> None:  # noqa: B027
        """Catches up with a store that has grown."""

    def forget(self) -> None:  # noqa: B027
        """The store's rows have moved."""


def intrinsic_rewards(features: Features, directions: np.ndarray, cost: float, replay: Replay) -> IntrinsicRewards:
    inputs = replay.inputs
    if features == inputs.encoding and not np.delete(directions, inputs.columns, axis=1).any():
        return _FromInputs(directions, cost, replay)
    return _FromPotentials(features, directions, cost, replay)


class _FromInputs(IntrinsicRewards):
    """Where the network sees φ itself, nothing has to be stored."""

    def __init__(self, directions: np.ndarray, cost: float, replay: Replay) -> None:
        scale = 1 if replay.inputs.deviation is None else replay.inputs.deviation
        self._weights, self._cost = replay.tensor(directions[:, replay.inputs.columns] * scale), cost

    def __call__(self, inputs: Tensor, rows: Tensor) -> Tensor:
        return self._weights @ (inputs[:, 1] - inputs[:, 0]).float().mT - self._cost


class _FromPotentials(IntrinsicRewards):
    """Any other φ may be slow, so it is applied once to each state."""

    def __init__(self, features: Features, directions: np.ndarray, cost: float, replay: Replay) -> None:
        self._features, self._directions, self._cost, self._replay = features, directions, cost, replay
        self.forget()

    def __call__(self, inputs: Tensor, rows: Tensor) -> Tensor:
        return (self._potentials[rows[:, 1]] - self._potentials[rows[:, 0]]).mT - self._cost

    def cover(self, states: np.ndarray) -> None:
        new = self._features.potentials(states[len(self._potentials) :], self._directions)
        # Measured from the first state, so that single precision is spent on what varies.
        new -= self._features.potentials(states[:1], self._directions)
        self._potentials = torch.cat([self._potentials, self._replay.tensor(new)])

    def forget(self) -> None:
        self._potentials = self._replay.tensor(np.empty((0, len(self._directions))))
