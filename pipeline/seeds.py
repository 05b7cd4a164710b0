"""Independent random streams, each named by the run's seed and its purpose."""

import hashlib
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def derive_seed(*names: int | str) -> int:
    """A 63-bit seed that depends on the names alone, so that no stream depends on what ran before it."""
    return int.from_bytes(hashlib.blake2b(repr(names).encode(), digest_size=8).digest()) >> 1


def generator(*names: int | str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(*names))


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Users' code may draw from the global generators. They follow the run's seed, and are put back afterwards."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield
