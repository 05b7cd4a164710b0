"""Eigenpurposes: the right singular vectors of T, found as eigenvectors of L = TᵀT / 2."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import linalg, sparse

from ..errors import InputError
from .bit_rows import Rows
from .differences import changing_columns, gram
from .graph import laplacian_eigenpairs, rank_of

Selection = Literal["smoothest", "largest", "random", "as_published"]


@dataclass(frozen=True)
class Eigenpurposes:
    """Unit vectors e, each of which defines the rewards ±eᵀ(φ(s′) − φ(s))."""

    vectors: np.ndarray  # [count, features], in the order selected
    eigenvalues: np.ndarray  # [count]; the Rayleigh quotient where a vector is not an eigenvector
    spectrum: np.ndarray  # the eigenvalues that were computed, ascending
    rank: int  # of T


def feature_purposes(
    rows: Rows,
    count: int | None,
    select: Selection,
    rng: np.random.Generator,
    covariance: np.ndarray | None = None,
    at_most: int | None = None,
    beyond_rank: bool = False,
) -> Eigenpurposes:
    """Purposes on dense features; `count=None` takes all that are not null, up to `at_most`.

    The eigenvalues are σ²/2. With Cov(φ) they are those of the normalized problem TᵀT v / 2n = λ Cov(φ) v.
    """
    laplacian = gram(rows) / 2
    if covariance is None:
        spectrum, basis = _nonnull_eigenpairs(laplacian)
        orthonormal = basis
    else:
        laplacian /= rows.shape[0]
        variances, axes = _nonnull_eigenpairs(covariance)
        whitening = axes / np.sqrt(variances)[:, None]
        spectrum, whitened = _nonnull_eigenpairs(whitening @ laplacian @ whitening.T)
        basis, orthonormal = whitened @ whitening, whitened @ axes
    rank = len(spectrum)

    if select == "as_published":
        vectors = _published_vectors(rows)
        vectors = vectors[: _checked_count(count, at_most, len(vectors), rank)]
    else:
        count = count if beyond_rank and count else _checked_count(count, at_most, rank, rank)
        if select == "random":
            # Drawn on the features and projected, so that the solver's choice of basis does not matter.
            vectors = rng.standard_normal((count, len(laplacian))) @ orthonormal.T @ basis
        else:
            vectors = basis[:count] if select == "smoothest" else basis[::-1][:count]

    vectors = with_fixed_sign(vectors)
    scale = 1.0 if covariance is None else ((vectors @ covariance) * vectors).sum(axis=1)
    return Eigenpurposes(vectors, ((vectors @ laplacian) * vectors).sum(axis=1) / scale, spectrum, rank)


def graph_purposes(
    rows: sparse.csr_array,
    count: int | None,
    select: Selection,
    rng: np.random.Generator,
    normalized: bool,
    at_most: int | None = None,
    beyond_rank: bool = False,
) -> Eigenpurposes:
    """Purposes on one-hot features, where TᵀT / 2 is the graph Laplacian.

    The normalized Laplacian's null vectors are not constant, so they count as purposes, as in the paper.
    """
    rows = rows.astype(np.float64)
    laplacian = sparse.csr_array(rows.T @ rows / 2)
    degrees = laplacian.diagonal()
    rank = rank_of(laplacian)
    available = int(np.count_nonzero(degrees)) if normalized else rank
    count = count if beyond_rank and count else _checked_count(count, at_most, available, rank)

    if select == "random":
        vectors = with_fixed_sign(rng.standard_normal((count, len(degrees))) * (degrees > 0))
        values = vectors / np.sqrt(np.where(degrees > 0, degrees, 1)) if normalized else vectors
        eigenvalues = np.array([value @ (laplacian @ value) for value in values])
        return Eigenpurposes(vectors, eigenvalues, np.empty(0), rank)
    eigenvalues, vectors = laplacian_eigenpairs(
        laplacian, count, degrees=degrees if normalized else None, largest=select == "largest", keep_null=normalized
    )
    return Eigenpurposes(with_fixed_sign(vectors), eigenvalues, np.sort(eigenvalues), rank)


def with_fixed_sign(vectors: np.ndarray) -> np.ndarray:
    """Unit rows whose first entry of (nearly) the largest magnitude is positive.

    Symmetry often makes a positive and a negative entry equally large; rounding must not choose between them.
    """
    magnitudes = np.abs(vectors)
    leading = (magnitudes >= (1 - 1e-6) * magnitudes.max(axis=1, keepdims=True)).argmax(axis=1)
    signs = np.sign(vectors[np.arange(len(vectors)), leading])
    return vectors * (signs / np.linalg.norm(vectors, axis=1))[:, None]


def _checked_count(count: int | None, at_most: int | None, available: int, rank: int) -> int:
    if count is not None and count > available:
        raise InputError(
            f"purposes.count={count} is more than the {available} purposes that exist: T has rank {rank}. "
            "Ask for fewer, or collect more rows."
        )
    return count or min(available, at_most or available)


def _nonnull_eigenpairs(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ascending eigenvalues and eigenvectors (in rows) of a positive semi-definite matrix, on its range."""
    used = np.flatnonzero(matrix.diagonal() > 0)
    values, columns = linalg.eigh(matrix[np.ix_(used, used)], driver="evd")
    nonnull = values > values[-1] * len(used) * np.finfo(float).eps
    vectors = np.zeros((np.count_nonzero(nonnull), len(matrix)))
    vectors[:, used] = columns[:, nonnull].T
    return values[nonnull], vectors


def _published_vectors(rows: Rows) -> np.ndarray:
    """The columns of NumPy's Vh, last first, which the authors' code takes for the singular vectors.

    Column i holds feature i's weight in every singular vector, so it mixes in an arbitrary basis of the null
    space. Columns of features that never change are left out.
    """
    length, width = rows.shape
    triangle = np.zeros((width, width))
    for start in range(0, length, 4 * width):
        triangle = np.linalg.qr(np.vstack([triangle, rows[start : start + 4 * width].toarray()]), mode="r")
    return np.linalg.svd(triangle).Vh.T[changing_columns(rows)][::-1]
