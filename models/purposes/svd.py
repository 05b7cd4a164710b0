"""The paper's method: purposes are right singular vectors of T."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..errors import InputError
from ..features.maps import Features, RamBits, Tabular
from ..transitions import Transitions
from .base import Purposes
from .bit_rows import BitRows, Rows
from .differences import covariance, stack_rows
from .frontier import eigenvectors_needed, frontier_purposes, visits_of
from .spectrum import Eigenpurposes, Selection, feature_purposes, graph_purposes
from .steered import steered_bytes


@dataclass(frozen=True)
class SingularVectors:
    select: Selection = "smoothest"
    normalized: bool = False
    rows: int | None = None  # the most rows of T
    at_most: int | None = None  # the most purposes, where no count is given
    rarity: float | None = None
    beyond_rank: bool = False  # lets a control draw as many random directions as there are purposes to match
    steered: bool = False  # on RAM bits: only the part of T that is about the player's own moves

    def fit(
        self, transitions: Transitions, features: Features, count: int | None, rng: np.random.Generator
    ) -> Purposes:
        rows, sources = stack_rows(transitions, features, self.rows, rng)
        if isinstance(features, Tabular):
            found = self._on_graph(rows[:], transitions, features, count, rng)
            return Purposes(features, len(found.vectors), rows=rows, **vars(found))
        steered = self.steered and isinstance(features, RamBits) and self.select != "as_published"
        if steered and (purposes := self._on_steered(rows, sources, transitions, count, rng)):
            return purposes
        spread = self._spread(transitions.states, sources, features)
        found = feature_purposes(rows, count, self.select, rng, spread, self.at_most, self.beyond_rank)
        return Purposes(features, len(found.vectors), rows=rows, **vars(found))

    def _on_steered(
        self,
        rows: Rows,
        sources: np.ndarray,
        transitions: Transitions,
        count: int | None,
        rng: np.random.Generator,
    ) -> Purposes | None:
        """None if that part of T has too low a rank.

        A jump changes a coordinate as much as dozens of steps do, so with those rows it would not count as smooth.
        """
        steered, states = steered_bytes(transitions), transitions.states
        kept = np.flatnonzero(~(steered.jumps(states, sources) | transitions.steps["life_lost"][sources]))
        if not len(kept):
            return None
        # First, since its blocks are large and need not be held beside the rows.
        spread = self._spread(states, sources[kept], RamBits())
        if spread is not None:
            spread *= np.outer(steered.columns, steered.columns)
        part = BitRows.of(states, sources[kept], steered.addresses)
        if not len(part.changes):
            return None
        try:
            found = feature_purposes(part, count, self.select, rng, spread, self.at_most)
        except InputError:
            return None
        return Purposes(RamBits(), len(found.vectors), rows=rows, steered=steered, kept_rows=kept, **vars(found))

    def _spread(self, states: np.ndarray, sources: np.ndarray, features: Features) -> np.ndarray | None:
        return covariance(states, np.append(sources, sources + 1), features) if self.normalized else None

    def _on_graph(
        self,
        rows: sparse.csr_array,
        transitions: Transitions,
        features: Tabular,
        count: int | None,
        rng: np.random.Generator,
    ) -> Eigenpurposes:
        if self.rarity is None or count is None:
            return graph_purposes(rows, count, self.select, rng, self.normalized, self.at_most, self.beyond_rank)
        eigenpurposes = graph_purposes(rows, eigenvectors_needed(count), self.select, rng, self.normalized)
        degrees = np.bincount(rows.indices, minlength=features.size)
        return frontier_purposes(eigenpurposes, degrees, visits_of(transitions, features), count, self.rarity)
