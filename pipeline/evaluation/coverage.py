"""How much of an environment a policy sees in a number of frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from ...models.features.maps import chunks
from ...models.pace import WINDOW_STEPS, pace
from ..envs.annotations import NO_CELL
from ..parts.cells import Cell
from ..rollout.arena import ROUND_STEPS, Arena
from ..rollout.loop import Policy
from ..rollout.trace import VISIT
from ..rollout.workers import Workers

CURVE_POINTS = 50
FROZEN_GAMES = 4  # few, so that their episodes run long


def play_frames(
    workers: Workers, cell: Cell, policy: Policy, frames: int, games: int, seed: int, step_cost: int, bar: tqdm
) -> np.ndarray:
    """The timeline of a policy from reset. A step costs at most `step_cost` frames, look-ahead included."""
    parts, left = [np.empty(0, VISIT)], frames
    with Arena(workers, seed, games) as arena:
        while left >= workers.world.frame_skip:
            visits = cell.timeline(arena.start(policy, int(np.clip(left // step_cost, 1, ROUND_STEPS)))())
            # The last look-ahead may pass the budget; what it saw does not count.
            parts.append(visits[visits["frames"].cumsum() <= left])
            spent = int(visits["frames"].sum())
            bar.update(min(spent, left))
            left -= spent
    return np.concatenate(parts)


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
