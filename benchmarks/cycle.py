"""Measures the discovery cycle, its controls and its ablations, and updates runs/reference/cycle*.csv and the map.

Each run takes one core. Runs are kept in runs/results/cycle/, and finished ones of this release are reused.
"""

import argparse
import re
from collections.abc import Iterator
from itertools import product, starmap
from typing import NamedTuple

import numpy as np
import tables
from loky import ProcessPoolExecutor, as_completed, cpu_count
from pydantic import TypeAdapter
from tables import Row
from tabulate import tabulate

from eigenoptions.conf.schema import Count
from eigenoptions.pipeline import Result, run
from eigenoptions.pipeline.envs.annotations import ANNOTATIONS, NO_CELL
from eigenoptions.pipeline.envs.worlds import make_world
from eigenoptions.pipeline.evaluation.probes import held_out_starts, run_policies
from eigenoptions.pipeline.evaluation.returns import share_arriving
from eigenoptions.pipeline.report.screens import room_map
from eigenoptions.pipeline.report.style import png
from eigenoptions.pipeline.rollout.policies import FollowOption
from eigenoptions.pipeline.rollout.workers import ONE_THREAD, Workers
from eigenoptions.pipeline.store.manifest import release

TABLE, SUMMARY = tables.TABLES / "cycle.csv", tables.TABLES / "cycle_summary.csv"
OURS, CYCLE = "eigenoptions", "experiment=explore until=train explore.frames={}"
CONTROLS = {
    "counts": f"{CYCLE} purposes.count=1",
    "random_directions": f"{CYCLE} purposes.select=random",
    "ez_greedy": "games=4 until=collect collect.rows=null collect.frames={}",
}
ABLATIONS = {
    "no timing": f"{CYCLE} behavior.timing=false",
    "no contexts": f"{CYCLE} behavior.contexts=false",
    "no places": f"{CYCLE} behavior.motion=false features.progress=true",
}
METHODS = {OURS: CYCLE, **CONTROLS, **ABLATIONS, "dqn": "experiment=explore_dqn until=train explore.frames={}"}
MONTEZUMA, SEEDS = "montezuma_revenge", (51, 52, 53, 54, 55)
THREE_GAMES, FURTHER_GAMES = (MONTEZUMA, "pitfall", "bank_heist"), ("venture", "hero")
PICTURED = MONTEZUMA, "2M", OURS
COMMON_FRAMES = "1M"  # every run also gives a row for this much of its play


class Run(NamedTuple):
    game: str
    frames: str
    method: str
    seed: int


def all_runs(games: list[str], seeds: list[int]) -> Iterator[Run]:
    """The controls play every game. Ablations are for three of them, and the dearest runs for three seeds."""
    main, further = [game for game in games if game in THREE_GAMES], [game for game in games if game not in THREE_GAMES]
    for method, game, seed in product([OURS, *CONTROLS, *ABLATIONS], main, seeds):
        yield Run(game, "2M" if game == MONTEZUMA or method in (OURS, "ez_greedy") else "1M", method, seed)
    yield from starmap(Run, product(further, ["1M"], [OURS, *CONTROLS], seeds))
    yield from starmap(Run, product(main, ["2M"], ["dqn"], seeds[:3]))
    yield from starmap(Run, product({MONTEZUMA} & set(games), ["10M"], [OURS], seeds[:3]))


def result_of(game: str, frames: str, method: str, seed: int) -> Result:
    folder = re.sub(r"\W", "_", f"{game} {frames} {method} {seed}")
    settings = [*METHODS[method].format(frames).split(), f"env.game={game}", f"seed={seed}", "workers=1"]
    return run([*settings, f"run_dir=runs/results/cycle/{release()}/{folder}"])


def measure(game: str, frames: str, method: str, seed: int) -> list[Row]:
    result = result_of(game, frames, method, seed)
    world, rows = make_world(result.contents.config.env), []
    play = [result.contents.collected, *([] if method == "ez_greedy" else [result.contents.training.experience])]
    # Only the cells that steps led to count, as in the run's own evaluation.
    visits = np.concatenate([part.timeline(part.notes["cell"]) for part in play])
    for mark in dict.fromkeys([COMMON_FRAMES, frames]):
        in_time = visits["frames"].cumsum() <= TypeAdapter(Count).validate_python(mark)
        cells = np.setdiff1d(visits["cell"][in_time], NO_CELL)
        rooms = world.rooms(cells)
        row = {"game": game, "frames": mark, "method": method, "seed": seed, "cells": len(cells)}
        rows.append(row | {"rooms": None if rooms is None else len(np.unique(rooms))})
    if method == OURS:
        rows[-1]["arrivals"] = arrivals(result, Workers(world, 1))
    return rows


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
    cells: dict[tuple[str, str], dict[str, list[float]]] = {}
    for row in rows:
        cells.setdefault((row["method"], row["frames"]), {}).setdefault(row["game"], []).append(float(row["cells"]))
    lines = []
    for (method, frames), theirs in sorted(cells.items()):
        ours = cells.get((OURS, frames), {})
        if method != OURS and (games := sorted(ours.keys() & theirs.keys())):
            samples = [[np.array(each[game]) for game in games] for each in (ours, theirs)]
            lines.append({"over": method, "frames": frames, "games": "; ".join(games)} | tables.ratio_columns(*samples))
    return lines


def draw(rows: list[Row]) -> None:
    """The README's map, from the run with the median number of rooms."""
    rows = [row for row in rows if (row["game"], row["frames"], row["method"]) == PICTURED]
    median = sorted(rows, key=lambda row: int(row["rooms"]))[len(rows) // 2]
    contents = result_of(*PICTURED, int(median["seed"])).contents
    figure = room_map(ANNOTATIONS[MONTEZUMA], contents.collected, contents.training)
    (tables.FIGURES / "montezuma_rooms.png").write_bytes(png(figure))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    games = {"choices": sorted(ANNOTATIONS), "metavar": "GAME", "default": [*THREE_GAMES, *FURTHER_GAMES]}
    parser.add_argument("--games", nargs="*", **games, help="any with an annotated position; none: only the summary")
    parser.add_argument("--frames", nargs="+", choices=["1M", "2M", "10M"], help="only the runs of this length")
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--jobs", type=int, default=cpu_count(), help="runs at a time")
    given = parser.parse_args()
    chosen = [
        each
        for each in all_runs(given.games, given.seeds)
        if each.frames in (given.frames or [each.frames]) and each.method in (given.methods or METHODS)
    ]
    with ProcessPoolExecutor(given.jobs, env=ONE_THREAD) as pool:
        for finished in as_completed([pool.submit(measure, *each) for each in chosen]):
            for row in finished.result():
                tables.add(TABLE, row, Run._fields)
    if {Run(*PICTURED, seed) for seed in SEEDS} <= set(chosen):
        draw(tables.read(TABLE))
    tables.write(SUMMARY, lines := summary(tables.read(TABLE)))
    print(tabulate(lines, "keys", floatfmt=".2f"))


if __name__ == "__main__":
    main()
