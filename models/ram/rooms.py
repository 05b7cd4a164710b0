"""Finds, from play alone, the RAM byte that numbers the room."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..transitions import NO_ACTION, Transitions
from .byte_histories import DYING
from .cells import Cells
from .steering import is_jump

SETTLING = 4  # steps that a game may take to set up a room
LAG = 2  # steps by which the room may change before or after the position
SAMPLE = 100_000  # steps away from doors that are looked at
AT_DOORS = 0.8  # the least share of a room byte's changes that are at doors,
PUREST = 0.95  # and the same beside the best byte's
OF_DOORS = 0.8  # the least share of doors at which it changes, beside the best byte's
FLICKER = 0.01  # the largest share of steps away from doors at which it may change, even for a moment
RESTORED = 0.7  # the least share of trips there and back after which it is what it was


def room_byte(play: Transitions, coordinates: np.ndarray) -> np.ndarray:
    """The byte that numbers the room, if any.

    A door is a step that moves the player across the screen. Of the bytes that change at most doors and hardly
    ever elsewhere, the room's has the most values; the others hold its colour, or the way by which it was entered.
    """
    states, steps, window = play.states, play.steps, 2 * SETTLING + 1
    position = states[:, coordinates]
    jumps = np.append(False, is_jump(position[:-1], position[1:]).any(axis=1))
    unclear = maximum_filter1d(steps["action"] == NO_ACTION, window + 2, mode="wrap")
    deaths = np.flatnonzero(steps["life_lost"] | steps["terminated"])
    unclear[(deaths[:, None] + np.arange(-DYING[0], DYING[1])).clip(0, len(steps) - 1)] = True
    # Pacing to and fro in a door would drown the other evidence, so only a door by itself counts.
    at = np.flatnonzero(jumps)
    first, last = at[np.diff(at, prepend=-window) >= window], at[np.diff(at, append=2**62) >= window]
    clear = np.flatnonzero((last - first < SETTLING) & ~unclear[first])
    doors = first[clear]
    before, after = states[doors - SETTLING], states[doors + SETTLING]

    quiet = np.flatnonzero(~(unclear | maximum_filter1d(jumps, window)))
    quiet = quiet[:: (stride := 1 + len(quiet) // SAMPLE)]
    changing = states[quiet - 1] != states[quiet]
    lasting = changing & (states[quiet - SETTLING] != states[quiet + SETTLING])
    steady = changing.sum(axis=0) <= FLICKER * len(quiet)
    at_doors = (before != after).sum(axis=0)
    purity = at_doors / (at_doors + stride * lasting.sum(axis=0)).clip(1)
    found = np.setdiff1d(np.flatnonzero((purity > AT_DOORS) & steady), coordinates)
    # In through a door and back out: the room's number is then what it was, unlike a score or a leftover.
    moves = after[:, coordinates].astype(np.int16) - before[:, coordinates]
    side, ends = np.sign(moves) * is_jump(before, after)[:, coordinates], np.cumsum(steps["action"] == NO_ACTION)[doors]
    there = np.flatnonzero((side[1:] == -side[:-1]).all(axis=1) & (ends[1:] == ends[:-1]) & (np.diff(clear) == 1))
    restored = (before[there] == after[there + 1]).sum(axis=0) / max(len(there), 1)
    found = found[restored[found] > RESTORED]
    purest = found = found[at_doors[found] >= OF_DOORS * at_doors[found].max(initial=0)]
    for measure in purity, restored:
        purest = purest[measure[purest] >= PUREST * measure[purest].max(initial=0)]
    if not len(purest):
        return purest

    def determines(byte: int, other: int) -> bool:
        pairs = np.bincount(after[:, byte].astype(int) * 256 + after[:, other], minlength=256**2)
        return int(pairs.reshape(256, 256).max(axis=1).sum()) >= PUREST * len(after)

    def finest(addresses: Iterable[int]) -> int:
        return max(addresses, key=lambda byte: (len(np.unique(after[:, byte])), at_doors[byte], byte))

    # A passage that does not move the player makes the room's byte less pure than its scenery's, which it determines.
    best = finest(purest)
    return np.array([finest(byte for byte in found if determines(byte, best))], np.int64)


def door_signs(states: np.ndarray, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """For each step, whether the position jumps, and whether the room changes."""
    position, room = states[:, cells.coordinates], states[:, cells.room]
    return is_jump(position[:-1], position[1:]).any(axis=1), (room[:-1] != room[1:]).any(axis=1)


def between_rooms(play: Transitions, cells: Cells) -> np.ndarray:
    """Whether each state has the position of one room and the number of another, which a door changes in turn.

    Such a state looks like the far side of a room, so a plan would go in and out of the door in hope of that shortcut.
    """
    between = np.zeros(len(play.states), bool)
    if not len(cells.room):
        return between
    acted, (jumped, changed) = play.steps["action"][:-1] != NO_ACTION, door_signs(play.states, cells)
    half_way = np.flatnonzero(acted & (jumped != changed))
    at_door = np.append(acted & (jumped | changed), np.zeros(LAG, bool))
    for lag in range(1, LAG + 1):
        # This step completes the passage, or turns back.
        between[half_way[at_door[half_way + lag], None] + np.arange(1, lag + 1)] = True
    return between
