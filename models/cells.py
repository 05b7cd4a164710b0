"""One-hot features over cells: a place in a context.

Bits alone cannot say "this spot of that room, with the key". A cell can, and the Laplacian of the graph of
cells then describes the game's map.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .features import UNKNOWN, Tabular, hash_multipliers
from .ram_roles import JUMP

REGION = 4  # cells along each side of a region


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
    def unseen(coordinates: np.ndarray, width: int) -> "Cells":
        nothing = np.empty(0, np.int64)
        return Cells(coordinates, width, nothing, nothing, nothing)

    def seen_in(self, states: np.ndarray, **changes: np.ndarray | int) -> "Cells":
        """The table of these states' cells, after any changes to what a cell is."""
        cells = replace(self, **changes)
        keys, first = np.unique(cells._key(states), return_index=True)
        return replace(cells, keys=keys[np.argsort(first)])

    @property
    def size(self) -> int:
        return len(self.keys)

    def index(self, obs: np.ndarray) -> np.ndarray:
        keys, (order, ordered) = self._key(obs), self._sorted
        index = order[np.searchsorted(ordered, keys) % len(order)]
        return np.where(self.keys[index] == keys, index, UNKNOWN)

    def familiarity(self, states: np.ndarray, index: np.ndarray) -> np.ndarray:
        """For each cell, the geometric mean of the visits to it, to its region, to its room, and to its bare place.

        A new cell in a well-known region is thus no frontier. The first three count under the rarest single
        context byte, so that a new combination of known values is known. `index` is the cell of each state.
        """
        # Entries count, not steps: standing or dying in a cell does not make it better known.
        entered = np.flatnonzero(np.append(True, index[1:] != index[:-1]))
        visits, examples = np.bincount(index[entered], minlength=self.size), example_of_each(states, index)

        def pooled(width: int, context: np.ndarray) -> np.ndarray:
            group = self.seen_in(examples, width=width, context=context).index(examples)
            return np.bincount(group, visits)[group]

        no_context = self.context[:0]
        widths = self.width, min(REGION * self.width, 255), 255
        counts = [
            np.min([pooled(width, byte) for byte in [no_context, *self.context[:, None]]], axis=0) for width in widths
        ]
        counts += [pooled(self.width, no_context), pooled(255, no_context)]
        # Between rooms the position lags behind the room for a step. Such cells are no places to go to.
        before, after = (states[entered[1:] - back][:, self.coordinates].astype(int) for back in (1, 0))
        jumps = index[entered[1:] - 1][np.abs(after - before).max(axis=1) > JUMP]
        in_passing = np.bincount(jumps, minlength=self.size) > visits / 2
        return np.exp(np.log(counts).mean(axis=0)) + in_passing * visits.max()

    def _key(self, obs: np.ndarray) -> np.ndarray:
        columns, widths, multipliers = self._hashing
        return np.einsum("ij,j->i", obs.take(columns, axis=1) // widths, multipliers)

    @cached_property
    def _hashing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        columns = np.concatenate([self.coordinates, self.room, self.context])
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
