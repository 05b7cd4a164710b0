"""Recorded play: transitions for discovery, and beside them the notes that only evaluation reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...models.features.maps import chunks
from ...models.transitions import NO_ACTION, Transitions

# The cell that the game gave for a state; the game's reward for the step from it, and the frames that the step cost.
NOTE = np.dtype([("cell", np.int64), ("reward", np.float32), ("frames", np.int16)])
# A timeline has a row for each step, in the order of play.
VISIT = np.dtype([("cell", np.int64), ("frames", np.int16), ("terminated", bool), ("game", np.int16)])


@dataclass(frozen=True)
class Trace:
    """Three arrays with a row for each state, laid out as in `Transitions`."""

    states: np.ndarray
    steps: np.ndarray
    notes: np.ndarray

    @property
    def transitions(self) -> Transitions:
        return Transitions(self.states, self.steps)

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.states, self.steps, self.notes

    @property
    def frames(self) -> int:
        return int(self.notes["frames"].sum())

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, rows: slice | np.ndarray) -> Trace:
        return Trace(*(array[rows] for array in self.arrays))

    @staticmethod
    def join(parts: Sequence[Trace]) -> Trace:
        return Trace(*(np.concatenate(arrays) for arrays in zip(*(part.arrays for part in parts), strict=True)))

    def timeline(self, cells: np.ndarray) -> np.ndarray:
        """The `cells` that the steps led to. The games played side by side, so their steps are interleaved."""
        # Narrow integers, since a long run has millions of rows.
        acted = self.steps["action"] != NO_ACTION
        turn = np.concatenate(
            [np.arange(n, dtype=np.int32) for n in np.bincount(self.steps["game"][acted], minlength=1)]
        )
        sources = np.argsort(self.steps["game"], kind="stable").astype(np.int32)
        sources = sources[acted[sources]]
        sources = sources[np.argsort(turn, kind="stable")]
        visits = np.empty(len(sources), VISIT)
        visits["cell"], visits["frames"] = cells[1:][sources], self.notes["frames"][sources]
        visits["terminated"], visits["game"] = self.steps["terminated"][sources], self.steps["game"][sources]
        return visits

    def end_episodes(self) -> None:
        """Marks each game's unfinished last episode as truncated."""
        backwards = self.steps["game"][::-1]
        last_steps = len(self) - 2 - np.unique(backwards, return_index=True)[1]
        self.steps["truncated"][last_steps] = ~self.steps["terminated"][last_steps]

    def sort_by_game(self) -> Trace:
        """Each game's play in one piece, with its episodes ended. Uses up this trace."""
        self.end_episodes()
        order = np.argsort(self.steps["game"], kind="stable")
        steps = self.steps[order]
        last_of_game = np.append(steps["game"][1:] != steps["game"][:-1], True)
        ended = steps["terminated"] | steps["truncated"]
        paused = (steps["action"] == NO_ACTION) & ~np.roll(ended, 1)
        # The state in which a game paused is stored again where it goes on.
        kept = ~paused | last_of_game
        order, columns = order[kept], self.states.reshape(len(self), -1)
        # A few columns at a time, so that the states are never held twice.
        for part in chunks(columns.shape[1], 16):
            columns[: len(order), part] = columns[order, part]
        return Trace(self.states[: len(order)], steps[kept], self.notes[order])


class GrowingTrace:
    """The replay store. Reserved memory costs nothing until it is written."""

    def __init__(self, first: Trace, capacity: int) -> None:
        self._storage, self._length = first[:0], 0
        self._reserve(max(capacity, len(first)))
        self.extend(first)

    @property
    def trace(self) -> Trace:
        return self._storage[: self._length]

    def extend(self, part: Trace) -> None:
        end = self._length + len(part)
        if end > len(self._storage):
            self._reserve(end * 3 // 2)
        for array, new in zip(self._storage.arrays, part.arrays, strict=True):
            array[self._length : end] = new
        self._length = end

    def remove(self, start: int, end: int) -> None:
        for array in self._storage.arrays:
            array[start : self._length - (end - start)] = array[end : self._length]
        self._length -= end - start

    def _reserve(self, capacity: int) -> None:
        stored, self._length = self.trace, 0
        self._storage = Trace(*(np.empty((capacity, *a.shape[1:]), a.dtype) for a in stored.arrays))
        self.extend(stored)
