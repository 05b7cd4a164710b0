"""Independent random streams, each named by the run's seed and its purpose."""

import hashlib

import numpy as np


def derive_seed(*names: int | str) -> int:
    """A 63-bit seed that depends on the names alone, so that no stream depends on what ran before it."""
    return int.from_bytes(hashlib.blake2b(repr(names).encode(), digest_size=8).digest()) >> 1


def generator(*names: int | str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(*names))


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
