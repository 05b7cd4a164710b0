import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import MaxAndSkipObservation

from eigenoptions.models.errors import InputError
from eigenoptions.pipeline import MazeEnv, OptionsWrapper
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


def test_a_lost_life_renews_patience_as_in_the_run(run_here):
    small = "collect.frames=2k", "explore.frames=3k", "cycles=2", "games=1", "behavior.routes=false"
    result = run_here("experiment=explore", *small, "env.game=breakout", "explore.patience=60", "until=train")
    # Always firing and never moving loses a ball within that patience, until the game is over.
    result.options.features.__dict__["index_of"] = lambda obs: 0
    result.options.actions[:], result.options.values[:] = 1, 1
    env = OptionsWrapper(gymnasium.make("ALE/Breakout-v5", repeat_action_probability=0), result)
    env.reset(seed=0)
    _, _, terminated, _, info = env.step(4)
    assert terminated and info["length"] > 60
