"""Purposes from the successor representation (Machado et al., 2018, arXiv 1710.11089)."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from ..errors import InputError
from ..features.maps import Features, Tabular, chunks
from ..transitions import Transitions
from .graph import laplacian_eigenpairs
from .spectrum import with_fixed_sign

# Directions with less than this share of the largest variance are rounding error.
NULL_VARIANCE = 1e-10


@dataclass(frozen=True)
class Successor:
    """The leading directions of the successor features ψ(s) = E[Σₜ γᵗ φ(sₜ)], under the policy that made the data.

    One-hot features give the eigenvectors of the successor matrix (I − γP)⁻¹, which are the same for every γ. Each
    transition counts in both directions, so that they are real. Other features give the right singular vectors of the
    matrix with a row ψ(s) for each transition. Neither includes the constant direction, which rewards nothing.
    """

    discount: float = 0.9

    def __post_init__(self) -> None:
        if not 0 <= self.discount < 1:
            raise InputError(f"The successor representation's discount is at least 0 and below 1, not {self.discount}.")

    def fit(
        self, transitions: Transitions, features: Features, count: int | None, rng: np.random.Generator
    ) -> np.ndarray:
        """Unit vectors, [count, features]; `count=None` gives all that exist."""
        if isinstance(features, Tabular):
            vectors = _eigenvectors(transitions, features, count or features.size)
        else:
            vectors = _singular_vectors(transitions, features, self.discount)
        if len(vectors) < (count or 1):
            raise InputError(
                f"The successor representation of these transitions has only {len(vectors)} directions that are not "
                f"constant, and purposes.count is {count or 'all'}. Ask for fewer, or collect more."
            )
        return with_fixed_sign(vectors[:count])


def _eigenvectors(transitions: Transitions, features: Tabular, count: int) -> np.ndarray:
    """With counts W and their sums D, P = D⁻¹W has the eigenvectors D^−½ u of the normalized Laplacian's u."""
    state = features.index(transitions.states)
    moves = np.stack([state[transitions.sources], state[transitions.sources + 1]])
    moves = moves[:, (moves >= 0).all(axis=0)]
    counts = sparse.csr_array((np.ones(moves.shape[1]), (moves[0], moves[1])), shape=(features.size, features.size))
    counts = counts + counts.T
    degrees = counts.sum(axis=1)
    laplacian = sparse.csr_array(sparse.diags_array(degrees) - counts)
    return laplacian_eigenpairs(laplacian, count, degrees=degrees, keep_null=False)[1] / np.sqrt(degrees.clip(1))


def _singular_vectors(transitions: Transitions, features: Features, discount: float) -> np.ndarray:
    """ψ is linear in φ, and is the fixed point of temporal-difference learning, found in one solve (LSTD)."""
    states, sources = transitions.states, transitions.sources
    if not len(sources):
        return np.empty((0, 0))
    origin = features(states[:1])
    total, changing = 0.0, np.zeros(origin.shape[1], bool)
    for part in chunks(len(states)):
        values = features(states[part])
        total, changing = total + values.sum(axis=0, dtype=float), changing | (values != origin).any(axis=0)
    if not changing.any():
        return np.empty((0, len(changing)))
    mean = np.divide(total, len(states))[changing]

    spread, lagged, last = np.zeros((3, len(mean), len(mean)))
    for part in chunks(len(sources)):
        now, then = (features(states[sources[part] + step])[:, changing] - mean for step in (0, 1))
        ended = transitions.terminated[part]
        spread += now.T @ now
        lagged += now.T @ (then * ~ended[:, None])
        last += now[ended].T @ then[ended]

    # In these coordinates φ has unit variance, and features that repeat each other are one.
    scale = np.sqrt(spread.diagonal()).clip(1e-300)
    variances, axes = linalg.eigh(spread / np.outer(scale, scale))
    kept = variances > NULL_VARIANCE * variances[-1]
    whitening = axes[:, kept] / np.sqrt(variances[kept]) / scale[:, None]
    system = np.eye(kept.sum()) - discount * whitening.T @ lagged @ whitening
    successors = linalg.lstsq(system, whitening.T @ (spread + discount * last), lapack_driver="gelsy")
    assert successors is not None
    vectors = np.zeros((kept.sum(), len(changing)))
    vectors[:, changing] = linalg.svd(successors[0], full_matrices=False)[2]
    return vectors
