"""From T to purposes. Each solver gets T in the form that it takes, and all cores."""

import tempfile
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.linalg import subspace_angles
from sklearn.decomposition import TruncatedSVD
from timing import Row, seconds, side_by_side

from eigenoptions.models.spectrum import feature_purposes
from eigenoptions.pipeline import run


def decomposition() -> Iterator[Row]:
    for game in ("freeway", "ms_pacman"):
        with tempfile.TemporaryDirectory() as folder:
            rows = run([f"env.game={game}", "until=discover", f"run_dir={folder}"]).difference_rows
        yield from _compare(f"T to purposes, {game}", rows)


def _compare(task: str, rows: np.ndarray) -> Iterator[Row]:
    stored, dense, rng, found = (
        sparse.csr_array(rows.astype(np.int8)),
        rows.astype(float),
        np.random.default_rng(0),
        {},
    )
    stored_floats = stored.astype(float)
    times = {
        "eigenoptions": seconds(lambda: found.update(ours=feature_purposes(stored, 8, "smoothest", rng)), 5),
        "NumPy thin SVD": seconds(lambda: found.update(svd=np.linalg.svd(dense, full_matrices=False)), 2),
        "TruncatedSVD(32)": seconds(lambda: TruncatedSVD(32).fit(dense), 3),
        "TruncatedSVD(32), sparse T": seconds(lambda: TruncatedSVD(32).fit(stored_floats), 3),
    }
    yield from side_by_side(task, "s", times)
    rank = np.count_nonzero(found["svd"].S > 1e-8)
    angle = subspace_angles(found["ours"].vectors.T, found["svd"].Vh[rank - 8 : rank].T).max()
    yield {"task": task, "who": "angle to the dense solver's span", "value": angle, "unit": "rad"}
