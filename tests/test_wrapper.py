import pickle
from copy import deepcopy
from functools import cache, partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import (
    FlattenObservation,
    FrameStackObservation,
    MaxAndSkipObservation,
    NormalizeObservation,
    RecordEpisodeStatistics,
    TransformObservation,
)

from eigenoptions.models.errors import InputError
from eigenoptions.pipeline import IntrinsicReward, MazeEnv, OptionsWrapper, run
from eigenoptions.pipeline.report.playback import record_option


def test_an_option_runs_to_its_end(four_rooms):
    env = OptionsWrapper(MazeEnv(), four_rooms, discount=0.5)
    cells = np.argwhere(env.unwrapped.layout.floor).tolist()
    assert env.action_space.n == 4 + 128
    env.reset(seed=0)
    to_the_far_room = 4 + 2 + int(four_rooms.purposes.vectors[1, cells.index([2, 10])] < 0)
    obs, reward, _, _, info = env.step(to_the_far_room)
    assert cells[obs] == [2, 10] and info["length"] == len(info["transitions"]) == 18 and reward == 0
    assert info["action_mask"][:4].all() and not info["action_mask"][to_the_far_room]
    assert env.step(0)[-1]["length"] == 1
    _, reward, terminated, _, info = env.step(1)
    assert (reward, terminated, info["discounted_reward"]) == (1, True, 1)


def test_options_read_ram_while_the_agent_sees_pixels(freeway):
    pixels = OptionsWrapper(gymnasium.make("ALE/Freeway-v5"), freeway, max_steps=5)
    ram = gymnasium.make("ALE/Freeway-v5", obs_type="ram")
    pixels.reset(seed=1)
    state = ram.reset(seed=1)[0]
    for option in (0, 1, 2, 3):
        can_start = pixels.action_masks()[3 + option]
        assert can_start != freeway.options.terminates(state[None], option)[0]
        obs, _, _, _, info = pixels.step(3 + option)
        assert obs.shape == (210, 160, 3)
        for step in info["transitions"]:
            assert step.action == freeway.options.act(state[None], option)[0]
            state = ram.step(step.action)[0]
        assert info["length"] == (5 if can_start else 1) or freeway.options.terminates(state[None], option)[0]


def test_look_ahead_options_run_through_the_wrapper(run_here):
    result = run_here("behavior=lookahead", "collect.rows=300", "games=1", "env.sticky=0", "until=train")
    env = OptionsWrapper(gymnasium.make("ALE/Freeway-v5", obs_type="ram", repeat_action_probability=0), result)
    env.reset(seed=0)
    directions, later_steps = result.options.directions(result.purposes.vectors), 0
    for option, direction in enumerate(directions):
        for step in env.step(3 + option)[-1]["transitions"][1:]:
            before, after = result.features(np.array([step.obs, step.next_obs])) @ direction
            assert after > before
            later_steps += 1
    assert later_steps


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_check_env_and_vector_environments(freeway):
    def make():
        return OptionsWrapper(gymnasium.make("ALE/Freeway-v5", obs_type="ram"), freeway, max_steps=5)

    check_env(make(), skip_render_check=True)
    envs = gymnasium.vector.SyncVectorEnv([make, make])
    envs.reset(seed=0)
    info = envs.step(np.array([0, 3]))[-1]
    assert info["action_mask"].shape == (2, 7) and info["length"][0] == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gymnasium.make("ALE/Pong-v5"), "game is pong"),
        (lambda: gymnasium.make("ALE/Freeway-v5", frameskip=1), "frame skip is 1"),
        (lambda: MaxAndSkipObservation(gymnasium.make("ALE/Freeway-v5")), "frame skip is 16"),
        (lambda: gymnasium.make("ALE/Freeway-v5", full_action_space=True), "action set"),
        (lambda: gymnasium.make("ALE/Freeway-v5", mode=3), "mode is 3"),
        (lambda: gymnasium.make("ALE/Freeway-v5", difficulty=1), "difficulty is 1"),
        (lambda: gymnasium.make("CartPole-v1"), "game is CartPoleEnv"),
    ],
)
def test_another_environment_is_refused(freeway, make, message):
    with pytest.raises(InputError, match=message):
        OptionsWrapper(make(), freeway)


def test_an_option_that_loops_ends_when_its_patience_does(run_here):
    result = run_here("env=maze", "explore.patience=7", "until=train")
    result.options.actions[:], result.options.values[:] = 2, 1
    env = OptionsWrapper(MazeEnv(), result)
    env.reset(seed=0)
    assert env.step(4)[-1]["length"] == 7
    assert "ended by itself after 7" in record_option(result, 0, 0, 100).summary


def test_a_patience_of_one_allows_one_step(run_here):
    result = run_here("env=maze", "explore.patience=1", "until=train")
    result.options.actions[:], result.options.values[:] = 2, 1
    assert "ended by itself after 1," in record_option(result, 0, 0, 100).summary


def test_a_lost_life_renews_patience_as_in_the_run(run_here):
    small = "collect.frames=2k", "explore.frames=3k", "cycles=2", "games=1"
    result = run_here("experiment=explore", *small, "env.game=breakout", "explore.patience=60", "until=train")
    # Always firing and never moving loses a ball within that patience, until the game is over.
    result.options.features.__dict__["index_of"] = lambda obs: 0
    result.options.actions[:], result.options.values[:] = 1, 1
    env = OptionsWrapper(gymnasium.make("ALE/Breakout-v5", repeat_action_probability=0), result)
    env.reset(seed=0)
    _, _, terminated, _, info = env.step(4)
    assert terminated and info["length"] > 60


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    @cache
    def of(name):
        learning = ["behavior.updates=30", "behavior.frames=0", "behavior.hidden=[8]"]
        behavior = learning if name == "MountainCar-v0" else ["behavior=value_iteration"]
        sizes = "collect.frames=3k", "workers=1", "until=train", "purposes.count=2"
        return run(["env=gym", f"env.id={name}", *behavior, *sizes, f"run_dir={tmp_path_factory.mktemp('gym')}"])

    return of


def test_the_environments_own_mask_is_kept(runs):
    env, plain = OptionsWrapper(gymnasium.make("Taxi-v4"), runs("Taxi-v4")), gymnasium.make("Taxi-v4")
    for ours, theirs in (env.reset(seed=3), plain.reset(seed=3)), (env.step(1), plain.step(1)):
        assert ours[-1]["action_mask"][:6].tolist() == theirs[-1]["action_mask"].tolist() != [1] * 6
    assert env.action_masks().tolist() == ours[-1]["action_mask"].tolist()


@pytest.mark.parametrize(
    ("name", "wrap"),
    [
        ("MountainCar-v0", NormalizeObservation),
        ("MountainCar-v0", lambda env: FrameStackObservation(NormalizeObservation(env), 3)),
        ("Taxi-v4", FlattenObservation),
    ],
)
def test_options_and_rewards_read_the_observation_of_their_training(runs, name, wrap):
    def play(wrap):
        env = OptionsWrapper(IntrinsicReward(wrap(gymnasium.make(name)), runs(name), 1), runs(name), max_steps=9)
        env.reset(seed=0)
        infos = [env.step(action)[-1] for action in range(env.action_space.n)]
        return [(step.action, step.reward) for info in infos for step in info["transitions"]]

    assert play(wrap) == play(lambda env: env)


@pytest.mark.parametrize(
    "arguments", [{"map_name": "4x4", "desc": ["SFFF", "FFFF", "FFFF", "FFFG"]}, {"is_slippery": False}]
)
def test_another_lake_is_refused_unless_transfer_is_meant(runs, arguments):
    result = runs("FrozenLake-v1")
    OptionsWrapper(gymnasium.make("FrozenLake-v1", is_slippery=True, render_mode="ansi"), result)
    with pytest.raises(InputError, match=r"(desc|is_slippery) is .*transfer=True"):
        OptionsWrapper(gymnasium.make("FrozenLake-v1", **arguments), result)
    assert OptionsWrapper(gymnasium.make("FrozenLake-v1", **arguments), result, transfer=True).action_space.n == 8
    with pytest.raises(InputError, match="size of observations"):
        OptionsWrapper(gymnasium.make("FrozenLake8x8-v1"), result, transfer=True)


@pytest.mark.parametrize(
    "wrap", [partial(OptionsWrapper, options=[3, 1], max_steps=4), partial(IntrinsicReward, option=1)]
)
def test_wrappers_copy_pickle_and_rebuild_as_gymnasiums_do(runs, wrap):
    env = wrap(RecordEpisodeStatistics(gymnasium.make("Taxi-v4")), runs("Taxi-v4").path)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    spec = EnvSpec.from_json(env.spec.to_json())
    outcomes = set()
    for each in env, deepcopy(env), pickle.loads(pickle.dumps(env)), gymnasium.make(spec):
        each.reset(seed=5)
        obs, reward, *_ = each.step(each.action_space.n - 1)
        outcomes.add((each.action_space.n, obs, reward))
    assert len(outcomes) == 1


def test_some_options_in_the_order_given(four_rooms):
    some, every = OptionsWrapper(MazeEnv(), four_rooms, options=[5, 2]), OptionsWrapper(MazeEnv(), four_rooms)
    assert some.action_space.n == 6
    assert some.reset()[1]["action_mask"][4:].tolist() == every.reset()[1]["action_mask"][[9, 6]].tolist()
    assert [some.step(action)[0] for action in (4, 5)] == [every.step(action)[0] for action in (9, 6)]


@pytest.mark.parametrize(
    "wrong", [{"max_steps": 2.5}, {"max_steps": 0}, {"discount": np.nan}, {"options": [128]}, {"options": 3}]
)
def test_wrong_arguments_are_refused(four_rooms, wrong):
    with pytest.raises(InputError, match=f"(?i){next(iter(wrong))}"):
        OptionsWrapper(MazeEnv(), four_rooms, **wrong)


def test_info_stays_true_when_the_environment_reuses_its_array(four_rooms):
    shared = np.zeros(1)
    reusing = TransformObservation(MazeEnv(), lambda state: np.copyto(shared, state) or shared, Box(0, 104, (1,)))
    env, plain = OptionsWrapper(reusing, four_rooms), OptionsWrapper(MazeEnv(), four_rooms)
    env.reset(), plain.reset()
    infos, expected = ([each.step(action)[-1] for action in (6, 7)] for each in (env, plain))
    for info, truth in zip(infos, expected, strict=True):
        assert [step.next_obs[0] for step in info["transitions"]] == [step.next_obs for step in truth["transitions"]]
    assert infos[0]["action_mask"][6] == 0 != infos[1]["action_mask"][6]
    lean = OptionsWrapper(MazeEnv(), four_rooms, transitions=False)
    lean.reset()
    assert "transitions" not in lean.step(6)[-1]


def test_the_intrinsic_reward_is_the_scaled_change_in_the_purpose(freeway):
    env = IntrinsicReward(gymnasium.make("ALE/Freeway-v5", obs_type="ram"), freeway, option=3)
    direction = -freeway.purposes.vectors[1]
    direction = direction / np.sqrt(np.mean((freeway.difference_rows[freeway.purposes.kept_rows] @ direction) ** 2))
    obs = env.reset(seed=0)[0]
    for _ in range(30):
        before, (obs, reward, _, _, info) = obs, env.step(1)
        change = np.diff(np.unpackbits(np.array([before, obs]), axis=1, bitorder="little") @ direction).item()
        assert reward == pytest.approx(change - freeway.config["behavior"]["step_cost"])
        assert info["extrinsic_reward"] == 0


def test_options_take_observations_as_people_have_them(freeway, four_rooms, runs):
    obs, act = freeway.transitions.obs[:6], freeway.options.act
    expected = act(obs, 1).tolist()
    assert (
        act(obs.tolist(), 1).tolist()
        == act(obs.astype(np.int64), 1).tolist()
        == [act(each, 1) for each in obs]
        == expected
    )
    for result, wrong in (
        (freeway, np.zeros((2, 512), np.uint8)),
        (freeway, np.full((2, 128), 256)),
        (four_rooms, [-1]),
        (four_rooms, [104]),
        (runs("MountainCar-v0"), [[np.nan, 0]]),
    ):
        with pytest.raises(InputError):
            result.options.act(wrong, 0)
