"""Measures the discovery cycle, its controls and its ablations, and updates runs/reference/cycle*.csv.

Each run takes one core. Runs are kept in runs/results/cycle/, and finished ones of this release are reused.
"""

import argparse
import re

import numpy as np
import tables
from loky import ProcessPoolExecutor, as_completed, cpu_count
from tables import Row
from tabulate import tabulate

from eigenoptions.pipeline import Result, run
from eigenoptions.pipeline.envs.annotations import NO_CELL
from eigenoptions.pipeline.envs.worlds import make_world
from eigenoptions.pipeline.evaluation.probes import held_out_starts, run_policies
from eigenoptions.pipeline.evaluation.returns import share_arriving
from eigenoptions.pipeline.rollout.policies import FollowOption
from eigenoptions.pipeline.rollout.workers import ONE_THREAD, Workers
from eigenoptions.pipeline.store.manifest import release

TABLE, SUMMARY = tables.TABLES / "cycle.csv", tables.TABLES / "cycle_summary.csv"
OURS, CYCLE = "eigenoptions", "experiment=explore until=train explore.frames={}"
METHODS = {
    OURS: CYCLE,
    "counts": f"{CYCLE} purposes.count=1",
    "random_directions": f"{CYCLE} purposes.select=random",
    "ez_greedy": "games=4 until=collect collect.rows=null collect.frames={}",
    "no timing": f"{CYCLE} behavior.timing=false",
    "no contexts": f"{CYCLE} behavior.contexts=false",
    "no momentum": f"{CYCLE} explore.momentum=0",
    "no greed": f"{CYCLE} explore.greed=0",
    "dqn": "experiment=explore_dqn until=train explore.frames={}",
}
BUDGETS = {"montezuma_revenge": "2M"} | dict.fromkeys(["pitfall", "venture", "hero", "adventure"], "1M")


def measure(game: str, frames: str, method: str, seed: int) -> Row:
    folder = re.sub(r"\W", "_", f"{game} {frames} {method} {seed}")
    settings = [*METHODS[method].format(frames).split(), f"env.game={game}", f"seed={seed}", "workers=1"]
    result = run([*settings, f"run_dir=runs/results/cycle/{release()}/{folder}"])
    world = make_world(result.contents.config.env)
    play = [result.contents.collected, *([] if method == "ez_greedy" else [result.contents.training.experience])]
    # Only the cells that steps led to count, as in the run's own evaluation.
    cells = np.setdiff1d(np.concatenate([part.timeline(part.notes["cell"])["cell"] for part in play]), NO_CELL)
    rooms = world.rooms(cells)
    row = {"game": game, "frames": frames, "method": method, "seed": seed, "cells": len(cells)}
    row["rooms"] = None if rooms is None else len(np.unique(rooms))
    return row | ({"arrivals": arrivals(result, Workers(world, 1))} if method == OURS else {})


def arrivals(result: Result, workers: Workers) -> float:
    """The mean of the options' `reaches_best`."""
    contents, config = result.contents, result.contents.config
    policies = [FollowOption(result.options, i, patience=config.explore.patience) for i in range(len(result.options))]
    starts = held_out_starts(workers, config.evaluate.starts, config.seed)
    runs = run_policies(workers, policies, starts, config.evaluate.horizon, "")
    known = [contents.collected.states, contents.training.experience.states]
    return float(np.mean(share_arriving(result.purposes, contents.objective, known, runs)))


def summary(rows: list[Row]) -> list[Row]:
    """Our cells over each other method's: the interquartile mean over the games that both have, with its interval."""
    cells: dict[str, dict[str, list[float]]] = {}
    for row in rows:
        cells.setdefault(row["method"], {}).setdefault(f"{row['game']} {row['frames']}", []).append(float(row["cells"]))
    lines, ours = [], cells.pop(OURS, {})
    for method, theirs in cells.items():
        if games := sorted(ours.keys() & theirs.keys()):
            samples = [[np.array(each[game]) for game in games] for each in (ours, theirs)]
            lines.append({"over": method, "games": "; ".join(games)} | tables.ratio_columns(*samples))
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="*", default=list(BUDGETS), help="none: only the summary")
    parser.add_argument("--frames", help=f"for every game; otherwise {BUDGETS}, and 1M for other games")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[41, 42, 43, 44, 45])
    parser.add_argument("--jobs", type=int, default=cpu_count(), help="runs at a time")
    given = parser.parse_args()
    with ProcessPoolExecutor(given.jobs, env=ONE_THREAD) as pool:
        runs = [
            pool.submit(measure, game, given.frames or BUDGETS.get(game, "1M"), method, seed)
            for method in given.methods
            for game in given.games
            for seed in given.seeds
        ]
        for finished in as_completed(runs):
            tables.add(TABLE, finished.result(), ("game", "frames", "method", "seed"))
    tables.write(SUMMARY, lines := summary(tables.read(TABLE)))
    print(tabulate(lines, "keys", floatfmt=".2f"))


if __name__ == "__main__":
    main()
