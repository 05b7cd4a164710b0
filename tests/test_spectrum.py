"""T and its singular vectors, against dense solvers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, sparse

from eigenoptions.models.errors import InputError
from eigenoptions.models.features.maps import RamBits
from eigenoptions.models.purposes.bit_rows import BitRows
from eigenoptions.models.purposes.differences import covariance, difference_rows, distinct_sources, gram
from eigenoptions.models.purposes.graph import laplacian_eigenpairs
from eigenoptions.models.purposes.spectrum import feature_purposes, with_fixed_sign
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions

seeds = st.integers(0, 2**32)


def walk(seed, length=400, changing=5):
    """RAM in which few bytes change, two of them in step, so that T has a null space of both kinds."""
    rng = np.random.default_rng(seed)
    states = np.full((length, 128), 7, np.uint8)
    states[:, :changing] = rng.integers(-2, 3, (length, changing)).cumsum(axis=0)
    states[:, 100] = states[:, 0]
    steps = np.zeros(length, STEP)
    steps["action"][[length // 2, -1]] = NO_ACTION
    return Transitions(states, steps)


def rows_of(transitions, limit=None):
    sources = distinct_sources(transitions, RamBits(), limit, np.random.default_rng(0))
    return difference_rows(transitions.states, sources, RamBits())[:]


def bits(ram):
    return np.array([[byte >> bit & 1 for byte in row for bit in range(8)] for row in ram.tolist()])


@pytest.mark.parametrize("addresses", [None, np.array([0, 127]), np.array([50])])
def test_packed_rows_are_the_differences_of_bits(addresses):
    rng = np.random.default_rng(0)
    states = rng.choice(np.array([0, 0, 0, 0, 5, 255], np.uint8), (4200, 128))
    states[:, 50], sources, picked = 9, np.arange(4097), rng.integers(4097, size=2100)
    expected = np.diff(np.unpackbits(states, axis=1, bitorder="little").astype(int), axis=0)[sources]
    expected *= addresses is None or np.isin(np.arange(1024) // 8, addresses)
    rows = BitRows.of(states, sources, addresses)
    assert np.array_equal(rows[:].toarray(), expected) and np.array_equal(rows[picked].toarray(), expected[picked])


@given(seeds)
def test_rows_are_the_distinct_nonzero_differences(seed):
    transitions = walk(seed, length=60, changing=1)
    expected = {tuple(row) for row in bits(transitions.next_obs) - bits(transitions.obs) if row.any()}
    rows = rows_of(transitions).toarray()
    assert len(rows) == len(expected)
    assert set(map(tuple, rows.tolist())) == expected


def test_gram_matrix_is_exact_across_chunks():
    rows = rows_of(walk(0, length=6000))
    dense = rows.toarray().astype(float)
    assert len(dense) > 4096
    assert np.array_equal(gram(rows), dense.T @ dense)


@pytest.mark.parametrize("select", ["smoothest", "largest"])
def test_purposes_match_the_dense_svd(select):
    rows = rows_of(walk(1))
    dense = rows.toarray().astype(float)
    _, singular, right = np.linalg.svd(dense, full_matrices=False)
    rank = np.linalg.matrix_rank(dense)
    wanted = np.arange(rank - 1, rank - 6, -1) if select == "smoothest" else np.arange(5)
    purposes = feature_purposes(rows, 5, select, np.random.default_rng(0))
    assert purposes.rank == rank
    assert np.allclose(purposes.eigenvalues, singular[wanted] ** 2 / 2)
    assert np.allclose(np.linalg.norm(dense @ purposes.vectors.T, axis=0), singular[wanted])
    assert linalg.subspace_angles(purposes.vectors.T, right[wanted].T).max() < 1e-7


def test_normalized_purposes_solve_the_generalized_problem():
    transitions = walk(2)
    rows, features = rows_of(transitions), bits(transitions.states)
    dense, spread = rows.toarray().astype(float), np.cov(features.T, bias=True)
    assert np.allclose(covariance(transitions.states, np.arange(len(features)), RamBits()), spread)
    span = linalg.orth(spread)
    values, vectors = linalg.eigh(span.T @ dense.T @ dense @ span / (2 * len(dense)), span.T @ spread @ span)
    nonnull = values > 1e-9
    purposes = feature_purposes(rows, 4, "smoothest", np.random.default_rng(0), spread)
    assert np.allclose(purposes.eigenvalues, values[nonnull][:4])
    assert linalg.subspace_angles(purposes.vectors.T, span @ vectors[:, nonnull][:, :4]).max() < 1e-6


def test_random_directions_lie_in_the_span_of_t():
    rows = rows_of(walk(3))
    vectors = feature_purposes(rows, 4, "random", np.random.default_rng(0)).vectors
    assert np.allclose(vectors @ linalg.null_space(rows.toarray().astype(float)), 0)
    assert np.linalg.matrix_rank(vectors) == 4


def test_published_vectors_are_columns_of_vh():
    rows = rows_of(walk(4))
    _, singular, right = np.linalg.svd(rows.toarray().astype(float))
    rank = np.count_nonzero(singular > 1e-9)
    purposes = feature_purposes(rows, None, "as_published", np.random.default_rng(0))
    # The other entries depend on the basis of the null space.
    expected = right.T[np.unique(rows.indices)][::-1, :rank]
    assert np.allclose(np.abs(purposes.vectors[:, :rank]), np.abs(expected))


def test_more_purposes_than_the_rank_states_the_rank():
    rows = rows_of(walk(5))
    rank = np.linalg.matrix_rank(rows.toarray())
    with pytest.raises(InputError, match=f"rank {rank}"):
        feature_purposes(rows, rank + 1, "smoothest", np.random.default_rng(0))


@given(seeds)
def test_sign_survives_negation_and_rounding(seed):
    rng = np.random.default_rng(seed)
    half = rng.standard_normal((3, 4))
    vectors = np.hstack([half, -half])
    assert np.allclose(with_fixed_sign(vectors), with_fixed_sign(-vectors + 1e-12 * rng.standard_normal((3, 8))))


@pytest.mark.parametrize("factorize", [True, False])
@pytest.mark.parametrize("largest", [True, False])
def test_sparse_solver_finds_the_closed_form_spectrum_of_two_equal_paths(factorize, largest):
    length = 500
    path = sparse.diags_array([np.ones(length - 1)] * 2, offsets=[-1, 1])
    adjacency = sparse.block_diag([path, path])
    laplacian = sparse.csr_array(sparse.diags_array(adjacency.sum(axis=1)) - adjacency)
    values, vectors = laplacian_eigenpairs(
        laplacian, 6, degrees=None, keep_null=False, largest=largest, factorize=factorize
    )
    expected = np.repeat(2 - 2 * np.cos(np.pi * np.arange(1, length) / length), 2)
    assert np.allclose(values, expected[::-1][:6] if largest else expected[:6], rtol=1e-5)
    assert np.allclose(laplacian @ vectors.T, vectors.T * values, atol=1e-7)
