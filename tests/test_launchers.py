"""Sweeps through Hydra's real launchers."""

import csv
import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing

import pytest
from conftest import QUICK_EVALUATION, command
from omegaconf import OmegaConf

from eigenoptions.pipeline import load_run
from eigenoptions.pipeline.cli.job_process import run_apart
from eigenoptions.pipeline.cli.resources import gpus_of_job

MAZE = ["env=maze", "env.layout=i_maze", "until=evaluate", "evaluate.baselines=[]"]
ENVIRONMENT = """
import gymnasium, os, pathlib, signal, time

def make(fate):
    pathlib.Path(f"gpus-{fate}").write_text(os.environ["CUDA_VISIBLE_DEVICES"])
    if fate == "launcher killed":
        os.kill(os.getppid(), signal.SIGKILL)
    if fate.endswith("killed"):
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep({"slow": 0.3, "late": 3}.get(fate, 0))
    return gymnasium.make("FrozenLake-v1").unwrapped

gymnasium.register("Fated-v0", make, max_episode_steps=50)
"""
FATED = ["env=gym", "env.id=fated:Fated-v0", "behavior=value_iteration", "collect.frames=2k", "purposes.count=1"]
FATED += ["until=evaluate", "evaluate.baselines=[]", "evaluate.studies=[]", *QUICK_EVALUATION]


@pytest.fixture
def fated(tmp_path, monkeypatch):
    """An environment that notes its job's GPUs, and may get that job killed."""
    (tmp_path / "fated.py").write_text(ENVIRONMENT)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")


@pytest.fixture
def private_ray(tmp_path, monkeypatch):
    """Ray stays on the loopback, reports to nobody, and cannot find a cluster of the developer's."""
    # Without this file Ray asks the clouds' metadata servers where it is, even with its statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    # Ray's sockets need a shorter path than pytest's.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for name, value in {
            "HOME": tmp_path,
            "RAY_TMPDIR": folder,
            "RAY_AUTH_MODE": "token",  # which Ray makes in HOME
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0,  # on every system, this chooses the loopback
            "RAY_USAGE_STATS_ENABLED": 0,
            "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}",
        }.items():
            monkeypatch.setenv(name, str(value))
        yield


@pytest.mark.usefixtures("private_ray")
@pytest.mark.parametrize(
    "launch", ["joblib", *(pytest.param(name, marks=pytest.mark.long) for name in ("null", "submitit_local", "ray"))]
)
def test_jobs_that_start_their_own_workers_finish_beside_one_that_is_killed(tmp_path, fated, run_here, launch):
    arguments = [*FATED, "workers=2"]
    launcher = [] if launch == "null" else [f"launch={launch}"]
    done = command("-m", *launcher, *arguments, "+env.kwargs.fate=killed,fine", "run_dir=sweep", cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert re.findall(r"failed: job (\d).*: Its process was killed", done.stderr) == ["0"]
    [path] = (tmp_path / "sweep").glob("*/metrics.json")
    assert load_run(path.parent).config["env"]["kwargs"]["fate"] == "fine"
    assert (tmp_path / "gpus-fine").read_text() in {"null": ["3,5"], "ray": [""]}.get(launch, ["3", "5"])
    assert json.loads(path.read_text()) == run_here(*arguments, "+env.kwargs.fate=fine", "workers=1").metrics


@pytest.mark.long
def test_a_job_is_listed_even_if_its_launchers_process_is_killed(tmp_path, fated):
    arguments = "launch=joblib", "hydra.launcher.n_jobs=2", *FATED, "+env.kwargs.fate='launcher killed'"
    done = command("-m", *arguments, "run_dir=sweep", cwd=tmp_path)
    assert done.returncode == 1 and "failed: job 0" in done.stderr and "stopped early" in done.stderr, done.stderr


@pytest.mark.long
def test_the_other_jobs_of_an_array_finish_when_a_whole_job_is_killed(tmp_path, fated):
    arguments = "launch=submitit_local", *FATED, "+env.kwargs.fate='launcher killed',late"
    done = command("-m", *arguments, "run_dir=sweep", cwd=tmp_path)
    assert done.returncode == 1 and re.findall(r"failed: job (\d)", done.stderr) == ["0"], done.stderr
    [path] = (tmp_path / "sweep").glob("*/metrics.json")
    assert load_run(path.parent).config["env"]["kwargs"]["fate"] == "late"


TWO_NODES = """
import pathlib, sys
from ray.cluster_utils import Cluster

cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
try:
    [raylet] = cluster.add_node(num_cpus=1).all_processes["raylet"]
    pathlib.Path("second-node").write_text(str(raylet.process.pid))
    print(cluster.address, flush=True)
    sys.stdin.read()
finally:
    cluster.shutdown()
"""
SABOTAGE = """
import gymnasium, os, pathlib, psutil

def strike(reward):
    '''At the first step on each node: on the head it kills the job's Ray worker, and on the other the node too.'''
    if len(list(pathlib.Path().glob("struck-*"))) < 2:
        worker, *above = psutil.Process().parents()
        node = [process for process in above if process.pid == int(pathlib.Path("second-node").read_text())]
        if not (mark := pathlib.Path("struck-second" if node else "struck-head")).exists():
            mark.touch()
            for process in *node, worker, psutil.Process():
                process.kill()
    return reward

def make():
    return gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1").unwrapped, strike)

gymnasium.register("Sabotaged-v0", make, max_episode_steps=50)
"""


@pytest.mark.long
def test_a_ray_cluster_of_two_nodes_survives_a_killed_worker_and_a_lost_node(tmp_path, fated, private_ray, run_here):
    (tmp_path / "sabotage.py").write_text(SABOTAGE)
    arguments = [*FATED, "env.id=sabotage:Sabotaged-v0", "evaluate.baselines=[random]"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", TWO_NODES], cwd=tmp_path, text=True, **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        launcher = "launch=ray", f"hydra.launcher.ray.init.address={address}"
        done = command("-m", *launcher, *arguments, "seed=0,1,2,3", "run_dir=sweep", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert {path.name for path in tmp_path.glob("struck-*")} == {"struck-head", "struck-second"}
    runs = {run.config["seed"]: run.metrics for run in map(load_run, (tmp_path / "sweep").glob("*-seed*"))}
    assert runs == {seed: run_here(*arguments, f"seed={seed}", "workers=1").metrics for seed in range(4)}

    compared = command("sweep", cwd=tmp_path, name="eigenoptions-compare")
    rows = csv.DictReader((tmp_path / "sweep/comparison/comparison.csv").read_text().splitlines())
    assert not compared.stderr and {row["method"]: row["runs"] for row in rows} == {"eigenoptions": "4", "random": "4"}


def test_local_jobs_go_round_the_gpus_and_a_freed_one_is_taken_next(tmp_path):
    def job():
        return gpus_of_job(OmegaConf.create({"n_jobs": 3}), "3,5", tmp_path)

    with job() as first, ExitStack() as later:
        with job() as second:
            third = later.enter_context(job())
        assert [first, second, third, later.enter_context(job())] == ["3", "5", "3", "5"]


def test_without_a_list_of_gpus_the_drivers_is_used(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 0; echo 1")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    launcher = OmegaConf.create({"n_jobs": 2})
    with gpus_of_job(launcher, None, tmp_path) as first, gpus_of_job(launcher, None, tmp_path) as second:
        assert (first, second) == ("0", "1")


@pytest.mark.parametrize(
    ("launcher", "expected"),
    [
        ({"partition": None, "cpus_per_task": 2, "gpus_per_node": None, "gres": None}, ""),
        ({"partition": None, "cpus_per_task": 2, "gpus_per_node": 1}, None),
        ({"partition": None, "cpus_per_task": 2, "gres": "gpu:a100:1"}, None),
        ({"partition": None, "cpus_per_task": 2, "additional_parameters": {"gpus": 1}}, None),
        ({"ray": {"remote": {"num_gpus": 0.5}}}, None),
    ],
)
def test_a_cluster_job_has_only_the_gpus_that_it_asked_for(tmp_path, monkeypatch, launcher, expected):
    for name in "SLURM_JOB_GPUS", "SLURM_STEP_GPUS":
        monkeypatch.delenv(name, raising=False)
    with gpus_of_job(OmegaConf.create(launcher), "3,5", tmp_path) as gpus:
        assert gpus == expected


def test_a_process_serves_again_only_with_the_same_gpus():
    def where():
        return os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"]

    first, again, other = (run_apart(where, gpus=gpus) for gpus in "335")
    assert first == again and first[0] != other[0] and (first[1], other[1]) == ("3", "5")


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


def test_parallel_trials_with_the_same_values_get_the_same_value_in_a_database(tmp_path, fated):
    search = "search=optuna", "hydra.sweeper.n_trials=2", "hydra.sweeper.n_jobs=2", "+env.kwargs.fate=choice(slow)"
    stored = "hydra.sweeper.storage=sqlite:///o.db", "launch=joblib", "hydra.launcher.n_jobs=2"
    done = command("-m", *search, *stored, *FATED, "run_dir=sweep", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    [path] = (tmp_path / "sweep").glob("*/metrics.json")
    cells = json.loads(path.read_text())["coverage"]["eigenoptions"]["cells"]
    with closing(sqlite3.connect(tmp_path / "o.db")) as database:
        assert database.execute("select value from trial_values").fetchall() == [(cells,), (cells,)]
