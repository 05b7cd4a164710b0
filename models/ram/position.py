"""Finds the player's position in RAM from play alone: two bytes that the joystick steers, and that move one thing
across the screen when they are nudged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..transitions import Transitions
from .nudges import Line, Nudges
from .steering import coordinate_likeness, joystick_response, steering

UNSTEERED = 0.002  # nats for each step, granted to every byte
CANDIDATES = 28  # bytes that are nudged
NUDGE = 12  # in the byte's units: far enough to tell a move from a change of pose
UNSEEN = 0.1  # added to the share of nudges that move something, so that a byte may do without
LEAST_SHARE = 0.15  # of nudges, to go by
SAME_THING = 0.1  # the least overlap of two coordinates' nudges
ANSWERS = 0.03  # the squared correlation with the joystick from which a byte answers it
CELL_PIXELS = 8
LEAST_CELLS = 8  # along a coordinate whose size on the screen is not known

AS_STORED = bytes(range(256))
# Some games store x as the video chip takes it: coarse steps of 15 pixels in the low half of the byte, and a signed
# shift to the left in the high half.
COARSE_AND_FINE = bytes((15 * (byte & 15) - (byte >> 4 ^ 8) + 8) % 256 for byte in range(256))

# Given an address and what to write in place of each of its 256 values.
Nudge = Callable[[int, np.ndarray], Nudges]


@dataclass(frozen=True)
class Coordinate:
    address: int
    cell_width: int
    values: bytes = field(default=AS_STORED, repr=False)  # what each value of the byte stands for
    # The player is drawn at offset + scale · coordinate. The scale is 0 if no nudge showed where.
    offset: float = 0
    scale: float = 0

    def read(self, ram: np.ndarray) -> np.ndarray:
        return np.frombuffer(self.values, np.uint8)[ram[:, self.address]].astype(np.int64)


@dataclass(frozen=True)
class FoundPosition:
    """`x` runs across the screen and `y` up or down it. Either may be missing."""

    x: Coordinate | None
    y: Coordinate | None
    usual_place: tuple[float, float] | None = None  # on the screen, if nudges showed it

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

    def on_screen(self, ram: np.ndarray) -> np.ndarray:
        """The player's column and row in the game's picture, [n, 2]. It needs a `usual_place`."""
        assert self.usual_place
        return np.stack(
            [
                axis.offset + axis.scale * axis.read(ram) if axis and axis.scale else np.full(len(ram), usual)
                for axis, usual in zip((self.x, self.y), self.usual_place, strict=True)
            ],
            axis=1,
        )


def find_position(play: Transitions, action_names: Sequence[str], nudge: Nudge) -> FoundPosition:
    """`play` is random actions, each held for a few steps. The names say where each action pushes the joystick."""
    readings = _readings(play)
    play = Transitions(readings[np.arange(len(readings)), play.states], play.steps)
    response, steered = joystick_response(play, action_names), steering(play)
    # In a maze the joystick may tell little about one coordinate, so a byte that is not steered can come second.
    promise = np.sqrt((steered + response.max(axis=0) * (steered > 0) + UNSTEERED) * coordinate_likeness(play))
    addresses = [int(address) for address in np.argsort(-promise, kind="stable")[:CANDIDATES] if promise[address]]
    if not steered[addresses].any():
        return FoundPosition(None, None)

    nudges = [nudge(byte, _nearby_values(readings[byte], play.states[:, byte])) for byte in addresses]
    nudges = [replace(seen, values=readings[byte][seen.values]) for byte, seen in zip(addresses, nudges, strict=True)]
    moves = np.array([[_moves(seen, axis) for axis in (0, 1)] for seen in nudges])
    # Where the game overwrites a nudge at once, as it does a paddle's position, the joystick has to speak.
    overwritten = np.array([[np.mean(seen.values[:, 0] == seen.values[:, 1])] for seen in nudges])
    scores = promise[addresses, None] * (moves + UNSEEN + overwritten * response.T[addresses] / 3) ** 2
    first, axis = divmod(int((scores * (steered[addresses, None] > 0)).argmax()), 2)
    lines = {axis: (first, nudges[first].placing(axis))}

    across = 1 - axis
    fits = np.array([_same_thing(nudges[first], seen, across) for seen in nudges])
    # Where the first byte scrolls the scenery, only the joystick ties the second to it.
    fits = np.maximum(fits, LEAST_SHARE * (moves[:, across] > 0.6) * (response[across, addresses] > ANSWERS))
    fits[first] = 0
    if fits.any():
        second = int((np.sqrt(promise[addresses]) * fits**2).argmax())
        both = nudges[second].placing(across), nudges[second].following(nudges[first], across)
        lines[across] = second, max(both, key=lambda line: line.share)

    found = {axis: _coordinate(addresses[i], readings, play, line) for axis, (i, line) in lines.items()}
    places = nudges[first].places[nudges[first].moved[:, axis], 0]
    usual_place = tuple(np.median(places, axis=0).tolist()) if found[axis].scale else None
    return FoundPosition(found.get(0), found.get(1), usual_place)


def _moves(nudges: Nudges, axis: int) -> float:
    return (nudges.moved[:, axis].mean() + 2 * nudges.placing(axis).share) / 3


def _same_thing(first: Nudges, second: Nudges, axis: int) -> float:
    """The evidence that the second byte is this coordinate of the thing that the first byte moves, from 0 to 2."""
    overlap, follows = first.overlap(second), second.following(first, axis).share
    nudged = overlap > SAME_THING and _moves(second, axis) > max(_moves(second, 1 - axis), LEAST_SHARE)
    return nudged * _moves(second, axis) + follows * (nudged or follows > 0.5)


def _coordinate(address: int, readings: np.ndarray, play: Transitions, line: Line) -> Coordinate:
    reading = readings[address]
    if line.share < LEAST_SHARE:
        width = int(np.clip(np.ptp(play.states[:, address]) // LEAST_CELLS, 1, CELL_PIXELS))
        return Coordinate(address, width, reading.tobytes())
    width = int(np.clip(round(CELL_PIXELS / abs(line.scale)), 1, CELL_PIXELS))
    return Coordinate(address, width, reading.tobytes(), line.offset, line.scale)


def _readings(play: Transitions) -> np.ndarray:
    """For each byte, what each value stands for, [128, 256]: the reading under which it moves most evenly."""
    tables = np.array([np.frombuffer(table, np.uint8) for table in (AS_STORED, COARSE_AND_FINE)])
    plain, decoded = (coordinate_likeness(Transitions(table[play.states], play.steps)) for table in tables)
    readings = tables[(decoded > 2 * plain).astype(int)]
    for reading, column in zip(readings, play.states.T, strict=True):
        seen = np.unique(reading[column]).astype(int)
        if len(seen) > 1 and seen[-1] == 255 and seen[0] == 0:  # it counts on below zero
            reading += np.uint8(256 - seen[np.diff(seen).argmax() + 1])
    return readings


def _nearby_values(reading: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """For each value of a byte, another that reads a little way off. Only those of real play: others may crash."""
    usable = np.flatnonzero(np.isin(reading, seen))
    distance = np.abs(reading.astype(int)[:, None] - reading[usable])
    wanted = min(NUDGE, np.ptp(seen) / 4)
    return usable[np.where(distance, np.abs(distance - wanted), 256).argmin(axis=1)]
