"""Users' own environments, feature maps and baselines."""

import gymnasium
import numpy as np
import pytest
from conftest import TINY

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
