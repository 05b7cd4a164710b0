"""Users' arrays, checked and brought into the types that runs store. `name` is what a message calls the array."""

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError, require

RAM_BYTES = 128


def finite(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    require(array.dtype.kind in "biuf", f"{name} must be real numbers, not {array.dtype.name}.")
    require(array.dtype.kind != "f" or np.isfinite(array).all(), f"{name} must be finite, without NaN.")
    return array


def whole(values: ArrayLike, name: str, end: int, start: int = 0) -> np.ndarray:
    """Whole numbers from `start` to before `end`, of any type that holds them."""
    array = finite(values, name)
    wrong = (array < start) | (array > end - 1) if array.dtype != bool else ~np.isin(array, range(start, min(end, 2)))
    if array.dtype.kind == "f":
        wrong |= array % 1 != 0
    if wrong.any():
        raise InputError(f"{name} must be whole numbers from {start} to {end - 1}, but one is {array[wrong].flat[0]}.")
    return array


def ram(values: ArrayLike, name: str = "Observations") -> np.ndarray:
    """One state of the console's RAM, or a batch of them."""
    array = finite(values, name)
    if array.shape == (0,):
        array = array.reshape(0, RAM_BYTES)
    require(
        array.ndim in (1, 2) and array.shape[-1] == RAM_BYTES,
        f"{name} must be the {RAM_BYTES} bytes of RAM, [n, {RAM_BYTES}], but the shape is {list(array.shape)}.",
    )
    # Signed bytes hold the same bits.
    if array.dtype.kind in "iu" and array.dtype.itemsize == 1:
        return array.view(np.uint8)
    return whole(array, name, 256).astype(np.uint8)


def state_numbers(values: ArrayLike, states: int, name: str = "Observations") -> np.ndarray:
    """One state's number, or a batch of them."""
    array = whole(values, name, states).astype(np.int64, copy=False)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    require(array.ndim < 2, f"{name} must be state numbers, [n], but the shape is {list(array.shape)}.")
    return array


def vectors(values: ArrayLike, width: int, name: str = "Observations") -> np.ndarray:
    """One flat observation, or a batch of them."""
    array = finite(values, name)
    if array.ndim > 1 and np.prod(array.shape[1:]) == width:
        return array.reshape(len(array), width)
    if array.size == width:
        return array.reshape(width)
    require(
        array.ndim == 1 and (width == 1 or not array.size),
        f"{name} must have {width} numbers each, [n, {width}], but the shape is {list(array.shape)}.",
    )
    return array.reshape(-1, width)


def ranges(first: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges from each `first`, one after another."""
    return np.arange(lengths.sum()) + np.repeat(first - (lengths.cumsum() - lengths), lengths)
