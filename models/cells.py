"""One-hot features over cells: a place in a context.

Bits alone cannot say "this spot of that room, with the key". A cell can, and the Laplacian of the graph of
cells then describes the game's map.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .features import UNKNOWN, Tabular, hash_multipliers


@dataclass(frozen=True)
class Cells(Tabular):
    """A cell is the coordinate bytes divided by `width`, and the context bytes.

    `keys` lists the cells that were seen, in order of discovery.
    """

    coordinates: np.ndarray
    width: int
    context: np.ndarray
    keys: np.ndarray

    @staticmethod
    def seen_in(states: np.ndarray, coordinates: np.ndarray, width: int, context: np.ndarray) -> "Cells":
        keys, first = np.unique(Cells(coordinates, width, context, np.empty(0))._key(states), return_index=True)
        return Cells(coordinates, width, context, keys[np.argsort(first)])

    @property
    def size(self) -> int:
        return len(self.keys)

    def index(self, obs: np.ndarray) -> np.ndarray:
        keys, (order, ordered) = self._key(obs), self._sorted
        index = order[np.searchsorted(ordered, keys) % len(order)]
        return np.where(self.keys[index] == keys, index, UNKNOWN)

    def familiarity(self, states: np.ndarray, index: np.ndarray) -> np.ndarray:
        """For each cell, the visits to its place under the rarest of its context bytes. `index` is of `states`.

        A new combination of well-known values thus counts as known, where its own visits would call it new.
        """
        visits, examples = np.bincount(index, minlength=self.size), example_of_each(states, index)
        counts = []
        for byte in self.context[:, None]:
            group = Cells.seen_in(examples, self.coordinates, self.width, byte).index(examples)
            counts.append(np.bincount(group, visits)[group])
        return np.min(counts, axis=0) if counts else visits

    def _key(self, obs: np.ndarray) -> np.ndarray:
        columns, widths, multipliers = self._hashing
        return np.einsum("ij,j->i", obs.take(columns, axis=1) // widths, multipliers)

    @cached_property
    def _hashing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        columns = np.append(self.coordinates, self.context)
        widths = np.where(np.arange(len(columns)) < len(self.coordinates), self.width, 1).astype(np.uint8)
        return columns, widths, hash_multipliers(len(columns)).view(np.int64)

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.keys)
        return order, self.keys[order]


def example_of_each(states: np.ndarray, index: np.ndarray) -> np.ndarray:
    """One of the states for each value of `index`."""
    position = np.empty(index.max() + 1, np.int64)
    position[index] = np.arange(len(index))
    return states[position]
