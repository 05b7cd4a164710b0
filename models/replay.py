"""Batches for the DQN. Rewards come from the stored states, so new purposes reuse all old data."""

from collections.abc import Callable, Iterator

import numpy as np

from .dqn import Batch
from .features import Features
from .inputs import NetworkInputs
from .transitions import Transitions


class IntrinsicRewards:
    """eᵀ(φ(s′) − φ(s)) for some directions e, from potentials that are computed once for each state."""

    def __init__(self, features: Features, directions: np.ndarray) -> None:
        self._features, self._directions = features, directions
        self._potentials = np.empty((0, len(directions)), np.float32)

    def cover(self, states: np.ndarray) -> None:
        """Catches up with a store that has grown."""
        new = self._features.potentials(states[len(self._potentials) :], self._directions)
        # Measured from the first state, so that single precision is spent on what varies.
        new -= self._features.potentials(states[:1], self._directions)
        self._potentials = np.concatenate([self._potentials, new], dtype=np.float32)

    def __call__(self, sources: np.ndarray) -> np.ndarray:
        return self._potentials[sources + 1] - self._potentials[sources]


def sample_batches(
    transitions: Transitions,
    inputs: NetworkInputs,
    rewards: Callable[[np.ndarray], np.ndarray],
    lives: bool,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """`shape` is the number of batches and their size. With `lives`, a lost life ends play and never pays."""
    for sources in transitions.sources[rng.integers(len(transitions), size=shape)]:
        steps, reward = transitions.steps[sources], rewards(sources)
        died = steps["life_lost"] & lives
        reward[died] = np.minimum(reward[died], 0)
        both_ends = inputs(transitions.states[np.append(sources, sources + 1)])
        yield Batch(
            both_ends.reshape(2, len(sources), -1),
            steps["action"].copy(),
            reward,
            ~(steps["terminated"] | died),
        )
