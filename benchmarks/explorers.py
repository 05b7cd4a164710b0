"""Runs the default job on every annotated game, and rewrites runs/reference/explorers*.csv and the README's figure.

Runs are kept in runs/results/explorers/, and finished ones are reused. With --games or --seeds, other rows stay.
"""

import argparse

import numpy as np
import tables
from experiments import UNTUNED_SEEDS
from loky import ProcessPoolExecutor, as_completed, cpu_count
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator
from tables import Row
from tabulate import tabulate

from eigenoptions.pipeline import run
from eigenoptions.pipeline.envs.annotations import ANNOTATIONS
from eigenoptions.pipeline.rollout.workers import ONE_THREAD

TABLE, SUMMARY = (tables.TABLES / f"{name}.csv" for name in ("explorers", "explorers_summary"))
TUNED_ON = {"superman", "bank_heist", "hero", "alien", "pitfall", "montezuma_revenge"}
BASELINES = {"ez_greedy": "εz-greedy", "random_directions": "random directions"}
MEASURES = "frozen cells", "pace", "whole-run cells"
# The spread comes from the runs' seeds, and no column reads the game's score.
EVALUATION = (
    "evaluate.baselines=[ez_greedy,random_directions] evaluate.seeds=1 evaluate.frames=32k evaluate.starts=4 "
    "evaluate.score_frames=4"
)


def measure(game: str, seed: int) -> Row:
    settings = f"env.game={game}", f"seed={seed}", f"run_dir=runs/results/explorers/{game}_{seed}"
    metrics = run([*settings, *EVALUATION.split(), "workers=1", "until=evaluate"]).metrics
    options = metrics["options"]
    row = {
        "game": game,
        "seed": seed,
        "options above the best constant action": sum(o["intrinsic_return"] > o["constant_return"] for o in options),
        "options with the verdict better": sum(o["beats_baselines"] for o in options),
        "share of runs that lose a life": np.mean([o["loses_life"] for o in options]),
    }
    for method, frozen in metrics["frozen_coverage"].items():
        values = frozen["cells"], frozen["pace"], metrics["coverage"][method]["cells"]
        row |= {f"{name}, {method}": value for name, value in zip(MEASURES, values, strict=True)}
    return row


def by_game(rows: list[Row], column: str) -> dict[str, np.ndarray]:
    games = sorted({row["game"] for row in rows})
    return {game: np.array([float(row[column]) for row in rows if row["game"] == game]) for game in games}


def summary(rows: list[Row]) -> list[Row]:
    """Each run over its game's mean baseline; the interquartile mean of those, with a stratified bootstrap."""
    lines = []
    for name, tuned in ("held out", False), ("tuned on", True):
        chosen = [row for row in rows if (row["game"] in TUNED_ON) == tuned]
        for column, baseline in ((each, other) for each in MEASURES for other in BASELINES if chosen):
            samples = [[*by_game(chosen, f"{column}, {method}").values()] for method in ("eigenoptions", baseline)]
            labels = {"games": f"{len(samples[0])} {name}", "measure": column, "over": baseline}
            lines.append(labels | tables.ratio_columns(*samples))
    return lines


def draw(rows: list[Row]) -> Figure:
    rows = [row for row in rows if row["game"] not in TUNED_ON]
    ours, figure = by_game(rows, "frozen cells, eigenoptions"), Figure((9, 4.2), layout="constrained")
    axis, ratios = figure.subplots(), {}
    for baseline in "ez_greedy", "random_directions":
        theirs = by_game(rows, f"frozen cells, {baseline}")
        ratios[baseline] = {game: ours[game] / theirs[game].mean() for game in ours}
    games = sorted(ours, key=lambda game: -ratios["ez_greedy"][game].mean())
    for (baseline, values), shift, colour in zip(ratios.items(), (-0.15, 0.15), ("#0b6bcb", "#d9730d"), strict=True):
        low, mean, high = (np.array([reduce(values[game]) for game in games]) for reduce in (np.min, np.mean, np.max))
        bars, label = np.abs([mean - low, high - mean]), f"over {BASELINES[baseline]}"
        axis.errorbar(np.arange(len(games)) + shift, mean, bars, fmt="o", color=colour, markersize=4, label=label)
    axis.axhline(1, color="#555555", linewidth=1)
    axis.set_yscale("log")
    axis.yaxis.set_major_locator(FixedLocator([0.5, 0.7, 1, 1.25, 1.5, 2, 3, 4]))
    axis.yaxis.set_major_formatter("{x:g}×")
    axis.minorticks_off()
    axis.set_xticks(range(len(games)), [game.replace("_", " ") for game in games], rotation=55, ha="right")
    axis.set(ylabel="cells covered by the options", title="Held-out games: mean and range of the seeds")
    axis.spines[["top", "right"]].set_visible(False)
    axis.legend(frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="*", choices=ANNOTATIONS, default=list(ANNOTATIONS), help="none: only redraw")
    parser.add_argument("--seeds", nargs="+", type=int, default=UNTUNED_SEEDS)
    parser.add_argument("--jobs", type=int, default=cpu_count(), help="runs at a time")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.jobs, env=ONE_THREAD) as pool:
        runs = [pool.submit(measure, game, seed) for seed in arguments.seeds for game in arguments.games]
        for finished in as_completed(runs):
            tables.add(TABLE, finished.result(), ("game", "seed"))
    tables.write(SUMMARY, lines := summary(table := tables.read(TABLE)))
    draw(table).savefig(tables.FIGURES / "explorers.png", dpi=110)
    print(tabulate(lines, "keys", floatfmt=".2f"))


if __name__ == "__main__":
    main()
