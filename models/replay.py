"""Batches for the DQN. Rewards come from the stored states, so new purposes reuse all old data."""

from collections.abc import Callable, Iterator

import numpy as np

from .dqn import Batch
from .features import Features
from .inputs import NetworkInputs
from .transitions import NO_ACTION, Transitions

RETURN_STEPS = 5
LEAD_UP_STEPS = 150


class IntrinsicRewards:
    """eᵀ(φ(s′) − φ(s)) for some directions e, from potentials that are computed once for each state."""

    def __init__(self, features: Features, directions: np.ndarray) -> None:
        self._features, self._directions = features, directions
        self.forget()

    def forget(self) -> None:
        self._potentials = np.empty((0, len(self._directions)), np.float32)

    def cover(self, states: np.ndarray) -> None:
        """Catches up with a store that has grown."""
        new = self._features.potentials(states[len(self._potentials) :], self._directions)
        # Measured from the first state, so that single precision is spent on what varies.
        new -= self._features.potentials(states[:1], self._directions)
        self._potentials = np.concatenate([self._potentials, new], dtype=np.float32)

    def __call__(self, sources: np.ndarray) -> np.ndarray:
        return self._potentials[sources + 1] - self._potentials[sources]


def sample_steps(
    transitions: Transitions,
    inputs: NetworkInputs,
    rewards: Callable[[np.ndarray], np.ndarray],
    discount: float,
    lives: bool,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """Single steps, because longer returns over other options' actions would be biased.

    `shape` is the number of batches and their size. With `lives`, a lost life ends play and never pays.
    """
    for sources in transitions.sources[rng.integers(len(transitions), size=shape)]:
        steps, reward = transitions.steps[sources], rewards(sources)
        died = steps["life_lost"] & lives
        reward[died] = np.minimum(reward[died], 0)
        yield _batch(transitions, inputs, sources, sources + 1, reward, discount * ~(steps["terminated"] | died))


def sample_returns(
    transitions: Transitions,
    inputs: NetworkInputs,
    rewards: np.ndarray,
    discount: float,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """Returns of up to `RETURN_STEPS` steps on one stored reward for each state. A lost life ends them.

    Half of each batch is from the steps that led up to a reward, which are too few in a hard game.
    """
    steps = transitions.steps
    stops = steps["terminated"] | steps["life_lost"]
    last_steps = np.flatnonzero(stops | np.roll(steps["action"] == NO_ACTION, -1))
    sources = transitions.sources[rng.integers(len(transitions), size=shape)]
    if len(paid := np.flatnonzero(rewards > 0)):
        before = (rng.choice(paid, shape) - rng.integers(LEAD_UP_STEPS, size=shape)).clip(0)
        sources[:, ::2] = np.where(steps["action"][before] != NO_ACTION, before, sources)[:, ::2]
    ages = np.arange(RETURN_STEPS)
    for first in sources:
        length = np.minimum(last_steps[np.searchsorted(last_steps, first)] + 1 - first, RETURN_STEPS)
        total = (rewards.take(first[:, None] + ages, mode="clip") * (ages < length[:, None])) @ discount**ages
        later = first + length
        yield _batch(transitions, inputs, first, later, total[:, None], discount**length * ~stops[later - 1])


def _batch(
    transitions: Transitions,
    inputs: NetworkInputs,
    first: np.ndarray,
    later: np.ndarray,
    reward: np.ndarray,
    discount: np.ndarray,
) -> Batch:
    both_ends = inputs(transitions.states[np.append(first, later)]).reshape(2, len(first), -1)
    return Batch(both_ends, transitions.steps["action"][first], reward.astype(np.float32), discount.astype(np.float32))
