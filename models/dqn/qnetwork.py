"""The Q-network's trunk, for NumPy arrays (acting) and torch tensors (learning) alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

NORM_EPSILON = 1e-5


def hidden_units[Array: Any](inputs: Array, trunk: Sequence[Array], activation: Callable[[Array], Array]) -> Array:
    """The last hidden layer. `trunk` holds the weight and the bias of each layer in turn."""
    for weight, bias in zip(trunk[::2], trunk[1::2], strict=True):
        inputs = activation(inputs @ weight + bias)
    return inputs


def normalized_relu(x: np.ndarray) -> np.ndarray:
    """Layer normalization without parameters, then ReLU."""
    width = x.shape[-1]
    x = x - x.sum(axis=-1, keepdims=True) / width
    return np.maximum(x, 0) / np.sqrt(np.vecdot(x, x)[..., None] / width + NORM_EPSILON)
