"""The eigenvector solvers beside NumPy's and scikit-learn's."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import subspace_angles
from sklearn.decomposition import TruncatedSVD
from sklearn.manifold import SpectralEmbedding
from timing import Figure, seconds, side_by_side, timed

from eigenoptions.models.proto_values import ProtoValueFunctions
from eigenoptions.models.purposes.spectrum import feature_purposes
from eigenoptions.pipeline import run


def decomposition() -> Iterator[Figure]:
    """From T to purposes, in seconds.

    25,000 rows, the best of three. Each solver gets T in the form that it takes, and all cores. `TruncatedSVD` finds
    the other end of the spectrum.
    """
    for game in "Freeway", "Ms. Pac-Man":
        with tempfile.TemporaryDirectory() as folder:
            stored = run([f"env.game='{game}'", "until=discover", f"run_dir={folder}"]).purposes.rows
        dense = stored[:].toarray().astype(float)
        ours = partial(feature_purposes, stored, 8, "smoothest", np.random.default_rng(0))
        svd, svd_time = timed(partial(np.linalg.svd, dense, full_matrices=False))
        times = {
            "eigenoptions": seconds(ours, 3),
            "NumPy's thin SVD, once": svd_time,
            "`TruncatedSVD(32)`": seconds(partial(TruncatedSVD(32).fit, dense), 3),
            "the same on a sparse T": seconds(partial(TruncatedSVD(32).fit, sparse.csr_array(dense)), 3),
        }
        yield from side_by_side(game, times)
        rank = np.count_nonzero(svd.S > 1e-8)
        angle = subspace_angles(ours().vectors.T, svd.Vh[rank - 8 : rank].T).max()
        yield Figure("radians between our span and NumPy's", game, float(angle))


def estimator() -> Iterator[Figure]:
    """The estimator, in seconds.

    Twenty proto-value functions on the 10-nearest graph of uniform points. scikit-learn's `SpectralEmbedding` solves
    the same kind of problem, but cannot extend to new points.
    """
    for count, dimensions in (1000, 2), (50_000, 2), (10_000, 4):
        name, points = f"{count:,} points in {dimensions}D", np.random.default_rng(0).random((count, dimensions))
        ours = ProtoValueFunctions(20, "random_walk", "knn")
        peer = SpectralEmbedding(19, n_neighbors=11, random_state=0)
        times = {
            "`fit`": seconds(partial(ours.fit, points), 2),
            "`SpectralEmbedding`": seconds(partial(peer.fit, points), 2),
        }
        yield from side_by_side(name, times)
        yield Figure("`transform` of those points", name, seconds(partial(ours.transform, points), 2))
