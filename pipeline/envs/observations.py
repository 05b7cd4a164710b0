"""Gymnasium's observation spaces, as stored states and as cells for coverage."""

import math
import reprlib
from abc import ABC, abstractmethod
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ...models import arrays
from ...models.errors import InputError, require
from ...models.features.discrete import Digits
from ...models.features.maps import Features, Observation, OneHot, chunks, hash_rows

COVERAGE_BINS = 20
ONE_HOT_STATES = 20_000  # a larger space gets a table of the states that were seen


class Observations(ABC):
    """Turns a space's observations into what a run stores."""

    state_count = 0  # of a discrete space
    features: Features
    cell_name: str

    def __init__(self, space: gymnasium.Space) -> None:
        self.space = space

    def __call__(self, obs: Any) -> np.ndarray:
        try:
            return self._store(obs)
        except (ValueError, TypeError, IndexError, KeyError, OverflowError) as error:
            shown = " ".join((str(obs) if np.isscalar(obs) else reprlib.repr(obs)).split())
            reason = f" It {error}" if isinstance(error, InputError) else ""
            raise InputError(f"The observation {shown} is not in its space, {self.space}.{reason}") from error

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of states, or of values in an observation."""

    @abstractmethod
    def _store(self, obs: Any) -> np.ndarray: ...

    @abstractmethod
    def batch(self, observations: Any, name: str) -> np.ndarray:
        """For an array with a row for each observation."""

    @abstractmethod
    def original(self, state: np.ndarray) -> Any: ...

    @abstractmethod
    def cells(self, states: np.ndarray) -> np.ndarray: ...


def observations_of(space: gymnasium.Space) -> Observations:
    digits = _digits(space)
    return StateNumbers(space, digits) if digits and math.prod(n for n, _ in digits) < 2**62 else FlatValues(space)


def space_sizes(env: gymnasium.Env) -> str:
    return f"{observations_of(env.observation_space).size} and {spaces.flatdim(env.action_space)}"


class StateNumbers(Observations):
    """Discrete observations, numbered from 0."""

    cell_name = "state"

    def __init__(self, space: gymnasium.Space, digits: list[tuple[int, int]]) -> None:
        super().__init__(space)
        self._digits, self._sizes = digits, [size for size, _ in digits]
        self.state_count = math.prod(self._sizes)
        self.features = OneHot(self.state_count) if self.state_count <= ONE_HOT_STATES else Digits(self._sizes)

    @property
    def size(self) -> int:
        return self.state_count

    def _store(self, obs: Any) -> np.ndarray:
        number = 0
        for value, (size, start) in zip(_leaves(obs), self._digits, strict=True):
            if not start <= value < start + size or value % 1:
                raise ValueError(value)
            number = number * size + int(value) - start
        return np.asarray(number, np.int64)

    def batch(self, observations: Any, name: str) -> np.ndarray:
        values = arrays.finite(observations, name)
        require(
            values.ndim and math.prod(values.shape[1:]) == len(self._digits),
            f"{name} must have a row for each observation in {self.space}, but the shape is {list(values.shape)}.",
        )
        columns = zip(values.reshape(len(values), len(self._digits)).T, self._digits, strict=True)
        parts = [
            arrays.whole(column, name, start + n, start).astype(np.int64) - start for column, (n, start) in columns
        ]
        return np.ravel_multi_index(parts, self._sizes)

    def original(self, state: np.ndarray) -> Any:
        digits = zip(np.unravel_index(state, self._sizes), self._digits, strict=True)
        values = (int(value) + start for value, (_, start) in digits)

        def build(space: gymnasium.Space) -> Any:
            if isinstance(space, spaces.Tuple):
                return tuple(map(build, space))
            if isinstance(space, spaces.MultiDiscrete):
                return np.array([next(values) for _ in space.nvec.flat], space.dtype).reshape(space.shape)
            return next(values)

        return build(self.space)

    def cells(self, states: np.ndarray) -> np.ndarray:
        return states


class FlatValues(Observations):
    """Any other observation, as one flat array. Parts that are not numbers, such as a mission's text, are left out."""

    features = Observation()

    def __init__(self, space: gymnasium.Space) -> None:
        super().__init__(space)
        numeric = _numeric_part(space)
        require(numeric is not None, f"Observations in {space} are not numbers of a fixed size; wrap them to be.")
        assert numeric is not None
        self._numeric, box = numeric, spaces.flatten_space(numeric)
        assert isinstance(box, spaces.Box)
        self._low, self._high, self._whole = box.low.astype(float), box.high.astype(float), _whole_numbers(numeric)
        # Single precision has whole numbers up to 2²⁴.
        self._dtype = np.float64 if (np.maximum(self._high, -self._low)[self._whole] > 2**24).any() else np.float32
        self.cell_name = "state" if self._whole.all() else "grid cell"

    @property
    def size(self) -> int:
        return len(self._low)

    def _store(self, obs: Any) -> np.ndarray:
        flat = np.array(spaces.flatten(self._numeric, obs), dtype=self._dtype)
        require(flat.shape == self._low.shape, f"has {flat.size} values, not {self.size}.")
        require(np.isfinite(flat).all(), "has a NaN or infinite value: fix it there, or replace it in a wrapper.")
        return flat

    def batch(self, observations: Any, name: str) -> np.ndarray:
        if isinstance(observations, dict):
            count = len(next(iter(observations.values())))
            return np.array([self({key: part[row] for key, part in observations.items()}) for row in range(count)])
        return arrays.vectors(observations, self.size, name).reshape(-1, self.size).astype(self._dtype)

    def original(self, state: np.ndarray) -> Any:
        return spaces.unflatten(self._numeric, state.copy())

    def cells(self, states: np.ndarray) -> np.ndarray:
        """Whole numbers count exactly. The others lie on a grid, on which unbounded dimensions are squashed."""
        bounded = (np.abs(self._low) < 1e30) & (np.abs(self._high) < 1e30) & (self._low < self._high)
        low, high = np.where(bounded, self._low, -1), np.where(bounded, self._high, 1)
        cells = np.empty(len(states), np.int64)
        for part in chunks(len(states)):
            values = np.where(bounded, states[part], np.tanh(states[part]))
            bins = (values - low) // ((high - low) / COVERAGE_BINS)
            # The upper bound belongs to the last bin. Beyond the declared bounds, the grid goes on.
            bins = np.where(values <= high, np.minimum(bins, COVERAGE_BINS - 1), bins)
            cells[part] = hash_rows(np.where(self._whole, states[part], bins).astype(np.int64).view(np.uint64)) >> 1
        return cells


def _digits(space: gymnasium.Space) -> list[tuple[int, int]]:
    """The size and the first value of each part of a discrete space. Empty for other spaces."""
    if isinstance(space, spaces.Discrete):
        return [(int(space.n), int(space.start))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.nvec.ravel().tolist(), space.start.ravel().tolist(), strict=True))
    parts = [_digits(part) for part in space] if isinstance(space, spaces.Tuple) else []
    return [digit for part in parts for digit in part] if all(parts) else []


def _leaves(obs: Any) -> list[Any]:
    if isinstance(obs, int):
        return [obs]
    return [leaf for part in obs for leaf in _leaves(part)] if isinstance(obs, tuple) else np.ravel(obs).tolist()


def _numeric_part(space: gymnasium.Space) -> gymnasium.Space | None:
    if isinstance(space, spaces.Dict):
        # A space that does not say whether it can be flattened, like MiniGrid's mission, is text.
        parts = [(key, part) for key, part in space.items() if isinstance(part, spaces.Dict) or _says_flatness(part)]
        kept = [(key, _numeric_part(part)) for key, part in parts]
        return spaces.Dict(kept) if kept and all(part is not None for _, part in kept) else None  # pyright: ignore[reportArgumentType]
    return space if _says_flatness(space) and space.is_np_flattenable else None


def _says_flatness(space: gymnasium.Space) -> bool:
    try:
        return space.is_np_flattenable is not None
    except NotImplementedError:
        return False


def _whole_numbers(space: gymnasium.Space) -> np.ndarray:
    """Which values of a flattened observation are whole by their type."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return np.concatenate([*map(_whole_numbers, space.values() if isinstance(space, spaces.Dict) else space)])
    return np.full(spaces.flatdim(space), np.dtype(spaces.flatten_space(space).dtype).kind in "biu")
