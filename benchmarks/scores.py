"""Measures `experiment=downstream` and updates runs/reference/scores.csv. Each job takes one core.

Runs are kept in runs/results/scores/, so a command that was cut off goes on where it stopped.
"""

import argparse
from concurrent.futures import as_completed
from pathlib import Path

import numpy as np
import tables
from loky import cpu_count, get_reusable_executor
from tables import Row

from eigenoptions.pipeline.rollout.workers import ONE_THREAD

TABLE = tables.TABLES / "scores.csv"
BUDGETS = {"montezuma_revenge": "3M", "private_eye": "2M", "freeway": "2M", "venture": "3M", "gravitar": "3M"}
BUDGETS |= {"solaris": "1M", "hero": "1M", "pitfall": "10M"}
METHODS = ["eigenoptions", "ez_greedy", "epsilon_greedy"]
KEY = "game", "frames", "method", "seed"
# The options' own evaluation plays no part in the score.
QUICK = ["evaluate.starts=1", "evaluate.horizon=10", "evaluate.score_frames=400", "until=evaluate", "workers=1"]


def measure(game: str, frames: str, method: str, seed: int, tests: int) -> Row:
    """One agent of a run. It comes out as it does beside the other two."""
    from eigenoptions.pipeline.config import compose
    from eigenoptions.pipeline.plan import make_plan
    from eigenoptions.pipeline.rollout.workers import Workers
    from eigenoptions.pipeline.runner import Stages
    from eigenoptions.pipeline.stages.evaluate import Evaluation
    from eigenoptions.pipeline.store.folder import RunFolder
    from eigenoptions.pipeline.store.manifest import release

    settings = f"env.game={game} seed={seed} evaluate.downstream.frames={frames} evaluate.downstream.tests={tests}"
    place = f"run_dir=runs/results/scores/{release()}/{game}-{frames}-{method}-{seed}-{tests}"
    plan = make_plan(compose(["experiment=downstream", *settings.split(), *QUICK, place]))
    folder = RunFolder(plan)
    with folder.opened(), Workers(plan.world, 1) as workers:
        for stage in ("collect", "discover", "train")[: 3 if method == "eigenoptions" else 1]:
            folder.stage(stage, getattr(Stages(plan, folder, workers), stage))
        agent, _ = Evaluation(workers, plan, folder).agent(method)
    scores, curve = agent["episodes"], agent["curve"]["score"]
    row = {"game": plan.world.name, "frames": agent["frames"], "method": method, "seed": seed}
    row |= {"score": round(agent["score"], 1), "worst": min(scores), "best": max(scores), "plays by": agent["plays_by"]}
    return row | {"curve": " ".join("-" if score is None else f"{score:.1f}" for score in curve)}


def print_medians(table: Path) -> None:
    groups: dict[tuple[str, ...], list[float]] = {}
    for row in tables.read(table):
        groups.setdefault((row["game"], row["frames"], row["method"]), []).append(float(row["score"]))
    for name, scores in groups.items():
        print(*name, f"{np.median(scores):,.1f} ({min(scores):,.1f} to {max(scores):,.1f}), {len(scores)} seeds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", default=list(BUDGETS))
    parser.add_argument("--frames", help=f"for every game; otherwise {BUDGETS}, and 10M for other games")
    parser.add_argument("--seeds", nargs="+", type=int, default=[41, 42, 43, 44, 45])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--tests", type=int, default=4, help="points of each curve; they do not change the score")
    parser.add_argument("--jobs", type=int, default=cpu_count())
    parser.add_argument("--table", type=Path, default=TABLE)
    given = parser.parse_args()
    pool = get_reusable_executor(given.jobs, env=ONE_THREAD)
    jobs = [
        pool.submit(measure, game, given.frames or BUDGETS.get(game, "10M"), method, seed, given.tests)
        for method in given.methods
        for game in given.games
        for seed in given.seeds
    ]
    for job in as_completed(jobs):
        if not job.exception():
            tables.add(given.table, job.result(), KEY)
            print(*job.result().values(), flush=True)
    print_medians(given.table)
    for job in jobs:
        job.result()
