"""The installed commands, as users type them."""

import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from conftest import TINY, command

from eigenoptions.models.compiled import compiled
from eigenoptions.models.errors import InputError
from eigenoptions.models.options import TabularOptions
from eigenoptions.models.ram.cells import Cells
from eigenoptions.pipeline import load_run, memory
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.atari import Atari
from eigenoptions.pipeline.evaluation.probes import Start, run_policies
from eigenoptions.pipeline.rollout.arena import Arena
from eigenoptions.pipeline.rollout.policies import FollowOption, OptionExplorer
from eigenoptions.pipeline.rollout.workers import Workers

MAZE = ["env=maze", "env.layout=i_maze", "until=evaluate"]


def test_help_explains_the_common_keys(tmp_path):
    done = command("--help", "env=maze", cwd=tmp_path)
    assert done.returncode == 0 and "layout: four_rooms" in done.stdout
    assert all(key in done.stdout for key in ("env.game=", "until=", "run_dir=", "paper_atari"))
    assert not list(tmp_path.iterdir())


def test_the_main_job_runs_beside_a_users_own_models_folder(tmp_path):
    for name in ("models", "pipeline", "conf"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('imported the wrong package')")
    done = command(*TINY, "workers=2", "run_dir=mine", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "ez_greedy" in done.stdout and str(tmp_path / "mine" / "report.html") in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["env.game=freway"], "Did you mean freeway"),
        (["purposes.cuont=4"], "Did you mean purposes.count"),
        (["+typo=1"], "Unknown key 'typo'"),
        (["collect.rows=-5"], "collect.rows=-5"),
        (["experiment=nope"], "paper_atari"),
        (["env=maze", "purposes.count=200"], "rank 103"),
    ],
)
def test_mistakes_get_one_line(tmp_path, arguments, message):
    done = command(*arguments, cwd=tmp_path)
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1 and message in done.stderr


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["game=pong"], "env.game"),
        (["env=maze", "env.game=pong"], "with env=maze"),
        (["seed"], "key=value"),
        (["seed=true"], "expected a number"),
        (["collect.rows=2.5"], "collect.rows=2.5"),
        (["env.sticky=1.5"], "env.sticky=1.5"),
        (["until=soon"], "'collect'"),
        (["+behavior.typo=1"], "behavior.typo"),
        (["purposes.count=2000"], "rank"),
        (["behavior=value_iteration"], "one-hot"),
        (["evaluate.baselines=[greedy]"], "ez_greedy"),
        (["experiment=paper_atari", "env.game=pong"], "start states"),
        (["experiment=explore", "explore.frames=1e12"], "GiB.*replay_steps"),
        (["collect.rows=1e10", "collect.frames=1e11"], "GiB"),
        (["behavior.hidden=[1e6,1e6]"], "GiB.*network"),
        (["evaluate.starts=1e9"], "GiB.*evaluation"),
        (["env=gym", "env.id=ale_py:ALE/Pong-v5", "collect.rows=1M"], "100,800 features, and the limit"),
        (["explore.frames=1M"], "explore.frames would have no effect.*cycles > 1"),
        (["cycles=2", "behavior.frames=1k"], "behavior.frames would have no effect"),
        (["purposes.at_most=3"], "purposes.at_most would have no effect"),
        (["env=maze", "collect.rows=50"], "collect.rows would have no effect.*exhaustive"),
        (["+purposes.kwargs.discount=0.5"], "purposes.kwargs would have no effect"),
        (["evaluate.downstream.tests=2"], "evaluate.downstream.frames is 0"),
        (["experiment=explore", "env=maze"], "do not go together.*env.game"),
        (["env=gym", "+env.kwargs.gravity=3"], "env.kwargs=.*gravity"),
        (["purposes.select=smothest"], "not one of smoothest"),
        (["start_from=nowhere"], "not a run folder"),
        (["env=maze", "env.layout=missing.txt"], "four_rooms"),
        (["env=gym", "env.id=Pendulum-v1"], "continuous"),
        (["env=gym", "env.id=Nope-v0"], "module:Id"),
        (["env=gym", "features=custom"], "_target_"),
        (["env=gym", "features=custom", "features._target_=nope.Nope"], "nope"),
    ],
)
def test_mistakes_are_refused_before_any_work(run_here, tmp_path, overrides, message):
    with pytest.raises(InputError, match=message) as caught:
        run_here(*overrides)
    assert "\n" not in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_workers_do_without_torch_and_numba(freeway):
    with Workers(Atari("freeway", 4, 0, 1000), 2) as workers:
        cells, table = replace(Cells.unseen(np.array([14]), 4), keys=np.array([1])), np.ones((1, 1), int)
        for options in freeway.options, TabularOptions(np.zeros(1), np.ones(1), cells, table, table, None):
            Arena(workers, 0, 2).start(OptionExplorer(options, 3, compose([]).explore), 20)()
            run_policies(workers, [FollowOption(options, 0)], [Start(0, 0, [])], 5, "")
        loaded = workers.submit(0, lambda _: set(sys.modules)).result()
    assert "eigenoptions.models.ram.cells" in loaded and not loaded & {"torch", "numba"}


def test_no_task_waits_behind_a_long_one_while_a_worker_is_free(tmp_path):
    def task(_, index):
        (tmp_path / str(index)).touch()
        # The first ends only when all have begun.
        deadline = time.monotonic() + 30
        while index == 0 and len(list(tmp_path.iterdir())) < 4 and time.monotonic() < deadline:
            time.sleep(0.01)
        return index, len(list(tmp_path.iterdir()))

    with Workers(Atari("freeway", 4, 0, 1000), 2) as workers:
        order, begun = zip(*workers.map(task, range(4)), strict=True)
    assert order == (0, 1, 2, 3) and begun[0] == 4


def test_loading_does_without_torch(freeway):
    script = f"""
import sys
from eigenoptions.pipeline import load_run
result = load_run({str(freeway.path)!r})
result.options.act(result.transitions.obs, 0)
print("torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_a_sweep_survives_a_failure_and_shares_stages(tmp_path):
    done = command("-m", *MAZE, "behavior.discount=0.5,7,0.9", "run_dir=sweep", cwd=tmp_path)
    assert done.returncode != 0
    assert "failed: job 1" in done.stderr and "behavior.discount=7" in done.stderr and "Traceback" not in done.stderr
    runs = [load_run(path.parent) for path in (tmp_path / "sweep").glob("*/manifest.json")]
    assert sorted(run.config["behavior"]["discount"] for run in runs) == [0.5, 0.9]
    for stage, reused in {"collect": 1, "discover": 1, "train": 0}.items():
        assert sum("reused_from" in run.manifest["stages"][stage] for run in runs) == reused

    compared = command("sweep", cwd=tmp_path, name="eigenoptions-compare")
    assert "behavior.discount=0.5" in compared.stdout
    assert (tmp_path / "sweep" / "comparison" / "comparison.html").exists()


def test_an_experiment_of_ones_own_and_a_runs_config_both_serve(tmp_path):
    (tmp_path / "own" / "experiment").mkdir(parents=True)
    text = "# @package _global_\ndefaults:\n  - override /env: maze\nenv:\n  layout: i_maze\nuntil: discover\n"
    (tmp_path / "own" / "experiment" / "mine.yaml").write_text(text)
    own = "--config-dir", "own", "experiment=mine"
    assert "layout: i_maze" in command(*own, "--help", cwd=tmp_path).stdout
    assert command(*own, "seed=3", "run_dir=first", cwd=tmp_path).returncode == 0
    again = "--config-dir", "first", "--config-name", "config", "purposes.count=3", "until=discover", "run_dir=second"
    assert command(*again, cwd=tmp_path).returncode == 0
    second = load_run(tmp_path / "second")
    assert second.config["seed"] == 3 and second.purposes.vectors.shape == (3, 19)
    (tmp_path / "own" / "experiment" / "mine.yaml").write_text(text + "explore:\n  frames: 1M\n")
    assert "explore.frames would have no effect" in command(*own, cwd=tmp_path).stderr


def test_run_leaves_the_callers_global_state_alone(tmp_path):
    (tmp_path / "app.py").write_text(f"""
import pathlib, random
import hydra, matplotlib, numpy, torch
from eigenoptions.pipeline import run

def state():
    generators = random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    return generators, torch.get_num_threads(), torch.is_grad_enabled(), repr(dict.items(matplotlib.rcParams))

@hydra.main(config_path=None)
def job(config):
    before = state()
    run(["env=gym", *{TINY}, "until=" + config.until])
    pathlib.Path("same").write_text(str(state() == before))

job()""")
    subprocess.run(
        [sys.executable, "app.py", "-m", "+until=report,collect", "hydra.job.chdir=true"], cwd=tmp_path, check=True
    )
    assert [path.read_text() for path in tmp_path.glob("multirun/*/*/[01]/same")] == ["True"] * 2


@pytest.mark.parametrize("limited_by", ["slurm", "cgroup"])
def test_the_memory_check_reads_the_jobs_limit(run_here, tmp_path, monkeypatch, limited_by):
    if limited_by == "slurm":
        monkeypatch.setenv("SLURM_MEM_PER_NODE", "512")
    else:
        (tmp_path / "job" / "step").mkdir(parents=True)
        for name, text in {"own": "0::/job/step", "job/memory.max": 2**29, "job/step/memory.max": "max"}.items():
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
        monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    with pytest.raises(InputError, match=r"it may use 0\.5"):
        run_here("experiment=explore", "explore.frames=20M")


def test_loops_compile_where_numba_can_keep_no_cache(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert compiled(lambda x: x + 1)(1) == 2
