"""Proto-value functions of sampled states, extended to new states (Mahadevan and Maggioni, 2007)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from .maps import Features

Operator = Literal["combinatorial", "normalized", "random_walk"]


def extend(affinity: sparse.csr_array, functions: np.ndarray, eigenvalues: np.ndarray, operator: str) -> np.ndarray:
    """Nyström's extension: solves each function's eigenvalue equation at new states, given their edges.

    `functions` is [samples, count]. For both other operators it holds the random walk's eigenvectors.
    """
    degrees = affinity.sum(axis=1)[:, None]
    divisor = degrees - eigenvalues if operator == "combinatorial" else degrees * (1 - eigenvalues)
    # Where the equation does not involve the new state, it has no solution; zero is the smallest guess.
    values = np.divide(affinity @ functions, divisor, out=np.zeros(divisor.shape), where=np.abs(divisor) > 1e-9)
    return values * np.sqrt(degrees) if operator == "normalized" else values


@dataclass(frozen=True)
class Neighborhoods:
    """Joins a state to its `neighbors` nearest samples or, given a radius, to all within it and the nearest."""

    samples: np.ndarray
    neighbors: int
    radius: float | None

    def affinity(self, points: np.ndarray | None = None) -> sparse.csr_array:
        """[points, samples]; without points, among the samples themselves."""
        nearest = 1 if self.radius else min(self.neighbors, len(self.samples) - 1)
        edges = sparse.csr_array(self._index.kneighbors_graph(points, nearest))
        if self.radius:
            edges = edges.maximum(sparse.csr_array(self._index.radius_neighbors_graph(points, self.radius)))
        return edges if points is not None else edges.maximum(edges.T)

    @cached_property
    def _index(self) -> Any:
        # scikit-learn takes half a second to load, and opening a run rarely needs it.
        from sklearn.neighbors import NearestNeighbors

        return NearestNeighbors().fit(self.samples)


@dataclass(frozen=True)
class ProtoValueBasis(Features):
    """φ for continuous observations: the random walk's smoothest eigenvectors on standardized samples."""

    mean: np.ndarray
    deviation: np.ndarray
    neighborhoods: Neighborhoods
    functions: np.ndarray
    eigenvalues: np.ndarray

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        affinity = self.neighborhoods.affinity((obs - self.mean) / self.deviation)
        return extend(affinity, self.functions, self.eigenvalues, "random_walk")
