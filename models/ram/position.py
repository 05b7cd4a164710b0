"""Finds the player's position in RAM from play alone: bytes that the joystick steers and that move as a coordinate
does."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..transitions import Transitions
from .byte_histories import JUMP

SURE = 20.0  # nats of evidence, over the whole play, before a byte counts as steered
REACTION_STEPS = 4  # a game may take so long to answer the joystick
LEAST_SCORE = 0.01  # of a second coordinate
CELL_WIDTH = 8
LEAST_CELLS = 8  # a coordinate with a short range gets narrower cells

AS_STORED = bytes(range(256))
# Some games store x as the video chip takes it: coarse steps of 15 pixels in the low half of the byte, and a signed
# shift to the left in the high half.
COARSE_AND_FINE = bytes((15 * (byte & 15) - (byte >> 4 ^ 8) + 8) % 256 for byte in range(256))


@dataclass(frozen=True)
class Coordinate:
    address: int
    cell_width: int
    values: bytes = field(default=AS_STORED, repr=False)  # what each value of the byte stands for

    def read(self, ram: np.ndarray) -> np.ndarray:
        return np.frombuffer(self.values, np.uint8)[ram[:, self.address]].astype(np.int64)


@dataclass(frozen=True)
class FoundPosition:
    """`x` grows when the joystick is pushed right, and `y` when it is pushed down. Either may be missing."""

    x: Coordinate | None
    y: Coordinate | None

    @property
    def addresses(self) -> list[int]:
        return [axis.address for axis in (self.x, self.y) if axis]

    def position(self, ram: np.ndarray) -> np.ndarray:
        """x and y in the game's own units, [n, 2]. A missing one is 0."""
        return np.stack([axis.read(ram) if axis else np.zeros(len(ram), np.int64) for axis in (self.x, self.y)], 1)

    def cell(self, ram: np.ndarray) -> np.ndarray:
        """(column, row), one byte each, [n]."""
        column, row = (self.position(ram) // [axis.cell_width if axis else 1 for axis in (self.x, self.y)]).T
        return column << 8 | row


def find_position(play: Transitions, action_names: Sequence[str]) -> FoundPosition:
    """`play` is random actions, each held for a few steps. The names say where each action pushes the joystick."""
    readings = [(address, values) for values in (AS_STORED, COARSE_AND_FINE) for address in range(128)]
    decoded = np.frombuffer(COARSE_AND_FINE, np.uint8)[play.states]
    play = Transitions(np.hstack([play.states, decoded]), play.steps)
    stick = np.array([[("RIGHT" in n) - ("LEFT" in n), ("DOWN" in n) - ("UP" in n)] for n in action_names])
    response = _response(play, stick[play.action])
    likeness = _coordinate_likeness(play)
    likeness[128:] *= DEC

    scores = (response**2 + MIX * steering(play)) * likeness
    first = int(scores.max(axis=0).argmax())
    axis = int(np.abs(response[:, first]).argmax())
    chosen = {axis: first}
    scores = (response[1 - axis] ** 2 + MIX * steering(play, given=first)) * likeness
    scores *= 1 - _correlation(play.obs[:, [first]], play.obs)[0] ** 2
    scores[first % 128 :: 128] = 0
    if stick[:, 1 - axis].any() and scores.max() > LEAST_SCORE:
        chosen[1 - axis] = int(scores.argmax())

    def coordinate(axis: int) -> Coordinate | None:
        if axis not in chosen:
            return None
        column = chosen[axis]
        address, values = readings[column]
        low, high = np.percentile(play.obs[:, column], [1, 99])
        width = int(np.clip((high - low) // LEAST_CELLS, 1, CELL_WIDTH))
        return Coordinate(address, width, values if response[axis, column] >= 0 else bytes(255 - v for v in values))

    return FoundPosition(coordinate(0), coordinate(1))


def steering(play: Transitions, given: int | None = None) -> np.ndarray:
    """How much the action tells about the direction of each byte's step, in nats for each step, [128].

    What the byte's own last step tells does not count, nor what the step of the `given` byte does.
    """
    direction = _directions(_changes(play)) + 1
    known = np.roll(direction, 1, axis=0).astype(np.intp)
    if given is not None:
        known += 3 * direction[:, [given]]
    steps, width = direction.shape
    actions = play.action.astype(np.intp)[:, None]
    shape = width, 9, actions.max() + 1, 3
    without_action = (np.arange(width) * 9 + known) * shape[2] * 3 + direction

    def surprise(shift: int) -> np.ndarray:
        index = without_action + 3 * np.roll(actions, shift)
        counts = np.bincount(index.ravel(), minlength=np.prod(shape)).reshape(shape)
        shares = np.maximum(counts, 1) / np.maximum(counts.sum(axis=3, keepdims=True), 1)
        return -(counts * np.log(shares)).sum(axis=(1, 2, 3))

    # Actions from another part of the play show how much is explained by chance, also where actions are held.
    by_chance = np.array([surprise(steps * part // 5) for part in range(1, 5)])
    evidence = by_chance.mean(axis=0) - surprise(0)
    return np.where(evidence > SURE + 2 * by_chance.std(axis=0), evidence / steps, 0)


def _changes(play: Transitions) -> np.ndarray:
    return (play.next_obs - play.obs).view(np.int8).astype(np.int16)


def _directions(changes: np.ndarray) -> np.ndarray:
    """The sign of each small step. A jump is no step."""
    return np.sign(changes) * (np.abs(changes) <= JUMP)


def _correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each column of the first with each of the second. A constant column has 0."""
    centred = [array - array.mean(axis=0) for array in (first, second)]
    first, second = (array / (np.linalg.norm(array, axis=0) + 1e-9) for array in centred)
    return first.T @ second


def _response(play: Transitions, stick: np.ndarray) -> np.ndarray:
    """The correlation of each joystick axis with each byte's direction, at the delay that suits it, [2, bytes]."""
    delayed = np.hstack([np.roll(stick, delay, axis=0) for delay in range(REACTION_STEPS)])
    by_delay = _correlation(delayed, _directions(_changes(play))).reshape(REACTION_STEPS, 2, -1)
    return np.take_along_axis(by_delay, np.abs(by_delay).argmax(axis=0)[None], axis=0)[0]


def _traits(play):
    changes = _changes(play)
    direction = _directions(changes)
    up, down = (changes * (direction > 0)).sum(axis=0), -(changes * (direction < 0)).sum(axis=0)
    values = np.array([np.count_nonzero(np.bincount(column)) for column in play.obs.T])
    obs = play.obs.astype(np.float32)
    strides = np.square(play.next_obs - obs).mean(axis=0)
    low, high = np.percentile(obs, [2, 98], axis=0)
    return np.array([
        (np.minimum(up, down) + 1) / (np.maximum(up, down) + 1) + 0.02,  # goes both ways, unlike a shot or a timer
        np.minimum(values, 100) / 100,  # has many values, unlike a heading or a pose
        np.minimum(values / (high - low + 1.0), 1),  # skips none, unlike a pointer
        np.sqrt(obs.var(axis=0) / (strides + 1e-3)) / 10 + 0.001,  # ranges far for its stride, unlike a speed
        (direction[1:] * direction[:-1] > 0).sum(axis=0) / (np.count_nonzero(direction, axis=0) + 1) + 0.02,
        (changes == 0).mean(axis=0) + 0.02,  # rests, unlike a ball
        (np.count_nonzero(direction, axis=0) + 1) / (np.count_nonzero(changes, axis=0) + 1),
        np.where(high - low > 215, 0.5, 1),
        np.minimum(np.square(obs[40:] - obs[:-40]).mean(axis=0) / (np.square(obs[8:] - obs[:-8]).mean(axis=0) + 1e-3), 4) / 4 + 0.01,
        np.where(obs.min(axis=0) == 0, 0.5, 1),
    ])


def _coordinate_likeness(play: Transitions) -> np.ndarray:
    return np.prod(_traits(play) ** np.array(EXP)[:, None], axis=0)


EXP = [0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1, 1, 0.5, 0]
MIX, DEC = 0.5, 0.5
