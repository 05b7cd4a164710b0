"""Sweeps through Hydra's real launchers."""

import json
import re

import pytest
from conftest import command

from eigenoptions.pipeline import load_run

MAZE = ["env=maze", "env.layout=i_maze", "until=evaluate", "evaluate.baselines=[]"]


@pytest.mark.parametrize("launch", ["joblib", "submitit_local", "ray"])
def test_jobs_that_start_their_own_workers_finish_beside_one_that_fails(tmp_path, run_here, launch):
    arguments = [*MAZE, "collect.policy=random", "collect.frames=2k", "workers=2"]
    done = command("-m", f"launch={launch}", *arguments, "seed=0,-1,1", "run_dir=sweep", cwd=tmp_path)
    assert done.returncode == 1 and "failed: job 1" in done.stderr, done.stderr
    runs = sorted((tmp_path / "sweep").glob("*/metrics.json"))
    assert [load_run(path.parent).config["seed"] for path in runs] == [0, 1]
    assert json.loads(runs[1].read_text()) == run_here(*arguments, "seed=1", "workers=1").metrics


def test_the_slurm_config_composes(tmp_path):
    done = command("launch=slurm", "--cfg", "hydra", "-p", "hydra.launcher", cwd=tmp_path)
    assert "SlurmLauncher" in done.stdout and "cpus_per_task: 2" in done.stdout


def test_optuna_finds_the_best_setting_and_survives_a_failed_trial(tmp_path):
    search = "search=optuna", "objective=diffusion_time.primitive", "hydra.sweeper.n_trials=8"
    done = command(
        "-m", *search, *MAZE[::2], "env.layout=choice(i_maze,four_rooms,nowhere)", "run_dir=sweep", cwd=tmp_path
    )
    assert done.returncode == 1 and "nowhere" in done.stderr and "Traceback" not in done.stderr
    assert re.search(
        r"env.layout: four_rooms\s+best_value: 620\.7", (tmp_path / "sweep/optimization_results.yaml").read_text()
    )
