"""How much of an environment a policy sees in a number of frames."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from ...models.features.maps import chunks
from ...models.pace import WINDOW_STEPS, pace
from ..envs.annotations import NO_CELL
from ..parts.cells import Cell
from ..rollout.arena import ROUND_STEPS, Arena
from ..rollout.loop import Policy
from ..rollout.trace import VISIT, Trace
from ..rollout.workers import Workers

CURVE_POINTS = 50
ROUNDS_AHEAD = 8
FROZEN_GAMES = 4  # few, so that their episodes run long


class Playing:
    """A policy's play from reset, which the workers begin at once. A step costs at most `step_cost` frames."""

    def __init__(self, workers: Workers, policy: Policy, frames: int, games: int, seed: int, step_cost: int) -> None:
        self._arena, self._policy, self._left = Arena(workers, seed, games), policy, frames
        self._skip, self._step_cost = workers.world.frame_skip, step_cost
        self._rounds: deque[tuple[int, Callable[[], Trace]]] = deque()
        self._queue()

    def timeline(self, cell: Cell, bar: tqdm) -> np.ndarray:
        parts = [np.empty(0, VISIT)]
        while self._rounds:
            visits = cell.timeline(self._rounds.popleft()[1]())
            # The last look-ahead may pass the budget; what it saw does not count.
            parts.append(visits[visits["frames"].cumsum() <= self._left])
            spent = int(visits["frames"].sum())
            bar.update(min(spent, self._left))
            self._left -= spent
            self._queue()
        return np.concatenate(parts)

    def _queue(self) -> None:
        # With look-ahead, a round's cost is known only when it has been played.
        cost_is_known = self._step_cost == self._skip
        free = self._left - self._step_cost * sum(steps for steps, _ in self._rounds)
        while free >= self._skip and len(self._rounds) < (ROUNDS_AHEAD if cost_is_known else 1):
            steps = int(np.clip(free // self._step_cost, 1, ROUND_STEPS))
            self._rounds.append((steps, self._arena.start(self._policy, steps)))
            free -= steps * self._step_cost
        if free < self._skip and (cost_is_known or not self._rounds):
            self._arena.close()


def summarize(cell: Cell, timelines: Sequence[np.ndarray], frames: int, with_pace: bool = False) -> dict[str, Any]:
    """Means over the timelines, with each one's own value beside them."""
    marks = np.linspace(0, frames, CURVE_POINTS + 1).round()
    curves: dict[str, list[np.ndarray]] = {"cells": [], "rooms": []}
    for visits in timelines:
        cells, elapsed = _first_visits(visits)
        for name, places in (("cells", cells), ("rooms", cell.rooms(cells))):
            if places is not None:
                first_seen = np.sort(elapsed[np.unique(places, return_index=True)[1]])
                curves[name].append(np.searchsorted(first_seen, marks, side="right"))

    summary: dict[str, Any] = {"frames": frames, "curve": {"frames": marks.astype(int).tolist()}}
    totals = {name: [curve[-1] for curve in of_seeds] for name, of_seeds in curves.items() if of_seeds}
    totals["episodes_ended"] = [visits["terminated"].sum() for visits in timelines]
    for name, values in totals.items():
        summary |= {name: float(np.mean(values)), f"{name}_by_seed": [int(value) for value in values]}
        if name in curves:
            summary["curve"][name] = np.array(curves[name]).tolist()
    summary["frames_by_seed"] = [int(visits["frames"].sum()) for visits in timelines]
    if with_pace and frames:
        skip = cell.world.frame_skip
        paces = [_pace(visits, skip) for visits in timelines]
        window = min(WINDOW_STEPS * skip, frames // FROZEN_GAMES)
        summary |= {"pace": float(np.mean(paces)), "pace_by_seed": paces, "pace_frames": window}
    return summary


def _pace(visits: np.ndarray, skip: int) -> float:
    """The mean over the games. Look-ahead takes its frames out of the window, and finds no cell."""
    paces = []
    for own in (visits[visits["game"] == game] for game in np.unique(visits["game"])):
        ends = own["frames"].cumsum() // skip
        cells = np.full(ends[-1], NO_CELL)
        cells[ends - 1] = own["cell"]
        paces.append(pace(cells))
    return float(np.mean(paces or [0]))


def _first_visits(visits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A shorter timeline that still has each cell's first visit: its cells, and the frames until each."""
    cells, elapsed, earlier = [np.empty(0, np.int64)], [np.empty(0, np.int64)], 0
    for part in (visits[rows] for rows in chunks(len(visits), 2**16)):
        first = np.sort(np.unique(part["cell"], return_index=True)[1])
        first = first[part["cell"][first] != NO_CELL]
        cells.append(part["cell"][first])
        elapsed.append(earlier + part["frames"].cumsum()[first])
        earlier += int(part["frames"].sum())
    return np.concatenate(cells), np.concatenate(elapsed)
