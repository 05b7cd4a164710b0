"""Going on from a stored run."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import MAZE, WALK, checksums, command, contents

from eigenoptions.models.errors import InputError
from eigenoptions.pipeline import load_run
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.gym import GymGame
from eigenoptions.pipeline.plan import make_plan
from eigenoptions.pipeline.runner import execute

CYCLE = [*WALK, "collect.frames=500", "cycles=4", "explore.frames=2k", "evaluate.frames=0", "env.layout=four_rooms"]
ENDS = "smoothest", "largest", "random"
DQN = ["behavior=dqn", "behavior.updates=4", "behavior.hidden=[4]"]


@pytest.fixture
def steps(monkeypatch):
    """Every step that any game takes."""
    taken, step = [], GymGame.step
    monkeypatch.setattr(GymGame, "step", lambda game, action: (taken.append(action), step(game, action))[1])
    return taken


def test_more_seeds_and_another_baseline_play_only_what_is_new(run_here, steps):
    run_here(*WALK, "evaluate.baselines=[random_directions]", "seed=5", "run_dir=first")
    before, more = contents("first"), ("evaluate.seeds=3", "evaluate.baselines=[random_directions,random]")
    steps.clear()
    later = run_here("start_from=first", *more, "until=evaluate")
    # One more seed for the two trained methods; three and the frames of collection for the new baseline.
    assert len(steps) == 2 * 400 + 3 * 400
    assert contents("first") == before and later.path.name != "first"
    assert checksums(later) == checksums(run_here(*WALK, "seed=5", *more, "run_dir=anew"))


def test_six_jobs_of_a_sweep_play_their_collection_and_baselines_once(tmp_path, steps):
    def steps_of(*settings, sweep):
        steps.clear()
        result = execute(make_plan(compose([*WALK, *settings]), tmp_path / sweep))
        return len(steps), checksums(result)

    baselines = "evaluate.baselines=[random,ez_greedy,random_directions]"
    settings = [(f"purposes.select={select}", f"evaluate.horizon={horizon}") for select in ENDS for horizon in (5, 9)]
    jobs = [steps_of(baselines, *each, sweep="whole") for each in settings]
    bare = [steps_of("evaluate.baselines=[]", *each, sweep="bare")[0] for each in settings]
    # Each baseline's frozen play, and the match of ez_greedy for the collection.
    assert [job[0] - own for job, own in zip(jobs, bare, strict=True)] == [3 * 2 * 400 + 2000, 0, 0, 0, 0, 0]
    collected = [load_run(path.parent).manifest["stages"]["collect"] for path in tmp_path.glob("whole/*/manifest.json")]
    assert sorted("reused_from" in stage for stage in collected) == [False] + 5 * [True]
    assert jobs[-1][1] == steps_of(baselines, *settings[-1], sweep="alone")[1]


@pytest.mark.parametrize("behavior", [[], DQN], ids=["planner", "dqn"])
def test_a_longer_cycle_goes_on_from_the_last(run_here, steps, behavior):
    first = run_here(*CYCLE, *behavior, "run_dir=first")
    steps.clear()
    longer = run_here("start_from=first", "explore.frames=3k", "until=train", "run_dir=longer")
    assert len(steps) == 1000 and longer.config["cycles"] == 6
    played = first.contents.training.experience.states
    assert np.array_equal(longer.contents.training.experience.states[: len(played)], played)

    longer = run_here("start_from=first", "explore.frames=3k", "until=evaluate", "run_dir=longer")
    for method, coverage in longer.metrics["coverage"].items():
        assert coverage["frames_by_seed"] == [3000] and coverage["cells"] >= first.metrics["coverage"][method]["cells"]
    anew = run_here(*CYCLE, *behavior, "cycles=6", "explore.frames=3k", "explore.stops=[[2000,4]]", "run_dir=anew")
    assert checksums(anew) == checksums(longer)


def test_a_changed_setting_repeats_only_the_stages_that_read_it(run_here, caplog):
    run_here(*MAZE, r"name='\${oc.env:HOME}'", "run_dir=first")
    later = run_here("start_from=first", *DQN, "behavior.frames=0", "until=train")
    assert caplog.messages == ["Kept collect, discover from first."]
    assert later.config["behavior"]["kind"] == "dqn" and later.config["name"] == "${oc.env:HOME}"
    with pytest.raises(InputError, match="cannot change that"):
        run_here("start_from=first", "env=gym")


@pytest.mark.parametrize("name", ["0.2.0_cycle", "0.2.0_gym"])
def test_an_earlier_releases_run_is_evaluated_again_or_lengthened(run_here, name):
    shutil.copytree(Path(__file__).with_name("stored_runs") / "format_1" / name, "old")
    longer = ["explore.frames=4000"] * (name == "0.2.0_cycle")
    later = run_here("start_from=old", "until=evaluate", "workers=1", "evaluate.baselines=[random]", *longer)
    assert checksums(later, "collect", "discover") == checksums(load_run("old"), "collect", "discover")
    assert later.manifest["stages"]["collect"]["release"] == "0.2.0" != later.manifest["stages"]["evaluate"]["release"]
    assert later.metrics["coverage"]["eigenoptions"]["frames_by_seed"][0] == (4000 if longer else 700)


def test_a_sweep_goes_on_from_several_runs(run_here, tmp_path):
    for seed in 0, 1:
        run_here(*MAZE, f"seed={seed}", f"run_dir={seed}")
    done = command("-m", "start_from=0,1", "evaluate.seeds=3", "until=evaluate", "run_dir=sweep", cwd=tmp_path)
    runs = [load_run(path.parent) for path in tmp_path.glob("sweep/*/manifest.json")]
    assert sorted((run.config["seed"], run.manifest["stages"]["train"]["reused_from"]) for run in runs) == [
        (0, "0"),
        (1, "1"),
    ], done.stderr
