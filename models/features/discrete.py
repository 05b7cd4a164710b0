"""Discrete spaces with too many states for a table of them all."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .. import arrays
from .maps import UNKNOWN, Features, Tabular

MOST_IN_A_DIGIT = 256


@dataclass(frozen=True)
class SeenStates(Tabular):
    """One-hot over the states that play has seen, of a space of `states`. Feature i is state `numbers[i]`."""

    states: int
    numbers: np.ndarray  # ascending

    observation_axes = 0

    def checked(self, obs: ArrayLike) -> np.ndarray:
        return arrays.state_numbers(obs, self.states)

    @property
    def size(self) -> int:
        return len(self.numbers)

    def index(self, obs: np.ndarray) -> np.ndarray:
        index = np.searchsorted(self.numbers, obs) % self.size
        return np.where(self.numbers[index] == obs, index, UNKNOWN)


@dataclass(frozen=True)
class Digits(Features):
    """A network's view of a state number: each of its parts, one-hot. `sizes` are the parts' numbers of values."""

    sizes: list[int]

    observation_axes = 0

    def checked(self, obs: ArrayLike) -> np.ndarray:
        return arrays.state_numbers(obs, math.prod(self.sizes))

    @cached_property
    def columns(self) -> np.ndarray:
        """[5, features]. A feature is 1 where `state // a % b // c % d == e`."""
        columns, place = [], math.prod(self.sizes)
        for size in self.sizes:
            place, within = place // size, 1
            while within < size:
                values = min(MOST_IN_A_DIGIT, -(-size // within))
                columns += [(place, size, within, MOST_IN_A_DIGIT, value) for value in range(values)]
                within *= MOST_IN_A_DIGIT
        return np.array(columns).T

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        a, b, c, d, e = self.columns
        return (obs[:, None] // a % b // c % d == e).view(np.int8)
