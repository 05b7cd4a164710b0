"""One-hot features over cells: a place in a context.

Bits alone cannot say "this spot of that room, with the key". A cell can, and the Laplacian of the graph of
cells then describes the game's map.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .. import arrays
from ..features.maps import UNKNOWN, Tabular, hash_multipliers


@dataclass(frozen=True)
class Cells(Tabular):
    """A cell is the coordinate bytes divided by `width`, the room byte and the context bytes.

    `keys` lists the cells that were seen, in order of discovery.
    """

    coordinates: np.ndarray
    width: int
    room: np.ndarray  # one address, or none
    context: np.ndarray
    keys: np.ndarray

    @staticmethod
    def unseen(coordinates: np.ndarray, width: int) -> Cells:
        nothing = np.empty(0, np.int64)
        return Cells(coordinates, width, nothing, nothing, nothing)

    @property
    def size(self) -> int:
        return len(self.keys)

    def checked(self, obs: ArrayLike) -> np.ndarray:
        return arrays.ram(obs)

    def index(self, obs: np.ndarray) -> np.ndarray:
        (columns, terms), (order, ordered) = self.hashing, self._sorted
        keys = terms[np.arange(len(columns)), obs.take(columns, axis=1)].sum(axis=1)
        index = order[np.searchsorted(ordered, keys) % len(order)]
        return np.where(self.keys[index] == keys, index, UNKNOWN)

    def index_of(self, obs: np.ndarray) -> int:
        key = sum([terms[obs.item(column)] for column, terms in self._plain_hashing])
        return self._numbers.get(key % 2**64, UNKNOWN)

    @cached_property
    def hashing(self) -> tuple[np.ndarray, np.ndarray]:
        """The addresses that make a cell, and what each of their 256 values adds to its key."""
        columns = np.concatenate([self.coordinates, self.room, self.context])
        widths = np.where(np.arange(len(columns)) < len(self.coordinates), self.width, 1)
        return columns, np.arange(256) // widths[:, None] * hash_multipliers(len(columns)).view(np.int64)[:, None]

    @cached_property
    def _plain_hashing(self) -> list[tuple[int, list[int]]]:
        return list(zip(*(array.tolist() for array in self.hashing), strict=True))

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return dict(zip(self.keys.view(np.uint64).tolist(), range(self.size), strict=True))

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.keys)
        return order, self.keys[order]
