"""How observations enter the Q-network. Apart from φ, so that saved options act without a user's feature map."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import arrays
from ..features.maps import Features, RamBits


@dataclass(frozen=True)
class NetworkInputs:
    """Some columns of an encoding of the observation, standardized unless they are bits."""

    encoding: Features
    columns: np.ndarray
    mean: np.ndarray | None = None
    deviation: np.ndarray | None = None

    def checked(self, obs: ArrayLike) -> np.ndarray:
        """A user's observation, or batch of them, in the type that runs store."""
        return self.encoding.checked(obs) if self.mean is None else arrays.vectors(obs, len(self.columns))

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        inputs = self.encoding(obs).take(self.columns, axis=1)
        if self.mean is None or self.deviation is None:
            return inputs
        return ((inputs - self.mean) / self.deviation).astype(np.float32)


def fit_inputs(encoding: Features, states: np.ndarray, *, only_changing: bool) -> NetworkInputs:
    """Inputs for a network. Under half of a game's RAM bits ever change, and the rest only cost time."""
    if only_changing and isinstance(encoding, RamBits):
        changed = np.bitwise_or.reduce(states) & ~np.bitwise_and.reduce(states)
        return NetworkInputs(encoding, np.flatnonzero(encoding(changed)))
    first = encoding(states[:1])
    columns = np.arange(first.shape[1])
    if first.dtype == np.int8:
        return NetworkInputs(encoding, columns)
    values = encoding(states)
    deviation = values.std(axis=0)
    return NetworkInputs(encoding, columns, values.mean(axis=0), np.where(deviation > 0, deviation, 1))
