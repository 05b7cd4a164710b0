"""A user's data, purposes, learner and network."""

import sys
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import MAZE, TINY, WALK, checksums, contents

from eigenoptions.models.errors import InputError
from eigenoptions.pipeline import Transitions, discover_purposes, learn_options, load_run
from eigenoptions.pipeline.store.checkpoint import Checkpoint

PARTS = """
import gymnasium, numpy as np
from eigenoptions.pipeline import MazeEnv
from helper import NUMBER

class Features:
    def __call__(self, obs): return np.cos(np.outer(obs, [1, 2, NUMBER]))

class Method:
    def fit(self, transitions, features, count, rng):
        weights = rng.normal(size=count) + transitions.obs.mean()
        return lambda obs: np.outer(obs, weights) * NUMBER

class Policy:
    def __init__(self, actions): pass
    def act(self, game, seat, random): return random.randrange(NUMBER)

class Learner:
    def fit(self, transitions, rewards, actions, rng):
        q = np.zeros((19, actions, rewards.shape[1]))
        q[transitions.obs, transitions.action] = rewards * NUMBER
        return lambda obs: q[obs].transpose(0, 2, 1)

def cell(obs): return obs // NUMBER

def make(): return MazeEnv("i_maze", goal_ends=NUMBER > 3)

gymnasium.registry.pop("Own-v0", None)
gymnasium.register("Own-v0", make, max_episode_steps=100)
"""
SMALL_DQN = "behavior=dqn", "behavior.updates=5", "behavior.frames=0"


@pytest.fixture
def mine(own_module):
    def write(number=3, comment=""):
        own_module(f"NUMBER = {number}{comment}", "helper")
        own_module(PARTS)

    write()
    return write


@pytest.mark.parametrize(
    "part",
    [
        ["features=custom", "features._target_=mine.Features", *SMALL_DQN, "until=discover"],
        ["purposes.select=mine.Method"],
        ["collect.policy=mine.Policy"],
        ["evaluate.baselines=[mine.Policy]"],
        ["behavior=custom", "behavior._target_=mine.Learner"],
        ["evaluate.cell=mine.cell"],
        ["env=gym", "env.id=mine:Own-v0", "behavior=value_iteration", "workers=1"],
    ],
    ids=lambda part: part[0],
)
def test_edited_code_makes_a_different_run(run_here, mine, part):
    arguments = [item for item in WALK if "env=gym" not in part or not item.startswith("env")] + part
    first, pinned = run_here(*arguments), run_here(*arguments, "run_dir=pinned")
    before = contents(pinned.path)
    mine(comment="  # a remark")
    assert run_here(*arguments).path == first.path
    mine(number=4)
    with pytest.raises(InputError, match=r"different run.*other code"):
        run_here(*arguments, "run_dir=pinned")
    assert contents(pinned.path) == before
    assert run_here(*arguments).path != first.path


def test_a_function_that_the_files_lack_comes_back_with_the_command(run_here, mine):
    own = *WALK, "purposes.select=mine.Method", "behavior=custom", "behavior._target_=mine.Learner"
    whole, states = run_here(*own, "run_dir=whole"), np.arange(19)
    for until in "discover", "train", "evaluate":
        stepwise = run_here(*own, "run_dir=stepwise", f"until={until}")
    assert checksums(stepwise) == checksums(whole)
    assert np.array_equal(stepwise.options.act(states, 1), whole.options.act(states, 1))
    assert np.allclose(np.diff(stepwise.purposes.potentials(states), 2, axis=0), 0)
    with pytest.raises(InputError, match="your own code"):
        load_run("whole").options.act(states, 1)


def test_cycles_with_a_users_function_resume_exactly(run_here, mine, monkeypatch):
    own, save = (*WALK, "purposes.select=mine.Method", "cycles=3", "explore.frames=3k", "until=train"), Checkpoint.save
    expected, stops = checksums(run_here(*own)), []

    def save_and_stop(checkpoint, state):
        save(checkpoint, state)
        stops.append(state.rounds)
        raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    for _ in range(5):
        with pytest.raises(KeyboardInterrupt):
            run_here(*own, "checkpoint_seconds=0", "run_dir=stopped")
    assert checksums(run_here(*own, "run_dir=stopped")) == expected and stops == [1, 2, 3, 4, 5]


def test_start_from_never_imports_what_only_the_run_names(run_here, mine):
    run_here(*WALK, "purposes.select=mine.Method", "evaluate.baselines=[mine.Policy]", "run_dir=first")
    mine()
    with pytest.raises(InputError, match=r"Give evaluate\.baselines in the command"):
        run_here("start_from=first")
    assert "mine" not in sys.modules


def test_a_users_network_learns_the_planners_options_and_loads_again(run_here, own_module):
    own_module("from torch.nn import Linear\nclass Table(Linear): pass")
    learning = "behavior.network=mine.Table", "behavior.updates=500", "behavior.learning_rate=0.05", "behavior.frames=0"
    result = run_here(*MAZE, "behavior=dqn", *learning, "behavior.step_cost=0.01", "until=train")
    planned, states = run_here(*MAZE, "until=train").options, np.arange(19)
    loaded = load_run(result.path, network=sys.modules["mine"].Table).options
    clear = planned.values[:, 2] > 0.05
    assert clear.sum() > 10
    for options in result.options, loaded:
        assert np.mean((options.act(states, 2) == planned.act(states, 2))[clear]) > 0.8


def test_given_vectors_are_used_as_given(run_here):
    vectors = np.arange(19, dtype=np.int16)[None] * [[3], [-1], [2]]
    np.save("mine.npy", vectors)
    result = run_here(
        "env=maze", "env.layout=i_maze", "purposes.vectors=mine.npy", "until=train", "behavior.discount=0.99"
    )
    assert np.array_equal(result.purposes.vectors, vectors)
    assert result.options.terminates([0, 18], 0).tolist() == [False, True]
    np.save("mine.npy", vectors.T)
    with pytest.raises(InputError, match=r"\[count, 19\].*\[19, 3\].*Transpose"):
        run_here("env=maze", "env.layout=i_maze", "purposes.vectors=mine.npy")


@pytest.mark.parametrize("method", [["successor"], ["neural", "+purposes.kwargs.updates=20"]], ids=lambda m: m[0])
def test_the_successors_run_on_ram(run_here, method):
    small = "games=1", "collect.rows=200", "evaluate.baselines=[random_directions]"
    result = load_run(run_here(*TINY, *small, f"purposes.select={method[0]}", *method[1:]).path)
    assert result.purposes.potentials(result.transitions.obs).std(axis=0).min() > 0
    assert len(result.metrics["options"]) == 4 and (result.path / "report.html").exists()


def columns(transitions):
    return {name: getattr(transitions, name) for name in ("obs", "action", "next_obs", "terminated", "truncated")}


def test_a_recording_as_people_save_it_gives_the_same_purposes(run_here, freeway):
    clean = columns(freeway.transitions)
    np.savez("clean.npz", **clean)
    odd = {name: array.astype(np.float32 if array.dtype == bool else np.int64) for name, array in clean.items()}
    np.savez_compressed("odd.npz", **odd | {"action": odd["action"][:, None], "reward": np.array([None])})
    sizes = "collect.rows=null", "purposes.count=2", "until=discover", "workers=1"
    first, second = (run_here(f"collect.data={name}.npz", *sizes) for name in ("clean", "odd"))
    assert checksums(first) == checksums(second)
    assert np.array_equal(first.transitions.next_obs, clean["next_obs"])
    with pytest.raises(InputError, match="not from pong"):
        run_here("collect.data=clean.npz", "env.game=pong")
    for change, message in (
        ({"obs": clean["obs"][:, :64]}, r"obs must be.*64\]"),
        ({"action": clean["action"] + 5}, "actions"),
    ):
        np.savez("wrong.npz", **clean | change)
        with pytest.raises(InputError, match=message):
            run_here("collect.data=wrong.npz")


def test_a_minari_dataset_earns_no_coverage_and_its_frames_are_stated(run_here, tmp_path, monkeypatch):
    import minari
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    path = EpisodeBuffer(
        0, None, None, np.array([0, 4, 8, 9]), np.array([1, 1, 2]), [0.0] * 3, [False] * 3, [False, False, True], {}
    )
    with warnings.catch_warnings(action="ignore"):
        minari.create_dataset_from_buffers("lake/walk-v0", [path], env=gymnasium.make("FrozenLake-v1"))
    lake = "env=gym", "collect.data=lake/walk-v0", "behavior=value_iteration", "workers=1", "until=evaluate"
    result = run_here(*lake, "env.id=FrozenLake-v1", "evaluate.frames=0")
    assert result.transitions.next_obs.tolist() == [4, 8, 9]
    assert result.metrics["frames_not_played"] == 3 and result.metrics["coverage"]["eigenoptions"]["cells"] == 0
    with pytest.raises(InputError, match="recorded in FrozenLake-v1"):
        run_here(*lake, "env.id=Taxi-v4")


def test_collect_rows_counts_rows_of_t(run_here, own_module):
    own_module("class Height:\n    def __call__(self, obs): return obs[:, [14, 108]] // 2")
    sizes = "workers=1", "games=1", "until=discover", "purposes.count=1"
    own = run_here(*sizes, "features=custom", "features._target_=mine.Height", "collect.rows=12")
    hidden = run_here(
        *sizes, f"purposes.ignore_bytes={[*range(14), *range(15, 108)]}".replace(" ", ""), "collect.rows=300"
    )
    assert [len(np.unique(result.difference_rows, axis=0)) for result in (own, hidden)] == [12, 300]


def test_arrays_lead_to_options_without_a_folder(freeway, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    transitions = Transitions.from_arrays(**columns(freeway.transitions) | {"life_lost": None})
    purposes = discover_purposes(transitions, count=2, select="largest")
    leading = np.linalg.svd(purposes.rows[:].toarray().astype(float), full_matrices=False)[2][0]
    assert abs(leading @ purposes.vectors[0]) == pytest.approx(1)
    assert learn_options(transitions, purposes, updates=3, hidden=[4]).act(transitions.obs, 3).max() <= 2
    with pytest.raises(InputError, match="cuont=2: choose among count"):
        discover_purposes(transitions, cuont=2)
    assert not list(Path().iterdir())
