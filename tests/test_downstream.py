"""Learning from the environment's own reward."""

import sys
from contextlib import suppress
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from conftest import checksums

from eigenoptions.models.dqn.inputs import NetworkInputs
from eigenoptions.models.dqn.replay import Replay, sample_returns
from eigenoptions.models.errors import InputError
from eigenoptions.models.features.maps import OneHot
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions
from eigenoptions.pipeline import load_run, run
from eigenoptions.pipeline.agent import rounds
from eigenoptions.pipeline.cli.play import main
from eigenoptions.pipeline.envs.atari import AtariGame
from eigenoptions.pipeline.report import playback
from eigenoptions.pipeline.report.scores import caption, published
from eigenoptions.pipeline.store.checkpoint import Checkpoint

ROAD = [
    *("experiment=downstream", "env.episode_frames=1000", "collect.frames=4k", "explore.frames=10k", "cycles=3"),
    *("games=2", "workers=1", "evaluate.starts=1", "evaluate.horizon=5", "evaluate.score_frames=20", "until=evaluate"),
    *(f"evaluate.downstream.{item}" for item in ("frames=20k", "updates=40", "tests=2", "episodes=3", "controls=[]")),
]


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


def play(env, agent, seed):
    """The score of one episode in a plain Gymnasium loop."""
    (obs, info), reward, score, over = env.reset(seed=seed), 0, 0, False
    agent.reset(seed=seed)
    while not over:
        obs, reward, terminated, truncated, info = env.step(agent.act(obs, reward, info))
        score, over = score + reward, terminated or truncated
    return score


def test_every_agent_crosses_a_lake_and_ours_pays_for_discovery(run_here):
    lake = "env=gym", "env.id=FrozenLake-v1", "+env.kwargs.is_slippery=false", "behavior=value_iteration", "workers=1"
    discovery = "collect.rows=null", "collect.frames=1k", "cycles=3", "explore.frames=3k", "purposes.count=2"
    agent = [f"evaluate.downstream.{setting}" for setting in ("frames=8k", "updates=600", "tests=4", "discount=0.9")]
    result = run_here(*lake, *discovery, *agent, "evaluate.baselines=[]", "evaluate.frames=0", "until=evaluate")
    agents = result.metrics["downstream"]
    assert [agent["score"] for agent in agents.values()] == pytest.approx([1, 1, 1], abs=0.05)
    assert all(agent["curve"]["frames"] == [2000, 4000, 6000, 8000] for agent in agents.values())
    assert [agent["curve"]["score"][0] is None for agent in agents.values()] == [True, False, False]
    assert play(gymnasium.make("FrozenLake-v1", is_slippery=False), load_run(result.path).agent, 0) == 1


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    return run([*ROAD, f"run_dir={tmp_path_factory.mktemp('road')}"])


def test_the_stored_agent_plays_in_gymnasium_as_it_did_in_its_test(road):
    env = gymnasium.make("ale_py:ALE/Freeway-v5", obs_type="ram", max_num_frames_per_episode=1000)
    agent = load_run(road.path).agent
    scores = [play(env, agent, seed) for seed in range(3)]
    assert np.mean(scores) == pytest.approx(road.metrics["downstream"]["eigenoptions"]["score"], abs=1)
    assert min(scores) >= 1
    with pytest.raises(InputError, match="128 bytes of RAM"):
        agent.act(np.zeros((210, 160, 3), np.uint8), 0, {})


def test_the_manuals_loop_plays_a_whole_game(road):
    page = (Path(__file__).parents[1] / "docs" / "scores.md").read_text("utf-8")
    example = page.split("```python")[1].split("```")[0]
    exec(example.replace('"runs/mine"', repr(str(road.path))), names := {})
    assert names["terminated"] and names["score"] > 0


def test_the_agent_sees_its_budget_exactly_and_a_stopped_run_ends_the_same(road, run_here, monkeypatch):
    frames, step, play_outing, save = [], AtariGame.step, rounds.play, Checkpoint.save

    def counted(rack, outing):
        with monkeypatch.context() as patch:
            patch.setattr(AtariGame, "step", lambda game, action: frames.append(4) or step(game, action))
            return play_outing(rack, outing)

    def save_and_stop(checkpoint, state):
        save(checkpoint, state)
        raise KeyboardInterrupt

    result = run_here(*ROAD, "until=train", "run_dir=stopped")
    monkeypatch.setattr(rounds, "play", counted)
    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    for stops in range(20):  # noqa: B007
        with suppress(KeyboardInterrupt):
            result = run_here(*ROAD, "until=evaluate", "checkpoint_seconds=0", "run_dir=stopped")
            break
    assert stops >= 4 and 4 * len(result.transitions) + sum(frames) == 20_000
    assert checksums(result, "evaluate") == checksums(road, "evaluate")


def test_two_workers_make_the_same_agent(road, run_here):
    assert checksums(run_here(*ROAD, "workers=2"), "evaluate") == checksums(road, "evaluate")


def test_the_agent_is_filmed_unless_an_option_is_named(road, monkeypatch, capsys):
    monkeypatch.setattr(playback, "has_display", lambda: False)
    for settings in [], ["option=1"]:
        monkeypatch.setattr(sys, "argv", ["eigenoptions-play", str(road.path), "steps=5", *settings])
        main()
    assert "The agent scored 0 in 5 steps" in capsys.readouterr().out
    assert {path.name for path in road.path.glob("*.gif")} == {"agent-seed0.gif", "option-1-seed0.gif"}


def test_published_scores_stand_only_beside_their_own_protocol():
    env = {"kind": "atari", "game": "freeway", "sticky": 0.25, "episode_frames": 108_000}
    assert published(env)["human"] == 29.6 and "pixels" in caption(published(env))
    assert published(env | {"sticky": 0}) == published(env | {"game": "pong"}) == published({"kind": "maze"}) == {}


def test_a_run_of_an_earlier_release_has_scores_but_no_agent():
    result = load_run(Path(__file__).parent / "stored_runs" / "format_1" / "0.2.0_downstream")
    assert set(result.metrics["downstream"]) == {"eigenoptions", "epsilon_greedy", "ez_greedy"}
    with pytest.raises(InputError, match="no agent"):
        result.agent.reset()
