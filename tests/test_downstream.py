"""Learning from the environment's own reward."""

import numpy as np
import pytest
import torch

from eigenoptions.models.dqn.inputs import NetworkInputs
from eigenoptions.models.dqn.replay import Replay, sample_returns
from eigenoptions.models.features.maps import OneHot
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions


def test_returns_stop_at_endings_and_bootstrap_through_pauses():
    # One stretch pauses in state 7; the next ends for real in state 10.
    steps, rewards = np.zeros(11, STEP), np.array([0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0.0])
    steps["action"][[7, 10]], steps["terminated"][9] = NO_ACTION, True
    play, inputs = Transitions(np.arange(11), steps), NetworkInputs(OneHot(11), np.arange(11))
    replay = Replay(inputs, torch.device("cpu"))
    replay.cover(play.states)
    [batch] = sample_returns(play, replay, rewards, 0.5, (1, 400), np.random.default_rng(0))
    first, later = batch.inputs.argmax(dim=2).tolist()
    found = dict(zip(first, zip(later, batch.reward[0].tolist(), batch.discount.tolist(), strict=True), strict=True))
    assert set(found) == set(range(10)) - {7}
    assert [found[state] for state in (0, 1, 5, 8)] == [
        (5, 0, 1 / 32),
        (6, 1 / 16, 1 / 32),
        (7, 1.5, 0.25),
        (10, 1.5, 0),
    ]


def test_every_agent_crosses_a_lake_and_ours_pays_for_discovery(run_here):
    lake = "env=gym", "env.id=FrozenLake-v1", "+env.kwargs.is_slippery=false", "behavior=value_iteration", "workers=1"
    discovery = "collect.rows=null", "collect.frames=1k", "cycles=3", "explore.frames=3k", "purposes.count=2"
    agent = [f"evaluate.downstream.{setting}" for setting in ("frames=8k", "updates=600", "tests=4", "discount=0.9")]
    agents = run_here(*lake, *discovery, *agent, "evaluate.baselines=[]", "evaluate.frames=0").metrics["downstream"]
    assert [agent["score"] for agent in agents.values()] == pytest.approx([1, 1, 1])
    assert all(agent["curve"]["frames"] == [2000, 4000, 6000, 8000] for agent in agents.values())
    assert [agent["curve"]["score"][0] is None for agent in agents.values()] == [True, False, False]
