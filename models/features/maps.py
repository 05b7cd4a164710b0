"""Feature maps φ. Each takes a batch of observations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import scipy  # which loads `sparse` on first use; workers and config errors do without it
from numpy.typing import ArrayLike

from .. import arrays
from ..errors import InputError, require
from ..user_function import NOT_STORED

UNKNOWN = -1


def chunks(length: int, size: int = 2048) -> Iterator[slice]:
    """Slices that keep dense intermediates small enough for the processor's cache."""
    return (slice(start, start + size) for start in range(0, length, size))


def hash_rows(words: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row of unsigned words, which is 0 for a row of zeros."""
    mixed = words.astype(np.uint64) * hash_multipliers(words.shape[1])
    mixed ^= mixed >> np.uint64(29)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(32)
    return mixed.sum(axis=1)


def hash_multipliers(count: int) -> np.ndarray:
    return np.random.SeedSequence(0).generate_state(count, np.uint64) | np.uint64(1)


class Features(ABC):
    observation_axes = 1

    def checked(self, obs: ArrayLike) -> np.ndarray:
        """A user's observation, or batch of them, in the type that runs store."""
        return arrays.finite(obs, "Observations")

    @abstractmethod
    def __call__(self, obs: np.ndarray) -> np.ndarray:
        """φ of each observation, [n, features]."""

    def differences(self, obs: np.ndarray, next_obs: np.ndarray) -> scipy.sparse.csr_array:
        """The rows φ(s′) − φ(s)."""
        return scipy.sparse.csr_array(self(next_obs) - self(obs))

    def fingerprints(self, obs: np.ndarray, next_obs: np.ndarray) -> np.ndarray:
        """A number for each row φ(s′) − φ(s): equal for equal rows, 0 for a row of zeros."""
        return hash_rows((self(next_obs) - self(obs)).astype(np.float64).view(np.uint64))

    def potentials(self, obs: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """eᵀφ(s) for each observation and vector, [n, count]. An eigenpurpose rewards its increase."""
        potentials = np.empty((len(obs), len(vectors)))
        for part in chunks(len(obs)):
            potentials[part] = self(obs[part]) @ vectors.T
        return potentials


@dataclass(frozen=True)
class RamBits(Features):
    """Feature 8·i + j is bit j, least significant first, of byte i."""

    def checked(self, obs: ArrayLike) -> np.ndarray:
        return arrays.ram(obs)

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        if getattr(obs, "dtype", None) != np.uint8:
            obs = self.checked(obs)
        # Signed, so that a falling bit gives −1 and not 255.
        return np.unpackbits(obs, axis=-1, bitorder="little").view(np.int8)

    def fingerprints(self, obs: np.ndarray, next_obs: np.ndarray) -> np.ndarray:
        rising_and_falling = np.concatenate([next_obs & ~obs, obs & ~next_obs], axis=1)
        return hash_rows(rising_and_falling.view(np.uint64))


@dataclass(frozen=True)
class Observation(Features):
    """The observation itself."""

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        return obs.reshape(len(obs), -1).astype(np.float64)


@dataclass(frozen=True)
class UserFeatures(Features):
    """A user's function of a batch of observations."""

    function: Callable[[np.ndarray], np.ndarray] | None = field(default=None, metadata=NOT_STORED)

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        if self.function is None:
            raise InputError("This run's feature map is your own code: apply it to the observations yourself.")
        # A copy, since the function may change its argument.
        features = arrays.finite(self.function(obs.copy()), "What a feature map gives").astype(np.float64)
        require(
            features.ndim == 2 and len(features) == len(obs),
            f"A feature map must turn {len(obs)} observations into shape [{len(obs)}, features], "
            f"but it gave shape {list(features.shape)}.",
        )
        return features


class Tabular(Features):
    """One-hot features: a table of states, in which each observation has an index or is `UNKNOWN`."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def index(self, obs: np.ndarray) -> np.ndarray: ...

    def index_of(self, obs: np.ndarray) -> int:
        """`index` for one observation."""
        return int(self.index(np.asarray(obs)[None])[0])

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        return (self.index(obs)[:, None] == np.arange(self.size)).view(np.int8)

    def fingerprints(self, obs: np.ndarray, next_obs: np.ndarray) -> np.ndarray:
        source, target = self.index(obs), self.index(next_obs)
        return np.where(source == target, 0, source * self.size + target).astype(np.uint64)

    def potentials(self, obs: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        index = self.index(obs)
        return np.where((index == UNKNOWN)[:, None], 0.0, vectors.T[index])


@dataclass(frozen=True)
class OneHot(Tabular):
    """For observations that are state numbers."""

    states: int

    observation_axes = 0

    def checked(self, obs: ArrayLike) -> np.ndarray:
        return arrays.state_numbers(obs, self.states)

    @property
    def size(self) -> int:
        return self.states

    def index(self, obs: np.ndarray) -> np.ndarray:
        return np.asarray(obs, dtype=np.int64)
