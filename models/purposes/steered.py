"""The RAM bytes that are about the player, judged from play alone."""

from dataclasses import dataclass

import numpy as np

from ..ram.steering import coordinate_likeness, is_jump, steering
from ..transitions import NO_ACTION, Transitions

MOST_JUMPS = 0.05  # of all steps; a byte with more is no coordinate
STEERING_STATES = 50_000


@dataclass(frozen=True)
class SteeredBytes:
    addresses: np.ndarray  # of the bytes whose steps depend on the action
    coordinates: np.ndarray  # up to two of them, which move most as a position does

    @property
    def columns(self) -> np.ndarray:
        """Whether each RAM bit belongs to one of the bytes, [1024]."""
        return np.isin(np.arange(1024) // 8, self.addresses)

    def jumps(self, states: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Whether the step from each of the `sources` put the player elsewhere, as a door or a new life does."""
        before, after = (states[rows[..., None], self.coordinates] for rows in (sources, sources + 1))
        return np.asarray(is_jump(before, after).any(axis=-1))


def steered_bytes(transitions: Transitions) -> SteeredBytes:
    play = _before_options(transitions)
    # A few bytes at a time, since the work takes some thirty times the memory of its input.
    evidence, promise = np.hstack([_judge(Transitions(part, play.steps)) for part in np.hsplit(play.states, 16)])
    best = np.argsort(-promise, kind="stable")[:2]
    return SteeredBytes(np.flatnonzero(evidence), best[promise[best] > 0])


def _judge(play: Transitions) -> np.ndarray:
    """For each byte, the evidence that it is steered, and its promise as a coordinate."""
    evidence, steps_evenly = steering(play), is_jump(play.obs, play.next_obs).mean(axis=0) < MOST_JUMPS
    return np.array([evidence, evidence * coordinate_likeness(play) * steps_evenly])


def _before_options(transitions: Transitions) -> Transitions:
    """An option's action depends on the state, so in its play every byte would seem steered."""
    end = max(min(transitions.before_options, STEERING_STATES), transitions.sources[0] + 2)
    steps = transitions.steps[:end].copy()
    steps["action"][-1] = NO_ACTION
    return Transitions(transitions.states[:end], steps)
