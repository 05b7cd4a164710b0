"""Which RAM bytes the joystick steers, and which of them move as a position does."""

import math
from collections.abc import Sequence

import numpy as np

from ..transitions import Transitions

JUMP = 24  # a coordinate that moves further in a step has gone to another room
REACTION_STEPS = 4  # a game may take so long to answer the joystick
SURE = 20.0  # nats of evidence, over the whole play, before a byte counts as steered


def steering(play: Transitions) -> np.ndarray:
    """How much the action tells about the direction of each byte's step, in nats for each step, [128].

    What the byte's own last step tells does not count.
    """
    direction = step_directions(byte_steps(play)) + 1
    known = np.roll(direction, 1, axis=0).astype(np.intp)
    steps, width = direction.shape
    actions = play.action.astype(np.intp)[:, None]
    shape = width, 3, actions.max() + 1, 3
    without_action = (np.arange(width) * 3 + known) * shape[2] * 3 + direction

    def surprise(shift: int) -> np.ndarray:
        index = without_action + 3 * np.roll(actions, shift)
        counts = np.bincount(index.ravel(), minlength=math.prod(shape)).reshape(shape)
        shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=3, keepdims=True), 1)
        return -(counts * np.log(shares)).sum(axis=(1, 2, 3))

    # Actions from another part of the play show how much is explained by chance, also where actions are held.
    by_chance = np.array([surprise(steps * part // 5) for part in range(1, 5)])
    evidence = by_chance.mean(axis=0) - surprise(0)
    return np.where(evidence > SURE + 2 * by_chance.std(axis=0), evidence / steps, 0)


def coordinate_likeness(play: Transitions) -> np.ndarray:
    """How much each byte moves as a position does, from 0 to about 1."""
    changes = byte_steps(play)
    direction = step_directions(changes)
    values = np.array([np.count_nonzero(np.bincount(column)) for column in play.obs.T])
    obs = play.obs.astype(np.float32)
    strides = np.square(play.next_obs - obs).mean(axis=0)
    many_values = np.minimum(values / 100, 1)  # unlike a heading or a pose
    far_for_its_stride = np.minimum(np.sqrt(obs.var(axis=0) / (strides + 1e-3)) / 10, 1)  # unlike a speed
    steps_not_jumps = (np.count_nonzero(direction, axis=0) + 1) / (np.count_nonzero(changes, axis=0) + 1)
    return np.sqrt(many_values * far_for_its_stride) * steps_not_jumps


def byte_steps(play: Transitions) -> np.ndarray:
    return (play.next_obs - play.obs).view(np.int8).astype(np.int16)


def step_directions(changes: np.ndarray) -> np.ndarray:
    """The sign of each small step. A jump is no step."""
    return np.sign(changes) * (np.abs(changes) <= JUMP)


def is_jump(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each byte. One that counts on below zero, as a speed does, has taken a small step."""
    return np.abs((after - before).view(np.int8).astype(np.int16)) > JUMP


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each column of the first with each of the second. A constant column has 0."""
    centred = [array - array.mean(axis=0) for array in (first, second)]
    first, second = (array / (np.linalg.norm(array, axis=0) + 1e-9) for array in centred)
    return first.T @ second


def joystick_response(play: Transitions, action_names: Sequence[str]) -> np.ndarray:
    """The squared correlation of each joystick axis with each byte's direction, at its best delay, [2, bytes]."""
    stick = np.array([[("RIGHT" in n) - ("LEFT" in n), ("DOWN" in n) - ("UP" in n)] for n in action_names])[play.action]
    delayed = np.hstack([np.roll(stick, delay, axis=0) for delay in range(REACTION_STEPS)])
    by_delay = correlation(delayed, step_directions(byte_steps(play))) ** 2
    return by_delay.reshape(REACTION_STEPS, 2, -1).max(axis=0)
