"""Purposes, and the protocol of the methods that find them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ..features.maps import Features, chunks
from ..transitions import Transitions, without_bytes
from .bit_rows import Rows
from .steered import SteeredBytes

SCALE_STEPS = 50_000
ALL = slice(None)


@dataclass(frozen=True)
class Purposes:
    """Each purpose gives every observation a number, its potential, and rewards a step with the rise in it.

    The potentials are `vectors` times φ, or else what `function` gives. The other fields are extras.
    """

    features: Features
    count: int
    vectors: np.ndarray | None = None  # [count, features]
    function: Callable[[np.ndarray], np.ndarray] | None = None
    rows: Rows | None = None  # T
    rank: int | None = None  # of T
    eigenvalues: np.ndarray | None = None  # [count]; the Rayleigh quotient where a vector is not an eigenvector
    spectrum: np.ndarray | None = None  # the eigenvalues that were computed, ascending
    hidden: Sequence[int] = field(default_factory=list)  # RAM bytes that read as zero
    steered: SteeredBytes | None = None  # if the vectors come from those columns of T alone,
    kept_rows: np.ndarray | None = None  # and from these rows, which have no jump and no lost life

    def potentials(self, obs: Any, which: np.ndarray | slice = ALL) -> np.ndarray:
        """[n, count], for a batch of observations. `which` picks some of the purposes."""
        obs = self.features.checked(obs)
        if self.function is None:
            assert self.vectors is not None
            return self.features.potentials(without_bytes(obs, self.hidden), self.vectors[which])
        potentials = np.empty((len(obs), self.count))
        for part in chunks(len(obs)):
            potentials[part] = self.function(without_bytes(obs[part], self.hidden)).reshape(-1, self.count)
        return potentials[:, which]

    def jumps(self, states: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Whether the step from each of the `sources` is one that these purposes leave out, and so never reward."""
        return self.steered.jumps(states, sources) if self.steered else np.zeros(sources.shape, bool)

    def reward_sizes(self, transitions: Transitions | None = None) -> np.ndarray:
        """The root mean square of each purpose's reward: over the rows of T, or without it over the transitions."""
        if self.rows is not None and self.vectors is not None:
            kept = np.arange(self.rows.shape[0]) if self.kept_rows is None else self.kept_rows
            vectors = self.vectors.T.copy()
            squares = [((self.rows[kept[part]] @ vectors) ** 2).sum(axis=0) for part in chunks(len(kept))]
            sizes, values = np.sqrt(np.sum(squares, axis=0) / len(kept)), self.vectors.T
        else:
            assert transitions is not None
            sources = transitions.sources[:: len(transitions) // SCALE_STEPS + 1]
            values, after = (self.potentials(transitions.states[rows]) for rows in (sources, sources + 1))
            sizes = np.sqrt(((after - values) ** 2).mean(axis=0))
        # Where a purpose never changes, rounding must not be scaled up into a reward.
        return np.maximum(sizes, 1e-9 * np.abs(values).max(axis=0).clip(1e-99))


class PurposeMethod(Protocol):
    def fit(self, transitions: Transitions, features: Features, count: Any, rng: np.random.Generator) -> Any:
        """Vectors [count, features], a function from observations to [n, count], or `Purposes`."""
        ...
