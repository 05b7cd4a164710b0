"""Users' own environments, feature maps and baselines."""

import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from conftest import MAZE, QUICK_EVALUATION, TINY
from gymnasium import spaces

from eigenoptions.models.errors import InputError
from eigenoptions.pipeline import OptionsWrapper, load_run


class Powers:
    def __init__(self, degree):
        self.degree = degree

    def __call__(self, obs):
        return np.hstack([obs**power for power in range(1, self.degree + 1)])


class AlwaysFirst:
    def __init__(self, actions):
        pass

    def act(self, game, seat, random):
        return 0


def with_nans():
    env = gymnasium.make("MountainCar-v0")
    return gymnasium.wrappers.TransformObservation(env, lambda obs: obs * np.nan, env.observation_space)


gymnasium.register("NanCar-v0", with_nans)


def test_taxi_is_a_graph_in_four_parts(run_here):
    taxi = next(name for name in gymnasium.registry if name.startswith("Taxi"))
    result = run_here("env=gym", f"env.id={taxi}", "behavior=value_iteration", "workers=1", "until=train")
    rows = result.difference_rows
    assert result.purposes.rank == np.count_nonzero(np.abs(rows).sum(axis=0)) - 4
    expected = np.linalg.eigvalsh(rows.T @ rows / 2)
    assert np.allclose(result.purposes.eigenvalues, expected[expected > 1e-9][:8])


def test_a_feature_map_and_a_baseline_of_the_users(run_here):
    own = "features=custom", "features._target_=test_gym.Powers", "+features.degree=3"
    run_here("env=gym", *TINY, *own, "until=discover", "run_dir=mine", "evaluate.baselines=[test_gym.AlwaysFirst]")
    run_here("env=gym", *TINY, *own, "run_dir=mine", "evaluate.baselines=[test_gym.AlwaysFirst]")
    result = load_run("mine")
    assert result.purposes.vectors.shape == (2, 6)
    assert result.metrics["coverage"]["test_gym.AlwaysFirst"]["episodes_ended"] == 0
    env = OptionsWrapper(gymnasium.make("MountainCar-v0"), result)
    obs = env.reset(seed=0)[0]
    assert env.step(3)[-1]["transitions"][0].action == result.options.act(obs[None], 0)[0]


def test_proto_value_features_are_stored_with_the_run(run_here):
    result = run_here("env=gym", *TINY, "features=proto_values", "features.functions=4", "until=evaluate")
    transitions = result.transitions
    differences = result.features(transitions.next_obs) - result.features(transitions.obs)
    assert set(map(tuple, result.difference_rows.tolist())) <= set(map(tuple, differences.tolist()))
    assert result.purposes.vectors.shape == (2, 4)


def test_nan_observations_are_named(run_here):
    with pytest.raises(InputError, match="NaN"):
        run_here("env=gym", "env.id=NanCar-v0", "workers=1")


class Walk(gymnasium.Env):
    """A walk on a line from 0 to 18, which shows its place as `show` says."""

    action_space = spaces.Discrete(2)
    made = closed = 0

    def __init__(self, space, show):
        self.observation_space, self.show = space, show
        Walk.made += 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 9
        return self.show(self.place), {}

    def step(self, action):
        self.place = min(max(self.place + 2 * action - 1, 0), 18)
        return self.show(self.place), 0.0, False, False, {}

    def close(self):
        Walk.closed += 1


class OldWalk(Walk):
    def step(self, action):
        return super().step(action)[:4]


@pytest.fixture
def walk(run_here):
    def go(space, show, *overrides, kind=Walk):
        gymnasium.register("Walk-v0", partial(kind, space, show), max_episode_steps=300)
        sizes = "collect.frames=3k", "collect.rows=null", "games=2", "workers=1", "purposes.count=1", "until=evaluate"
        return run_here("env=gym", "env.id=Walk-v0", *sizes, *QUICK_EVALUATION, *overrides)

    yield go
    del gymnasium.registry["Walk-v0"]


PLANNING = "behavior=value_iteration"
LEARNING = "behavior.updates=5", "behavior.frames=0", "behavior.hidden=[4]", "evaluate.baselines=[random]"


@pytest.mark.parametrize(
    ("space", "show"),
    [
        (spaces.Discrete(19), lambda place: place - 9),
        (spaces.Discrete(18), int),
        (spaces.MultiDiscrete([19, 2]), lambda place: [place, place // 6]),
    ],
)
def test_an_observation_outside_its_space_is_named(walk, space, show):
    with pytest.raises(InputError, match=r"The observation .* is not in its space, (Multi)?Discrete"):
        walk(space, show, PLANNING)


def test_whole_numbers_in_an_image_count_exactly(walk):
    result = walk(spaces.Box(0, 255, (2, 2), np.uint8), lambda place: np.array([divmod(place, 5)] * 2), *LEARNING)
    assert result.metrics["coverage"]["eigenoptions"]["cells"] == 19


@pytest.mark.parametrize("behavior", [[PLANNING], LEARNING])
def test_tables_hold_only_the_states_seen(walk, behavior):
    result = walk(spaces.MultiDiscrete([101] * 4), lambda place: np.full(4, 5 * place), *behavior)
    assert result.purposes.vectors.shape == (1, 19) and result.purposes.eigenvalues == pytest.approx(
        [2 - 2 * np.cos(np.pi / 19)]
    )


def test_large_images_are_refused_with_the_limit(walk):
    with pytest.raises(InputError, match="12,288 features, and the limit is 4,096"):
        walk(spaces.Box(0, 255, (64, 64, 3), np.uint8), lambda place: np.full((64, 64, 3), place, np.uint8))


def test_the_old_api_is_named(walk):
    with pytest.raises(InputError, match="old Gym API"):
        walk(spaces.Discrete(19), int, kind=OldWalk)


def test_every_environment_is_closed(walk):
    Walk.made = Walk.closed = 0
    walk(spaces.Discrete(19), int, PLANNING)
    assert Walk.made == Walk.closed > 2


def test_workers_know_an_environment_of_the_calling_script(tmp_path):
    script = """
import gymnasium
from eigenoptions.pipeline import MazeEnv, run
class Mine(MazeEnv): pass
gymnasium.register("Mine-v0", Mine, max_episode_steps=50)
print(len(run("env=gym env.id=Mine-v0 workers=2 collect.frames=300 until=collect".split()).transitions))"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "300"


@pytest.mark.parametrize("action", [-1, 4, 1.5, None])
def test_a_baselines_wrong_action_gets_one_line(run_here, own_module, action):
    own_module(f"""
        class Policy:
            def __init__(self, actions): pass
            def act(self, game, seat, random): return {action} if len(seat.actions) > 3 else 0""")
    with pytest.raises(InputError, match=f"mine.Policy gave the action {action}, but actions are 0 to 3"):
        run_here(*MAZE, "evaluate.baselines=[mine.Policy]")


def test_minigrid_counts_the_agents_position(run_here):
    grid = "env=gym", "env.id=minigrid:MiniGrid-Empty-5x5-v0", "collect.frames=4k", "games=2", "workers=1"
    metrics = run_here(*grid, *LEARNING, *QUICK_EVALUATION, "until=evaluate").metrics
    assert metrics["cell"] == "agent position" and metrics["coverage"]["random"]["cells"] == 9
