"""The states on which the cycle plans: a place in a context. NumPy only.

A place is an exact position, a room and the bytes that predict motion. A layer is a copy of one room's places for one
context, such as having a key. The first states are the places themselves, which serve every context without a layer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import arrays
from ..features.maps import UNKNOWN, Tabular
from ..ram.cells import Cells


@dataclass(frozen=True)
class LayeredPlaces(Tabular):
    lookups: list[Cells]  # the places, then ever coarser groups of them
    stand_ins: list[np.ndarray]  # the place that stands for each entry of a lookup
    rank: np.ndarray  # of each place within its room, or UNKNOWN if it has no copies
    layers: Cells  # each room and context that was seen
    offset: np.ndarray  # the first state of each of those, or UNKNOWN if it has no layer
    states: int

    @property
    def size(self) -> int:
        return self.states

    def checked(self, obs: ArrayLike) -> np.ndarray:
        return arrays.ram(obs)

    def index(self, obs: np.ndarray) -> np.ndarray:
        place = np.full(len(obs), UNKNOWN)
        for lookup, stand_in in zip(self.lookups, self.stand_ins, strict=True):
            missing = np.flatnonzero(place == UNKNOWN)
            found = lookup.index(obs[missing])
            place[missing] = np.where(found == UNKNOWN, UNKNOWN, stand_in[found])
        layer = self.layers.index(obs)
        layered = (
            (place != UNKNOWN) & (layer != UNKNOWN) & (self.offset[layer] != UNKNOWN) & (self.rank[place] != UNKNOWN)
        )
        return np.where(layered, self.offset[layer] + self.rank[place], place)

    def index_of(self, obs: np.ndarray) -> int:
        for lookup, stand_in in zip(self.lookups, self.stand_ins, strict=True):
            if (found := lookup.index_of(obs)) != UNKNOWN:
                place, layer = stand_in.item(found), self.layers.index_of(obs)
                offset = UNKNOWN if layer == UNKNOWN else self.offset.item(layer)
                return place if UNKNOWN in (offset, rank := self.rank.item(place)) else offset + rank
        return UNKNOWN
