"""Gymnasium's observation spaces, as stored states and as cells for coverage."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ...models.errors import InputError
from ...models.features.maps import hash_rows

COVERAGE_BINS = 20


def observer(space: gymnasium.Space) -> Callable[[Any], np.ndarray]:
    """Turns observations into what a run stores: a state number if they are discrete, or else a flat array."""
    if isinstance(space, spaces.Discrete):
        return lambda obs: np.asarray(obs - space.start, dtype=np.int64)
    if isinstance(space, spaces.MultiDiscrete):
        return lambda obs: np.asarray(np.ravel_multi_index((obs - space.start).ravel(), space.nvec.ravel()))
    if sizes := _tuple_sizes(space):
        assert isinstance(space, spaces.Tuple)
        parts = [observer(part) for part in space]
        return lambda obs: np.asarray(np.ravel_multi_index([f(x) for f, x in zip(parts, obs, strict=True)], sizes))

    def flatten(obs: Any) -> np.ndarray:
        flat = np.array(spaces.flatten(space, obs), dtype=np.float32)
        if not np.isfinite(flat).all():
            raise InputError(
                f"The environment gave a NaN or infinite observation, {flat}. Fix it there, or register it "
                "with a wrapper that replaces such values."
            )
        return flat

    return flatten


def state_count(space: gymnasium.Space) -> int | None:
    """How many observations a discrete space has."""
    if isinstance(space, spaces.Discrete):
        return int(space.n)
    sizes = space.nvec.ravel().tolist() if isinstance(space, spaces.MultiDiscrete) else _tuple_sizes(space)
    return int(np.prod(sizes, dtype=object)) if sizes else None


def space_sizes(env: gymnasium.Env) -> str:
    observations = state_count(env.observation_space) or spaces.flatdim(env.observation_space)
    return f"{observations} and {spaces.flatdim(env.action_space)}"


def _tuple_sizes(space: gymnasium.Space) -> list[int]:
    if not isinstance(space, spaces.Tuple):
        return []
    sizes = [state_count(part) or 0 for part in space]
    return sizes if all(sizes) else []


class Bins:
    """A grid over continuous observations, on which unbounded dimensions are squashed."""

    def __init__(self, space: gymnasium.Space) -> None:
        if state_count(space) is None:
            box = spaces.flatten_space(space)
            assert isinstance(box, spaces.Box)
            self._bounded = (np.abs(box.low) < 1e30) & (np.abs(box.high) < 1e30) & (box.low < box.high)
            self._low = np.where(self._bounded, box.low, -1)
            self._width = (np.where(self._bounded, box.high, 1) - self._low) / COVERAGE_BINS

    def cell(self, obs: np.ndarray) -> int:
        bins = (np.where(self._bounded, obs, np.tanh(obs)) - self._low) // self._width
        return int(hash_rows(bins.clip(0, COVERAGE_BINS - 1)[None])[0] >> 1)
