"""The matrix T: one row φ(s′) − φ(s) for each distinct difference seen."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from ..errors import require
from ..features.maps import Features, RamBits, Tabular, chunks
from ..transitions import NO_ACTION, Transitions
from .bit_rows import BitRows, Rows

NO_CHANGE = "The features never changed, so T has rank 0. Collect more frames."


def stack_rows(
    transitions: Transitions, features: Features, limit: int | None, rng: np.random.Generator
) -> tuple[Rows, np.ndarray]:
    """T, and where the transitions behind its rows start.

    On one-hot φ it has every edge that was seen, since a sample of them would cut the graph into pieces.
    """
    if isinstance(features, Tabular):
        state, acted = transitions.index(features), transitions.steps["action"][:-1] != NO_ACTION
        rows, sources = distinct_edges(state[:-1][acted], state[1:][acted], features.size), np.empty(0, np.int64)
        require(rows.nnz, NO_CHANGE)
    else:
        sources = distinct_sources(transitions, features, limit, rng)
        require(len(sources), NO_CHANGE)
        rows = difference_rows(transitions.states, sources, features)
    return rows, sources


def fingerprints(transitions: Transitions, features: Features) -> np.ndarray:
    """Identifies the row of T that each transition gives; 0 where φ does not change."""
    states, sources = transitions.states, transitions.sources
    parts = (sources[part] for part in chunks(len(sources)))
    return np.concatenate([features.fingerprints(states[part], states[part + 1]) for part in parts])


def distinct_sources(
    transitions: Transitions, features: Features, limit: int | None, rng: np.random.Generator
) -> np.ndarray:
    """Where a transition for each distinct non-zero row starts; a random sample if there are over `limit`."""
    values, first = np.unique(fingerprints(transitions, features), return_index=True)
    first = first[values != 0]
    if limit is not None and len(first) > limit:
        first = rng.choice(first, limit, replace=False)
    return transitions.sources[np.sort(first)]


def difference_rows(states: np.ndarray, sources: np.ndarray, features: Features) -> Rows:
    if isinstance(features, RamBits):
        return BitRows.of(states, sources)
    parts = (sources[part] for part in chunks(len(sources)))
    blocks = [features.differences(states[part], states[part + 1]) for part in parts]
    return sparse.csr_array(sparse.vstack(blocks, format="csr"))


def distinct_edges(source: np.ndarray, target: np.ndarray, states: int) -> sparse.csr_array:
    """T for one-hot φ: a row for each distinct move, with −1 at its source and +1 at its target."""
    moved = source != target
    # With the counts NumPy sorts, which is several times faster here than its hashing.
    edges, _ = np.unique(source[moved].astype(np.int64) * states + target[moved], return_counts=True)
    values, columns = np.tile(np.array([-1, 1], np.int8), len(edges)), np.column_stack(np.divmod(edges, states))
    return sparse.csr_array((values, columns.ravel(), np.arange(0, len(values) + 1, 2)), shape=(len(edges), states))


def changing_columns(rows: Rows) -> np.ndarray:
    """Whether each column of T has an entry."""
    if isinstance(rows, BitRows):
        return rows.changing_columns()
    return np.bincount(rows.indices, minlength=rows.shape[1]) > 0


def gram(rows: Rows) -> np.ndarray:
    """TᵀT, without ever holding T as dense floats."""
    (length, width), changing = rows.shape, changing_columns(rows)
    parts = (rows.dense(part) if isinstance(rows, BitRows) else rows[part].toarray() for part in chunks(length))
    blocks = (part.compress(changing, axis=1).astype(_exact_float(part.dtype)) for part in parts)
    product = np.zeros((width, width))
    product[np.ix_(changing, changing)] = _sum_of_products(blocks)
    return product


def covariance(states: np.ndarray, which: np.ndarray, features: Features) -> np.ndarray:
    """Cov(φ) over the states with these numbers."""
    origin = features(states[which[:1]])

    def with_ones(part: slice) -> np.ndarray:
        # Measured from one state, constant features vanish exactly. The ones carry the sums.
        shifted = features(states[which[part]]) - origin
        return np.pad(shifted, [(0, 0), (0, 1)], constant_values=1).astype(_exact_float(shifted.dtype))

    moments = _sum_of_products(map(with_ones, chunks(len(which)))) / len(which)
    return moments[:-1, :-1] - np.outer(moments[-1, :-1], moments[-1, :-1])


def _exact_float(dtype: np.dtype) -> type[np.floating]:
    # Within a chunk, sums of products of −1, 0 and 1 are exact in single precision, which is twice as fast.
    return np.float32 if dtype == np.int8 else np.float64


def _sum_of_products(blocks: Iterable[np.ndarray]) -> np.ndarray:
    return np.asarray(sum((block.T @ block).astype(np.float64) for block in blocks))
