"""How much of an environment a policy sees in a number of frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from ..envs.base import World
from ..rollout.arena import ROUND_STEPS, Arena
from ..rollout.loop import Policy
from ..rollout.trace import VISIT
from ..rollout.workers import Workers

CURVE_POINTS = 50


def play_frames(
    workers: Workers, policy: Policy, frames: int, games: int, seed: int, step_cost: int, bar: tqdm
) -> np.ndarray:
    """The timeline of a policy from reset. A step costs at most `step_cost` frames, look-ahead included."""
    parts, left = [np.empty(0, VISIT)], frames
    with Arena(workers, seed, games) as arena:
        while left >= workers.world.frame_skip:
            parts.append(arena.start(policy, int(np.clip(left // step_cost, 1, ROUND_STEPS)))().timeline())
            spent = int(parts[-1]["frames"].sum())
            bar.update(min(spent, left))
            left -= spent
    # The last look-ahead may pass the budget; what it saw does not count.
    visits = np.concatenate(parts)
    return visits[visits["frames"].cumsum() <= frames]


def summarize(world: World, timelines: Sequence[np.ndarray], frames: int) -> dict[str, Any]:
    """Means over the timelines, with each one's own value beside them."""
    marks = np.linspace(0, frames, CURVE_POINTS + 1).round()
    curves: dict[str, list[np.ndarray]] = {"cells": [], "rooms": []}
    for visits in timelines:
        elapsed = visits["frames"].cumsum()
        for name, places in (("cells", visits["cell"]), ("rooms", world.rooms(visits["cell"]))):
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
    return summary
