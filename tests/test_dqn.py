"""The shipped learner, with its shipped settings, against value iteration."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from conftest import rewards_for

from eigenoptions.models.dqn.inputs import NetworkInputs, fit_inputs
from eigenoptions.models.dqn.learning import DQN, eigenbehavior_target, fast_dtype
from eigenoptions.models.dqn.networks import DuelingHeads
from eigenoptions.models.dqn.replay import Replay, sample_steps
from eigenoptions.models.features.maps import Observation, OneHot, RamBits, UserFeatures
from eigenoptions.models.objectives import ScaledPurposes
from eigenoptions.models.options import NeuralOptions
from eigenoptions.models.purposes.base import Purposes
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions

STATES = 8
CPU = torch.device("cpu")


class SlipperyChain(gymnasium.Env):
    """Left or right, with a one in ten chance of the opposite. The last state ends the episode."""

    observation_space, action_space = gymnasium.spaces.Discrete(STATES), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.integers(STATES - 1))
        return self.state, {}

    def step(self, action):
        right = bool(action) != (self.np_random.random() < 0.1)
        self.state = max(self.state + (1 if right else -1), 0)
        return self.state, 0.0, self.state == STATES - 1, False, {}


# The time limit is short, so that treating it as an ending would show.
gymnasium.register("SlipperyChain-v0", SlipperyChain, max_episode_steps=5)


def optimal_q(potential, discount, cost):
    state = np.arange(STATES - 1)
    ends = np.array([np.maximum(state - 1, 0), state + 1])
    value = np.zeros(STATES)
    for _ in range(500):
        q = (
            np.array([[0.9, 0.1], [0.1, 0.9]]) @ (potential[ends] - potential[state] + discount * value[ends])
        ).T - cost
        value[:-1] = q.max(axis=1).clip(0)
    return q


@pytest.mark.parametrize(
    "overrides", [[], pytest.param(["behavior.shared_trunk=false", "behavior.hidden=[64,64]"], marks=pytest.mark.long)]
)
def test_learned_values_match_value_iteration(run_here, overrides):
    chain = "env=gym", "env.id=SlipperyChain-v0", "collect.rows=null", "collect.frames=30k", "workers=1"
    result = run_here(*chain, "purposes.count=2", "until=train", *overrides)
    settings, states = result.config["behavior"], np.arange(STATES - 1)
    for option, direction in enumerate(result.options.directions(result.purposes.vectors)):
        scale = np.sqrt(np.mean((result.difference_rows @ direction) ** 2))
        expected = optimal_q(direction / scale, settings["discount"], settings["step_cost"])
        assert np.abs(result.options.q_values(states, option) - expected).max() < 0.03 * np.abs(expected).max()
        decided, distinct = np.abs(expected.max(axis=1)) > 0.1, np.ptp(expected, axis=1) > 0.1
        assert np.array_equal(result.options.terminates(states, option)[decided], expected.max(axis=1)[decided] <= 0)
        assert np.array_equal(result.options.act(states, option)[distinct], expected.argmax(axis=1)[distinct])


def test_target_may_terminate():
    reward, next_q = torch.tensor([[1.0, 1.0, 1.0]]), torch.tensor([[2.0, -2.0, 2.0]])
    assert eigenbehavior_target(reward, torch.tensor([0.5, 0.5, 0.0]), next_q).tolist() == [[2, 1, 1]]


@pytest.mark.parametrize(("lives", "reward", "discount"), [(True, [0, -1], 0), (False, [1, -1], 0.5)])
def test_a_lost_life_ends_play_and_never_pays(lives, reward, discount):
    steps = np.zeros(2, STEP)
    steps["life_lost"][0], steps["action"][1] = True, NO_ACTION
    transitions, replay = Transitions(np.arange(2), steps), Replay(NetworkInputs(OneHot(2), np.arange(2)), CPU)
    replay.cover(transitions.states)
    rewards = rewards_for(OneHot(2), np.array([[0, 1.0], [0, -1.0]]), 0, replay)
    objective, purposes = ScaledPurposes(np.arange(2), np.ones(2), lives=lives), Purposes(OneHot(2), 2)
    stops = partial(objective.stops, purposes, transitions)
    [batch] = sample_steps(transitions, replay, rewards, 0.5, stops, (1, 1), np.random.default_rng(0))
    assert (batch.reward.T.tolist(), batch.discount.tolist()) == ([reward], [discount])


@pytest.mark.parametrize("kind", ["bits", "bits that the network lacks", "one-hot", "observation", "own features"])
def test_batches_hold_the_networks_inputs_and_the_change_in_each_purpose(kind):
    rng = np.random.default_rng(0)
    encoding, states = {
        "one-hot": (OneHot(7), rng.integers(7, size=50)),
        "observation": (Observation(), rng.normal(5, 3, (50, 4)).astype(np.float32)),
    }.get(kind, (RamBits(), rng.integers(256, size=(50, 128), dtype=np.uint8) & 0b10110001))
    features = UserFeatures(np.sqrt) if kind == "own features" else encoding
    inputs, phi = fit_inputs(encoding, states, only_changing=True), features(states).astype(float)
    directions = rng.standard_normal((3, phi.shape[1]))
    if kind == "bits":
        directions *= np.ptp(phi, axis=0) > 0
    if kind == "bits that the network lacks":
        inputs = NetworkInputs(encoding, inputs.columns[::2])
    steps, replay = np.zeros(50, STEP), Replay(inputs, CPU)
    steps["action"] = *range(49), NO_ACTION
    rewards = rewards_for(features, directions, 0.25, replay)
    for length in 20, 50:
        replay.cover(states[:length])
        rewards.cover(states[:length])
    batches = list(sample_steps(Transitions(states, steps), replay, rewards, 0.5, lambda rows: rows < 0, (3, 16), rng))
    assert len(batches) == 3
    for batch in batches:
        row = batch.action.numpy()
        assert np.allclose(batch.inputs.numpy(), [inputs(states[row]), inputs(states[row + 1])], atol=1e-6)
        assert np.allclose(batch.reward.numpy(), directions @ (phi[row + 1] - phi[row]).T - 0.25, atol=1e-4)


@pytest.mark.parametrize("shared_trunk", [True, False])
def test_numpy_acts_as_torch_learned(shared_trunk, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    rng = np.random.default_rng(0)
    dqn = DQN(network := DuelingHeads((5, 8, 8), 4, 3, shared_trunk, rng), 0.1, CPU)
    dqn.state["online"].copy_(torch.from_numpy(rng.standard_normal(len(dqn.state["online"]))))
    expected = np.stack([network(torch.eye(5), torch.full((5,), action)).detach() for action in range(3)], axis=2)
    inputs = NetworkInputs(OneHot(5), np.arange(5))
    options = NeuralOptions(np.arange(4), np.ones(4), inputs, *network.folded(dqn.weights()))
    assert np.allclose([options.q_values(np.arange(5), option) for option in range(4)], expected, atol=1e-4)
    assert np.array_equal([options.choices(np.array(state))[1] > 0 for state in range(5)], expected.max(axis=2).T > 0)


@pytest.mark.parametrize(("flags", "dtype"), [({"avx2": True}, torch.float32), ({"avx512_bf16": True}, torch.bfloat16)])
def test_bfloat16_only_where_the_processor_has_it(monkeypatch, flags, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    assert fast_dtype(torch.device("cpu")) == dtype
