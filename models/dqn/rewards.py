"""Intrinsic rewards eᵀ(φ(s′) − φ(s)), less a step's cost. They come from states, so old data serves new purposes."""

from abc import ABC, abstractmethod

import numpy as np
from torch import Tensor

from ..objectives import ScaledPurposes
from ..purposes.base import Purposes
from .replay import DeviceRows, Replay


class IntrinsicRewards(ABC):
    @abstractmethod
    def __call__(self, inputs: Tensor, rows: Tensor) -> Tensor:
        """[batches, options, batch], from the inputs and rows of `Replay.groups`."""

    def cover(self, states: np.ndarray) -> None:  # noqa: B027
        """Catches up with a store that has grown."""

    def forget(self) -> None:  # noqa: B027
        """The store's rows have moved."""


def intrinsic_rewards(purposes: Purposes, objective: ScaledPurposes, replay: Replay) -> IntrinsicRewards:
    inputs, vectors = replay.inputs, purposes.vectors
    if vectors is not None and purposes.features == inputs.encoding:
        unseen = np.ones(vectors.shape[1], bool)
        unseen[inputs.columns] = False
        if not vectors[:, unseen].any():
            return _FromInputs(objective.weight[:, None] * vectors[objective.purpose], objective.step_cost, replay)
    return _FromPotentials(purposes, objective, replay)


class _FromInputs(IntrinsicRewards):
    """Where the network sees φ itself, nothing has to be stored."""

    def __init__(self, directions: np.ndarray, cost: float, replay: Replay) -> None:
        scale = 1 if replay.inputs.deviation is None else replay.inputs.deviation
        self._weights, self._cost = replay.tensor(directions[:, replay.inputs.columns] * scale), cost

    def __call__(self, inputs: Tensor, rows: Tensor) -> Tensor:
        return self._weights @ (inputs[:, 1] - inputs[:, 0]).float().mT - self._cost


class _FromPotentials(IntrinsicRewards):
    """Any other purpose may be slow, so it is applied once to each state."""

    def __init__(self, purposes: Purposes, objective: ScaledPurposes, replay: Replay) -> None:
        self._purposes, self._objective, self._replay = purposes, objective, replay
        self._potentials = DeviceRows(replay.capacity)

    def __call__(self, inputs: Tensor, rows: Tensor) -> Tensor:
        potentials = self._potentials.tensor
        return (potentials[rows[:, 1]] - potentials[rows[:, 0]]).mT - self._objective.step_cost

    def cover(self, states: np.ndarray) -> None:
        new = self._objective.potentials(states[self._potentials.length :], self._purposes)
        # Measured from the first state, so that single precision is spent on what varies.
        new -= self._objective.potentials(states[:1], self._purposes)
        self._potentials.extend(self._replay.tensor(new), self._replay.device)

    def forget(self) -> None:
        self._potentials.length = 0
