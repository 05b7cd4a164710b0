"""One-hot features over cells: a place in a context, both found in the RAM without annotations.

Bits alone cannot say "this spot of that room, with the key". A cell can, and the Laplacian of the graph of
cells then describes the game's map.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .features import UNKNOWN, Tabular, hash_multipliers
from .transitions import Transitions

SMALL_STEP = 12  # a coordinate moves by at most this much in a step, except between rooms
COORDINATE_VALUES = 16  # fewer values suggest a direction or an animation frame
RARE = 0.02  # the most changes for each step that a context byte may make
PLACE_BOUND = 0.05  # the least chance of a context byte's change, in the places where it changes
ONE_OFF = 0.1  # the largest share of steps that may be spent in contexts of a single episode


@dataclass(frozen=True)
class Cells(Tabular):
    """A cell is `obs[columns] // widths`. The table holds the cells that were seen, in order of discovery."""

    columns: np.ndarray
    widths: np.ndarray
    keys: np.ndarray

    @property
    def size(self) -> int:
        return len(self.keys)

    def index(self, obs: np.ndarray) -> np.ndarray:
        keys = _keys(obs, self.columns, self.widths, self._multipliers)
        order = self._order
        index = order[np.searchsorted(self._sorted_keys, keys) % len(order)]
        return np.where(self.keys[index] == keys, index, UNKNOWN)

    @cached_property
    def _multipliers(self) -> np.ndarray:
        return hash_multipliers(len(self.columns)).view(np.int64)

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(self.keys)

    @cached_property
    def _sorted_keys(self) -> np.ndarray:
        return self.keys[self._order]


def _keys(obs: np.ndarray, columns: np.ndarray, widths: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
    return (obs.take(columns, axis=1) // widths).astype(np.int64) @ multipliers


def cells_seen(states: np.ndarray, columns: np.ndarray, widths: np.ndarray) -> Cells:
    keys = _keys(states, columns, widths, hash_multipliers(len(columns)).view(np.int64))
    keys, first = np.unique(keys, return_index=True)
    return Cells(columns, widths, keys[np.argsort(first)])


def coordinate_bytes(random_play: Transitions) -> np.ndarray:
    """Up to two bytes whose small steps depend most on the action: usually the player's x and y."""
    change = (random_play.next_obs - random_play.obs).view(np.int8).astype(np.int16)
    direction = (np.sign(change) * (np.abs(change) <= SMALL_STEP)).astype(np.float32)
    values = np.array([np.count_nonzero(np.bincount(column)) for column in random_play.obs.T])
    gradual = np.count_nonzero(direction, axis=0) > 0.8 * np.count_nonzero(change, axis=0)
    direction -= direction.mean(axis=0)
    tries = np.bincount(random_play.action)
    by_action = (random_play.action == np.flatnonzero(tries)[:, None]) / np.sqrt(tries[tries > 0])[:, None]

    chosen: list[int] = []
    for _ in range(2):
        explained = ((by_action @ direction) ** 2).sum(axis=0) * (gradual & (values >= COORDINATE_VALUES))
        explained[chosen] = 0
        best = int(explained.argmax())
        by_chance = direction[:, best].var() * len(by_action)
        if chosen and explained[best] <= 4 * by_chance:
            break
        chosen.append(best)
        # Without what the first byte explains, its copies drop out.
        moves = direction[:, best].copy()
        direction -= np.outer(moves, moves @ direction / max(moves @ moves, 1))
    return np.array(chosen)


def context_bytes(transitions: Transitions, coordinates: np.ndarray, place: np.ndarray, debug=False) -> np.ndarray:
    """Bytes that the player changes by going somewhere: the room, what is carried, which doors are open.

    They change rarely, in particular places (unlike clocks), and not when a life is lost.
    """
    states, steps = transitions.states, transitions.steps
    changed = states[1:] != states[:-1]
    changed[steps["action"][:-1] < 0] = False
    counts = np.add.reduce(changed, axis=0, dtype=np.int32)
    visits = np.bincount(place)
    dying = np.convolve(steps["life_lost"] | steps["terminated"], np.ones(9), "same") > 0
    jumped = (np.abs(np.diff(states[:, coordinates].astype(np.int16), axis=0)) > 2 * SMALL_STEP).any(axis=1)

    episodes = _episode_numbers(steps)
    order = np.argsort(episodes, kind='stable')
    new_episode = np.diff(episodes[order]) != 0
    ranked = []
    for byte in np.flatnonzero((counts > 0) & (counts < RARE * len(changed))):
        when = np.flatnonzero(changed[:, byte])
        lift = np.median(np.bincount(place[when])[place[when]] / visits[place[when]]) * len(states) / len(when)
        column = states[order, byte]
        edges = np.flatnonzero(np.append(True, (column[1:] != column[:-1]) | new_episode))
        lengths = np.diff(edges, append=len(column))
        lengths = np.sort(lengths[column[edges] != np.bincount(column).argmax()])
        dwell = lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)]
        ok = byte not in coordinates and lift >= 3 and dwell >= 50 and dying[when].mean() < 0.5
        if debug: print(byte, counts[byte], 'lift %.1f dwell %d vals %d dying %.2f jump %.2f' % (lift, dwell, len(np.unique(column)), dying[when].mean(), jumped[when].mean()), '*' * int(ok))
        if ok:
            ranked.append((jumped[when].mean() < 0.5, counts[byte], byte))
    if not ranked:
        return np.empty(0, np.int64)

    # Contexts only change with these bytes, so one row stands for each stretch between changes.
    candidates = [byte for *_, byte in sorted(ranked)]
    starts = np.flatnonzero(np.append(True, changed[:, candidates].any(axis=1) | (steps["action"][:-1] < 0)))
    lengths = np.diff(starts, append=len(states))
    episode = episodes[starts]
    context, chosen = np.zeros(len(starts), np.int64), []
    for byte in candidates:
        _, refined = np.unique(context * 256 + states[starts, byte], return_inverse=True)
        episodes_with = np.bincount(np.unique(refined * (episode.max() + 1) + episode) // (episode.max() + 1))
        if lengths[episodes_with[refined] == 1].sum() <= ONE_OFF * len(states):
            context = refined
            chosen.append(byte)
    return np.array(chosen, np.int64)


def _episode_numbers(steps: np.ndarray) -> np.ndarray:
    order = np.argsort(steps["game"], kind="stable")
    ended = (steps["terminated"] | steps["truncated"])[order]
    numbers = np.empty(len(steps), np.int64)
    # An episode's last state follows the step that ended it.
    numbers[order] = np.cumsum(np.append([False, False], ended[:-2])) + steps["game"][order]
    return numbers


def find_cells(transitions: Transitions, width: int, context: bool) -> Cells:
    raise NotImplementedError
