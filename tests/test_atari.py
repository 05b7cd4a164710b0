"""Our games and rollouts, against the emulator itself."""

from copy import deepcopy
from random import Random

import gymnasium
import numpy as np
import pytest
from ale_py import roms

from eigenoptions.models.errors import InputError
from eigenoptions.models.options import LookaheadOptions
from eigenoptions.pipeline.envs.annotations import ANNOTATIONS
from eigenoptions.pipeline.envs.atari import Atari, game_id, load_emulator
from eigenoptions.pipeline.envs.paper import PAPER_GAMES
from eigenoptions.pipeline.rollout.arena import Arena
from eigenoptions.pipeline.rollout.loop import Seat, record
from eigenoptions.pipeline.rollout.policies import ConstantAction, EzGreedy, FollowOption, HeldAction, RandomPolicy
from eigenoptions.pipeline.rollout.trace import Trace
from eigenoptions.pipeline.rollout.workers import Workers

SEVERAL_PLAYERS = {"combat", "joust", "maze_craze", "warlords"}


def started(name, frame_skip=4, sticky=0.0, seed=0):
    game = Atari(name, frame_skip, sticky, 108_000).make_game()
    game.reset(seed)
    return game


def play(game, actions):
    return np.array([(game.step(action), game.obs)[1] for action in actions])


@pytest.mark.parametrize(
    "spelling", ["MsPacman", "ms_pacman", "ALE/MsPacman-v5", "MsPacman-ram-v4", "MsPacmanNoFrameskip-v4", "Ms. Pac-Man"]
)
def test_spellings_name_one_game(spelling):
    assert game_id(spelling) == "ms_pacman"


@pytest.mark.parametrize(("name", "message"), [("freway", "freeway"), ("joust", "several players")])
def test_games_that_cannot_run_are_refused(name, message):
    with pytest.raises(InputError, match=message):
        game_id(name)


@pytest.mark.parametrize("name", sorted(set(roms.get_all_rom_ids()) - SEVERAL_PLAYERS))
def test_restore_look_ahead_and_reset_leave_no_trace(name):
    game = started(game_id(name), sticky=0.25)
    actions = np.random.default_rng(0).integers(len(game.successors()), size=(2, 30)).tolist()
    at_reset, opening = game.snapshot(), play(game, actions[0])
    snapshot = game.snapshot()
    onward = play(game, actions[1])
    game.restore(snapshot)
    game.successors()
    assert np.array_equal(play(game, actions[1]), onward)
    game.reset(0)
    assert np.array_equal(play(game, actions[0]), opening)
    game.restore(at_reset)
    assert np.array_equal(play(game, actions[0]), opening)


def test_stored_play_equals_a_replay_in_gymnasium(run_here):
    overrides = "env.game=breakout", "env.sticky=0", "env.episode_frames=700", "games=2", "workers=1"
    transitions = run_here(*overrides, "collect.rows=900", "until=collect").transitions
    assert transitions.terminated.any() and transitions.truncated.sum() > 2 and transitions.life_lost.any()
    env = gymnasium.make("ALE/Breakout-v5", obs_type="ram", repeat_action_probability=0)
    obs, info = env.reset(seed=0)
    for index, action in enumerate(transitions.action):
        lives = info["lives"]
        assert np.array_equal(obs, transitions.obs[index])
        obs, _, terminated, _, info = env.step(action)
        assert np.array_equal(obs, transitions.next_obs[index])
        assert (terminated, info["lives"] < lives) == (transitions.terminated[index], transitions.life_lost[index])
        if terminated or transitions.truncated[index]:
            obs, info = env.reset(seed=0)


@pytest.mark.parametrize(("frame_skip", "sticky"), [(1, 0.25), (2, 0.5)])
def test_actions_stick_in_each_frame(frame_skip, sticky):
    # Freeway's byte 4 echoes the joystick in the last frame.
    game = started("freeway", frame_skip)
    echo = {action: play(game, [action] * 3)[-1, 4] for action in (1, 2)}
    assert echo[1] != echo[2]
    game = started("freeway", frame_skip, sticky)
    play(game, [1] * 10)
    stuck = []
    for _ in range(1500):
        wanted = 2 if game.obs[4] == echo[1] else 1
        game.step(wanted)
        stuck.append(game.obs[4] != echo[wanted])
    assert np.mean(stuck) == pytest.approx(sticky**frame_skip, abs=0.04)


def test_an_arena_goes_on_from_stored_seats():
    world = Atari("breakout", 4, 0.25, 108_000)
    policy = EzGreedy(len(world.action_names))
    with Workers(world, 1) as workers, Arena(workers, 1, 2) as arena:
        arena.start(policy, 201)()
        seats = deepcopy(arena.seats)
        unbroken = arena.start(policy, 600)()
        resumed = Arena(workers, 1, 2, seats).start(policy, 600)()
    assert len(unbroken.transitions) == 600
    assert all(map(np.array_equal, unbroken.arrays, resumed.arrays, strict=True))


def test_joining_rounds_by_game_keeps_every_transition():
    with Workers(Atari("breakout", 4, 0, 200), 1) as workers, Arena(workers, 0, 3) as arena:
        trace = Trace.join([arena.start(RandomPolicy(4), steps)() for steps in (150, 2, 100)])
    before, after = trace.transitions, Trace.join([trace]).sort_by_game().transitions
    assert sorted(map(bytes, np.hstack([before.obs, before.next_obs]))) == sorted(
        map(bytes, np.hstack([after.obs, after.next_obs]))
    )
    goes_on = ~(after.terminated | after.truncated)[:-1]
    assert np.array_equal(after.next_obs[:-1][goes_on], after.obs[1:][goes_on])


def test_look_ahead_is_greedy_and_its_frames_count():
    vector = np.random.default_rng(0).standard_normal(1024)
    options = LookaheadOptions(np.array([0]), np.array([1]), vector[None], stale_origin=False)
    trace = record(started("freeway", 1), FollowOption(options, 0, otherwise=0), Seat(), Random(0), 60)
    assert trace.notes["frames"].sum() == 60 * 4

    ale = load_emulator("freeway")
    ale.reset_game()
    for action in trace.transitions.action:
        state, heights = ale.cloneState(), [np.unpackbits(ale.getRAM(), bitorder="little") @ vector]
        for tried in ale.getMinimalActionSet():
            ale.act(tried)
            heights.append(np.unpackbits(ale.getRAM(), bitorder="little") @ vector)
            ale.restoreState(state)
        assert action == max(np.argmax(heights) - 1, 0)
        ale.act(ale.getMinimalActionSet()[action])
    assert len(set(trace.transitions.action)) > 1


def test_holding_up_on_freeway_scores_as_in_gymnasium():
    env = gymnasium.make("ale_py:ALE/Freeway-v5", obs_type="ram", frameskip=1, repeat_action_probability=0)
    env.reset(seed=0)
    expected = sum(env.step(1)[1] for _ in range(3000))
    episode = record(started("freeway", 1), ConstantAction(1), Seat(), Random(0), 3000)
    assert episode.notes["reward"].sum() == expected > 0


@pytest.mark.parametrize(
    ("name", "positions"),
    [
        ("freeway", [(0, 6), (0, 31), (0, 66), (0, 116), (0, 141), (0, 6)]),
        ("montezuma_revenge", [(77, 235), (73, 148), (130, 235), (24, 235), (77, 235), (9, 192)]),
        ("ms_pacman", [(88, 98), (134, 158), (42, 158), (150, 26), (26, 26), (84, 26)]),
    ],
)
def test_routes_reach_the_papers_start_states(name, positions):
    game, world = started(name, 1), Atari(name, 1, 0, 18_000)
    for index, route in enumerate(PAPER_GAMES[name].start_routes(world.action_names)):
        game.reset(0)
        rewards, deaths = zip(*((game.step(action), game.life_lost) for action in route), strict=True)
        assert tuple(ANNOTATIONS[name].position(game.obs[None])[0]) == positions[index]
        assert sum(deaths) == (name == "montezuma_revenge" and index == 4)
        if name != "ms_pacman":
            assert (sum(rewards) > 0) == (index == 5)


def test_ez_greedy_durations_follow_zeta_two():
    policy, random, durations = EzGreedy(4), Random(0), []
    for _ in range(20_000):
        policy.act(None, seat := Seat(), random)
        durations.append(seat.memory(HeldAction).repeats + 1)
    assert np.allclose(np.bincount(durations)[1:4] / 20_000, 6 / np.pi**2 / np.array([1, 4, 9]), atol=0.01)
