"""Eigenvectors of sparse graph Laplacians."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh, splu

DENSE_STATES = 400


def rank_of(laplacian: sparse.csr_array) -> int:
    return laplacian.shape[0] - connected_components(laplacian, directed=False)[0]


def laplacian_eigenpairs(
    laplacian: sparse.csr_array,
    count: int,
    *,
    degrees: np.ndarray | None,
    keep_null: bool,
    largest: bool = False,
    factorize: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` extreme eigenvalues of L or, given degrees, of D^−½ L D^−½, and their eigenvectors in rows.

    Each part of the graph is solved alone, because Lanczos iteration can miss the eigenvalues that equal
    parts repeat. States without edges belong to no part.
    """
    _, labels = connected_components(laplacian, directed=False)
    by_part = np.argsort(labels, kind="stable")
    found: list[tuple[float, np.ndarray, np.ndarray]] = []
    for members in np.split(by_part, np.flatnonzero(np.diff(labels[by_part])) + 1):
        if len(members) == 1:
            continue
        block = laplacian[members][:, members]
        if degrees is not None:
            scaling = sparse.diags_array(degrees[members] ** -0.5)
            block = sparse.csr_array(scaling @ block @ scaling)
        values, columns = _extreme_eigenpairs(block, min(count + 1, len(members)), largest, factorize)
        has_null = not largest or len(values) == len(members)
        if has_null:
            values[0] = 0.0
        skip = int(has_null and not keep_null)
        found += [(value, members, column) for value, column in zip(values[skip:], columns.T[skip:], strict=True)]

    chosen = sorted(found, key=lambda pair: pair[0], reverse=largest)[:count]
    vectors = np.zeros((len(chosen), len(labels)))
    for vector, (_, members, column) in zip(vectors, chosen, strict=True):
        vector[members] = column
    return np.array([value for value, _, _ in chosen]), vectors


def _extreme_eigenpairs(
    matrix: sparse.csr_array, count: int, largest: bool, factorize: bool
) -> tuple[np.ndarray, np.ndarray]:
    size = matrix.shape[0]
    if size <= max(DENSE_STATES, 4 * count):
        values, columns = linalg.eigh(matrix.toarray(), driver="evd")
        wanted = slice(size - count, size) if largest else slice(count)
        return values[wanted], columns[:, wanted]
    start = np.random.default_rng(0).standard_normal(size)
    if factorize:
        # Inverting about a point just outside the spectrum spreads the wanted eigenvalues apart.
        top = 2 * matrix.diagonal().max()
        shift = top * (1 + 1e-8) if largest else -top * 1e-8
        shifted = sparse.csc_array(matrix - shift * sparse.eye_array(size))
        factors = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        inverse = LinearOperator((size, size), factors.solve, dtype=float)
        values, columns = eigsh(matrix, count, sigma=shift, OPinv=inverse, v0=start)
    else:
        # ARPACK's tolerance is relative, so an eigenvalue of 0 would never pass it.
        shifted, end = matrix + sparse.eye_array(size), "LA" if largest else "SA"
        values, columns = eigsh(shifted, count, which=end, v0=start, ncv=max(4 * count, 40), tol=1e-9)
        values = values - 1
    order = np.argsort(values)
    return values[order], columns[:, order]
