"""The cells of some play, and how well each is known."""

from dataclasses import replace

import numpy as np

from ..compiled import compiled
from .cells import Cells
from .rooms import door_signs

REGION = 4  # cells along each side of a region


def cells_in(
    states: np.ndarray, like: Cells, skipped: np.ndarray | None = None, **changes: np.ndarray | int
) -> tuple[Cells, np.ndarray]:
    """The table of these states' cells, after any changes to what a cell is, and the index of each state in it.

    A `skipped` state counts as the one before it.
    """
    cells = replace(like, **changes)
    keys, index = _number(states, np.zeros(len(states), bool) if skipped is None else skipped, *cells.hashing)
    return replace(cells, keys=keys), index


def example_of_each(states: np.ndarray, index: np.ndarray) -> np.ndarray:
    """The first state for each value of `index`, which numbers them in order of appearance."""
    highest = np.maximum.accumulate(index)
    return states[np.searchsorted(highest, np.arange(highest[-1] + 1, dtype=index.dtype))]


def familiarity(cells: Cells, states: np.ndarray, index: np.ndarray) -> np.ndarray:
    """For each cell, the geometric mean of the visits to it, to its region, to its room, and to its bare place.

    A new cell in a well-known region is thus no frontier. The first three count under the rarest single
    context byte, so that a new combination of known values is known. `index` is the cell of each state.
    """
    # Entries count, not steps: standing or dying in a cell does not make it better known.
    left = np.flatnonzero(index[1:] != index[:-1])
    visits, examples = np.bincount(np.append(index[0], index[1:][left])), example_of_each(states, index)

    def pooled(width: int, context: np.ndarray) -> np.ndarray:
        _, group = cells_in(examples, cells, width=width, context=context)
        return np.bincount(group, visits)[group]

    widths, contexts = (cells.width, min(REGION * cells.width, 255), 255), [cells.context[:0], *cells.context[:, None]]
    counts = np.array([[pooled(width, context) for context in contexts] for width in widths])
    # In a door, the position or the room may lag behind the other. Such cells are no places to go to.
    at_door = np.logical_or(*door_signs(states, cells))[left]
    in_passing = np.bincount(index[left[at_door]], minlength=cells.size) > visits / 2
    return np.exp(np.log([*counts.min(axis=1), *counts[::2, 0]]).mean(axis=0)) + in_passing * visits.max()


@compiled
def _number(
    states: np.ndarray, skipped: np.ndarray, columns: np.ndarray, terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A hash table with open addressing, which is several times quicker than Numba's dictionary."""
    bits = 2 + int(np.log2(len(states) + 1))
    slots, keys, index = np.zeros(1 << bits, np.int32), np.empty(len(states), np.int64), np.empty(len(states), np.int32)
    found = number = 0
    for row in range(len(states)):
        key = 0
        for position in range(len(columns)):
            key += terms[position, states[row, columns[position]]]
        if not row or (key != keys[number] and not skipped[row]):
            slot = key >> (64 - bits)
            while slots[slot] and keys[slots[slot] - 1] != key:
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                keys[found] = key
                slots[slot] = found = found + 1
            number = slots[slot] - 1
        index[row] = number
    return keys[:found].copy(), index
