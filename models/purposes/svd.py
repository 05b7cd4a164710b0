"""The paper's method: purposes are right singular vectors of T."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..features.maps import Features, Tabular
from ..ram.cells import Cells
from ..transitions import Transitions
from .base import Purposes
from .differences import covariance, stack_rows
from .frontier import eigenvectors_needed, frontier_purposes
from .spectrum import Eigenpurposes, Selection, feature_purposes, graph_purposes


@dataclass(frozen=True)
class SingularVectors:
    select: Selection = "smoothest"
    normalized: bool = False
    rows: int | None = None  # the most rows of T
    at_most: int | None = None  # the most purposes, where no count is given
    rarity: float | None = None
    beyond_rank: bool = False  # lets a control draw as many random directions as there are purposes to match

    def fit(
        self, transitions: Transitions, features: Features, count: int | None, rng: np.random.Generator
    ) -> Purposes:
        rows, sources = stack_rows(transitions, features, self.rows, rng)
        if isinstance(features, Tabular):
            found = self._on_graph(rows, transitions, features, count, rng)
        else:
            ends = transitions.states[np.append(sources, sources + 1)] if self.normalized else None
            spread = None if ends is None else covariance(ends, features)
            found = feature_purposes(rows, count, self.select, rng, spread, self.at_most, self.beyond_rank)
        return Purposes(features, len(found.vectors), rows=rows, **vars(found))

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
        state = transitions.index(features)
        if isinstance(features, Cells):
            from ..ram.cell_counts import familiarity

            visits = familiarity(features, transitions.states, state)
        else:
            visits = np.bincount(state, minlength=features.size)
        degrees = np.bincount(rows.indices, minlength=features.size)
        return frontier_purposes(eigenpurposes, degrees, visits, count, self.rarity)
