"""Purposes that point to the frontier: an eigenvector says which way to go, and rarity says how far."""

import numpy as np

from ..features.maps import Tabular
from ..ram.cells import Cells
from ..transitions import Transitions
from .spectrum import Eigenpurposes


def visits_of(play: Transitions, features: Tabular) -> np.ndarray:
    """How well each state is known, as a count of at least 1."""
    state = play.index(features)
    if not isinstance(features, Cells):
        return np.bincount(state, minlength=features.size).clip(1)
    # This loads Numba.
    from ..ram.cell_counts import familiarity

    return familiarity(features, play.states, state).clip(1)


def eigenvectors_needed(count: int) -> int:
    return count // 2 + 1


def frontier_purposes(
    eigenpurposes: Eigenpurposes, degrees: np.ndarray, visits: np.ndarray, count: int, rarity: float
) -> Eigenpurposes:
    """The positive part of the first vector, then of both signs of each other, divided by visits ** `rarity`.

    The normalized Laplacian's first eigenvector is flat as a function on states, so its purpose is rarity alone.
    Each later one cuts the graph in two, and its two purposes seek the rare states at either end.
    """
    source = (np.arange(count) + 1) // 2
    sign = np.where((np.arange(count) % 2 == 1) | (source == 0), 1, -1)
    on_states = sign[:, None] * eigenpurposes.vectors[source] / np.sqrt(degrees.clip(1))
    # One scale for all, so that the explorer can tell which option has the most to find.
    vectors = on_states.clip(0) / on_states.max(axis=1, keepdims=True).clip(1e-300) / visits**rarity
    vectors /= vectors.max()
    return Eigenpurposes(vectors, eigenpurposes.eigenvalues[source], eigenpurposes.spectrum, eigenpurposes.rank)
