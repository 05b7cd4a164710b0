"""How each rarely changing RAM byte behaved over the episodes played."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..compiled import compiled
from ..transitions import NO_ACTION, Transitions
from .steering import is_jump

RARE = 0.05  # the most changes for each step that a context byte may make
PLACE_BOUND = 3  # how many times likelier than elsewhere its change must be in the places where it happens
LASTING = 50  # steps for which its unusual values typically hold
DYING = (4, 32)  # steps before and after a lost life that belong to it
ROUTINE = 5  # changes in the first, random play from which a byte is no sign of progress
ONE_OFF = 0.1  # the largest share of steps that may be spent in contexts of a single episode


@dataclass(frozen=True)
class History:
    """How one byte changed."""

    address: int
    runs: np.ndarray  # where each stretch of one value begins
    lasting: bool
    repeats: bool  # it takes a value again within an episode
    routine: bool  # even the first, random play changes it often
    jump_share: float  # of its changes, those at which the player is moved across the screen
    dying_share: float  # those around a lost life


class Episodes:
    """The states with each episode in one piece, and what happened to the player after each."""

    def __init__(self, play: Transitions, coordinates: np.ndarray, place: np.ndarray) -> None:
        steps, self._states, self._place, self._visits = play.steps, play.states, place, np.bincount(place)
        self._order = np.argsort(steps["game"], kind="stable").astype(np.int32)
        self._first_option = play.before_options
        self._counts = _count_changes(self._states, steps["action"] != NO_ACTION)
        # An episode's last state follows the step that ended it.
        ended = np.append([True, False], (steps["terminated"] | steps["truncated"])[self._order][:-2])
        self._is_start = ended | np.append(True, np.diff(steps["game"][self._order]) != 0)
        self._starts = np.flatnonzero(self._is_start)
        before, after = DYING
        deaths = np.flatnonzero((steps["life_lost"] | steps["terminated"])[self._order])
        self._dying = np.zeros(len(steps), bool)
        self._dying[(deaths[:, None] + np.arange(-before, after)).clip(0, len(steps) - 1)] = True
        position = self._states[self._order[:, None], coordinates]
        moves = is_jump(position[:-1], position[1:])
        # A game may take a few frames to set up a room.
        self._jumps = maximum_filter1d(moves.any(axis=1) & ~self._is_start[1:], 5, mode="constant")

    def place_bound_histories(self, addresses: np.ndarray) -> Iterator[History]:
        """Of the bytes that change rarely, and in particular places."""
        rare = addresses[(self._counts[addresses] > 0) & (self._counts[addresses] < RARE * len(self._order))]
        ends = np.cumsum(self._counts[rare])
        found = _find_changes(self._states, self._order, self._is_start, rare, ends)
        for address, changes in zip(rare, np.split(found, ends), strict=False):
            where = self._place[self._order[changes]]
            chance_there = np.median(np.bincount(where)[where] / self._visits[where])
            if chance_there >= PLACE_BOUND * len(changes) / len(self._order):
                yield self._history(address, changes)

    def revisited(self, room: np.ndarray, candidates: list[History]) -> np.ndarray:
        """The candidates, in turn, that split contexts further without making too many that occur only once.

        Such contexts teach nothing, and would make every step look new.
        """
        # One state stands for each stretch between changes.
        doors = [np.flatnonzero(np.diff(self._states[:, address][self._order])) + 1 for address in room]
        stretches = np.unique(np.concatenate([self._starts, *doors, *(byte.runs for byte in candidates)]))
        lengths, episode = np.diff(stretches, append=len(self._order)), self._episode(stretches)
        rows, context, chosen = self._order[stretches], np.zeros(len(stretches), np.int64), []
        for address in room:
            context = combinations(context, self._states[rows, address])
        for byte in candidates:
            refined = combinations(context, self._states[rows, byte.address])
            episodes = np.bincount(refined[np.unique(combinations(refined, episode), return_index=True)[1]])
            if refined.max() > context.max() and lengths[episodes[refined] == 1].sum() <= ONE_OFF * lengths.sum():
                context = refined
                chosen.append(byte.address)
        return np.array(chosen, np.int64)

    def _history(self, address: int, changes: np.ndarray) -> History:
        runs = np.sort(np.append(self._starts, changes + 1), kind="stable")
        lengths, values = np.diff(runs, append=len(self._order)), self._states[self._order[runs], address]
        steps_at = np.bincount(values, lengths)
        unusual, jumps, dying = values != steps_at.argmax(), self._jumps[changes], self._dying[changes]
        entries = np.sort(self._episode(runs[unusual]) * 256 + values[unusual])
        return History(
            address,
            runs.astype(np.int32),
            lasting=lengths[unusual & (lengths >= LASTING)].sum() >= lengths[unusual].sum() / 2,
            repeats=bool(len(entries) > 1.2 * np.count_nonzero(np.diff(entries, prepend=-1))),
            routine=bool((self._order[changes] < self._first_option).sum() >= ROUTINE),
            jump_share=jumps.mean(),
            dying_share=dying.mean(),
        )

    def _episode(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._starts, positions, side="right")


def combinations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Numbers the distinct pairs in two columns of non-negative integers."""
    return np.unique(first.astype(np.int64) * (int(second.max()) + 1) + second, return_inverse=True)[1]


@compiled
def _count_changes(states: np.ndarray, acted: np.ndarray) -> np.ndarray:
    counts = np.zeros(states.shape[1], np.int32)
    for row in range(len(states) - 1):
        if acted[row]:
            for address in range(states.shape[1]):
                counts[address] += states[row, address] != states[row + 1, address]
    return counts


@compiled
def _find_changes(
    states: np.ndarray, order: np.ndarray, is_start: np.ndarray, addresses: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The positions in `order` after which each address changes, one address after another up to its end."""
    slot, wanted = np.zeros(states.shape[1], np.int64), np.zeros(states.shape[1], np.uint8)
    slot[addresses], wanted[addresses] = ends, 255
    found, words, masks = np.empty(slot.max(), np.int32), states.view(np.uint64), wanted.view(np.uint64)
    for position in range(len(order) - 2, -1, -1):
        before, after = order[position], order[position + 1]
        for word in range(0 if is_start[position + 1] else len(masks)):
            if (words[before, word] ^ words[after, word]) & masks[word]:
                for address in range(8 * word, 8 * word + 8):
                    if wanted[address] and states[before, address] != states[after, address]:
                        slot[address] -= 1
                        found[slot[address]] = position
    return found
