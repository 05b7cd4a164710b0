"""The parts of the discovery cycle."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import QUICK_EVALUATION
from hypothesis import given
from hypothesis import strategies as st

from eigenoptions.models.errors import InputError
from eigenoptions.models.features.maps import UNKNOWN
from eigenoptions.models.purposes.base import Purposes
from eigenoptions.models.ram.cell_counts import cells_in, example_of_each
from eigenoptions.models.ram.cells import Cells
from eigenoptions.models.ram.roles import coordinate_bytes, motion_bytes, progress_bytes
from eigenoptions.models.ram.rooms import room_byte
from eigenoptions.models.tabular.planning import count_model, dying_steps, living_share, survival, value_iteration
from eigenoptions.models.transitions import NO_ACTION, NO_OPTION, STEP, Transitions
from eigenoptions.pipeline.behaviors.place_planner import PlacePlanner
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.cycle import schedule
from eigenoptions.pipeline.envs.annotations import ANNOTATIONS
from eigenoptions.pipeline.envs.atari import Atari

X, Y, COPY_OF_X, CLOCK, ENEMY, ROOM, KEY, LIVES, WIND = range(10, 19)
ROOMS = replace(Cells.unseen(np.array([X, Y]), 4), room=np.array([ROOM]))


@pytest.fixture(scope="module")
def toy_game():
    """Random play in a made-up game with three rooms, in which the role of each byte is known."""
    rng, states, steps = np.random.default_rng(0), [], []
    for episode in range(30):
        x, y, room, key, lives = 36, 16, 1, 0, 9
        for time in range(601):
            wind = int(y > 24 and rng.random() < 0.5)
            ram = np.zeros(128, np.uint8)
            ram[X : WIND + 1] = x, y, x + 3, time // 70, time % 50, room, key, lives, wind
            states.append(ram)
            action, died = int(rng.integers(4)), rng.random() < 0.005
            option = NO_OPTION if episode < 3 else 0
            steps.append((action if time < 600 else NO_ACTION, option, 0, False, time == 599, died and time < 600))
            x, y = x + (4, -4, 0, 0)[action] + 2 * wind, min(max(y + (0, 0, 2, -2)[action], 0), 40)
            if not 0 <= x < 80:
                onward = room + (1 if x > 0 else -1)
                x, room = (60 if x < 0 else 20, onward) if 0 <= onward < 3 else (min(max(x, 0), 78), room)
            key, lives = key or (x // 8, y // 8) == (1, 0), max(lives - died, 0)
    return Transitions(np.array(states), np.array(steps, STEP))


def test_roles_of_bytes_are_found(toy_game):
    coordinates = coordinate_bytes(toy_game, ["RIGHT", "LEFT", "DOWN", "UP"])
    assert sorted(coordinates) == [X, Y]
    assert room_byte(toy_game, coordinates).tolist() == [ROOM]
    assert progress_bytes(toy_game, ROOMS).tolist() == [KEY]
    assert motion_bytes(toy_game, coordinates).tolist() == [WIND]


def test_a_room_is_not_taken_for_its_scenery(toy_game):
    """Two rooms look alike, and a few passages between them do not move the player."""
    states, scenery = toy_game.states.copy(), WIND + 1
    states[:, scenery] = states[:, ROOM] == 1
    for start in range(300, len(states), 3 * 601):
        stay = states[start : start + 9, ROOM]
        stay[stay == 2] = 0
    assert room_byte(Transitions(states, toy_game.steps), np.array([X, Y])).tolist() == [ROOM]


@pytest.mark.parametrize("period", [2, 4, 8])
def test_a_room_is_not_taken_for_a_sprite_that_flickers(toy_game, period):
    states, sprite = toy_game.states.copy(), WIND + 1
    states[:, sprite] = 2 * states[:, ROOM] + (np.arange(len(states)) % period == 0)
    assert room_byte(Transitions(states, toy_game.steps), np.array([X, Y])).tolist() == [ROOM]


def test_a_room_is_not_taken_for_a_leftover_of_the_way_in(toy_game):
    """That byte has more values, and tells the room too, but is not restored by coming back."""
    states, leftover = toy_game.states.copy(), WIND + 1
    doors = np.cumsum(np.diff(states[:, ROOM], prepend=0) != 0)
    states[:, leftover] = 2 * states[:, ROOM] + doors // 5 % 2
    assert room_byte(Transitions(states, toy_game.steps), np.array([X, Y])).tolist() == [ROOM]


@pytest.mark.parametrize("game", ["alien", "jamesbond", "pitfall", "venture"])
def test_the_position_is_the_annotated_one(run_here, game):
    settings = "experiment=explore", f"env.game={game}", "collect.frames=32k", "until=collect", "workers=1"
    play = run_here(*settings).transitions
    found = coordinate_bytes(play, Atari(game, 4, 0.25, 1000).action_names)
    assert set(found) == {ANNOTATIONS[game].x, ANNOTATIONS[game].y}


def test_a_score_that_a_direction_earns_is_no_coordinate(toy_game):
    states, score = toy_game.states.copy(), WIND + 1
    states[1:, score] = np.cumsum(toy_game.steps["action"][:-1] == 3) % 256
    assert sorted(coordinate_bytes(Transitions(states, toy_game.steps), ["RIGHT", "LEFT", "DOWN", "UP"])) == [X, Y]


def test_motion_bytes_are_found_again_from_twice_the_play_whenever_it_is_asked(toy_game):
    """The wind's byte shows only after the first five episodes."""
    states, first = toy_game.states.copy(), 5 * 601
    states[:first, WIND] = 0
    play, cells = Transitions(states, toy_game.steps), cells_in(states, ROOMS)[0]

    def knowledge(*lengths):
        planner = PlacePlanner(compose(["experiment=explore"]).behavior, "positive", 4)
        for length in lengths:
            planner.set_purposes(Purposes(cells, 1, np.ones((1, cells.size))), play.first(length))
        return planner.knowledge()["motion"].tolist(), planner.knowledge()["motion_steps"]

    assert knowledge(first, 9 * 601) == ([], 3000)
    assert knowledge(first, 11 * 601, 25 * 601) == knowledge(first, 30 * 601) == ([WIND], 12_000)


def test_a_hidden_byte_is_no_context(toy_game):
    assert KEY not in progress_bytes(toy_game.without_bytes([KEY]), ROOMS)


@given(st.integers(0, 2**32), st.integers(1, 128))
def test_cells_are_numbered_in_order_of_appearance(seed, width):
    states = np.random.default_rng(seed).choice(np.array([0, 3, 130, 255], np.uint8), (60, 128))
    names = [(ram[X] // width, ram[Y] // width, ram[ROOM]) for ram in states]
    known = list(dict.fromkeys(names[:30]))
    expected = [known.index(name) if name in known else UNKNOWN for name in names]
    cells, index = cells_in(states[:30], Cells.unseen(np.array([X, Y]), width), room=np.array([ROOM]))
    assert index.tolist() == expected[:30]
    assert cells.index(states).tolist() == [cells.index_of(ram) for ram in states] == expected
    assert cells.index(example_of_each(states, index)).tolist() == list(range(len(known)))


@given(st.integers(0, 2**32), st.sampled_from([0.5, 0.95]))
def test_planning_matches_dense_value_iteration(seed, discount):
    rng, (states, actions) = np.random.default_rng(seed), (12, 3)
    state, action = rng.integers(states, size=70), rng.integers(NO_ACTION, actions, size=70)
    after, (ended, died) = (state + rng.integers(-1, 3, size=70)) % states, rng.random((2, 70)) < 0.1
    potentials, expected = rng.standard_normal((states, 2)), np.zeros((states, 2))
    rewards = np.where(died[:, None], np.minimum(potentials[state], 0), potentials[after]) - potentials[state]
    takes = (state == np.arange(states)[:, None, None]) & (action == np.arange(actions)[:, None])
    for _ in range(600):
        q = (
            takes
            / takes.sum(axis=2, keepdims=True).clip(1)
            @ (rewards + discount * ~(ended | died)[:, None] * expected[after])
        )
        expected = q.max(axis=1).clip(0)
    counted = count_model(state, action, after, ended, died, (states, actions))
    chosen, values = value_iteration(counted, potentials, discount)
    assert np.allclose(values, expected, atol=1e-8)
    assert np.allclose(np.take_along_axis(q, chosen[:, None], 1)[:, 0][values > 0], values[values > 0], atol=1e-8)


def model(*steps, least_chance=0.0):
    """From (state, action, next state, life lost)."""
    state, action, after, died = np.array(steps).T
    return count_model(state, action, after, np.zeros(len(steps), bool), died > 0, (4, 2), least_chance)


def test_a_risky_shortcut_is_worth_its_chance_of_success():
    risky = model((0, 0, 3, 0), (0, 0, 3, 1), (0, 1, 1, 0), (1, 0, 2, 0), (2, 0, 3, 0))
    potentials = np.array([[0.0], [0], [0], [1]])
    for discount, action, value in (0.9, 1, 0.81), (0.5, 0, 0.5):
        actions, values = value_iteration(risky, potentials, discount)
        assert (actions[0, 0], values[0, 0]) == (action, pytest.approx(value))


def test_plans_do_not_wait_for_flukes():
    steps, potentials = [(0, 0, 0, 0)] * 99 + [(0, 0, 1, 0)], np.array([[0.0], [1], [0], [0]])
    assert value_iteration(model(*steps), potentials, 0.99)[1][0, 0] == pytest.approx(0.01 / (1 - 0.99**2))
    assert value_iteration(model(*steps, least_chance=0.05), potentials, 0.99)[1][0, 0] == 0


def test_a_fall_is_deadly_once_it_was_tried_often():
    fall = [(1, 0, 2, 0), (2, 0, 0, 1)]
    for tries, chance in (1, 0.5), (9, 0.1):
        assert survival(model((0, 0, 1, 0), (0, 1, 3, 0), *fall * tries)) == pytest.approx([1, chance, chance, 1])


def test_a_death_and_its_scene_are_no_goals():
    state, cell = np.array([0, 1, 2, 3, 4, 0, 1]), np.array([0, 1, 2, 3, 3, 0, 1])
    assert living_share(state, dying_steps(cell, np.arange(7) == 2), 5).tolist() == [1, 0.5, 0, 0, 0]


def test_cycles_reach_the_end_of_a_corridor_that_ez_greedy_does_not(run_here, tmp_path):
    rows = ["." * 6 if row % 2 == 0 else ("XXXXX." if row % 4 == 1 else ".XXXXX") for row in range(41)]
    (tmp_path / "snake.txt").write_text("\n".join(rows))
    maze = "env=maze", "env.layout=snake.txt", "env.episode_steps=300", "evaluate.studies=[]", "games=2"
    cycle = ("cycles=30", "explore.frames=20k", "collect.policy=random", "collect.frames=600", "explore.epsilon=0")
    purposes = "purposes.rarity=1", "purposes.signs=positive", "purposes.count=3", "behavior.discount=0.99"
    result = run_here(*maze, *cycle, *purposes, "explore.option_steps=1000", "until=evaluate")
    coverage = result.metrics["coverage"]
    assert coverage["eigenoptions"]["cells"] == len(np.unique(result.transitions.next_obs)) == 146
    assert coverage["ez_greedy"]["cells"] < 100
    assert coverage["ez_greedy"]["frames"] == len(result.transitions) == 20_000


@given(st.integers(0, 5000), st.integers(1, 20_000), st.integers(1, 20_000), st.integers(1, 300), st.integers(1, 3))
def test_a_longer_cycle_begins_with_the_turns_of_a_shorter_one(first, steps, more, cycle_steps, rounds):
    [short], [long] = (schedule(first, [(end, None)], rounds, cycle_steps) for end in (steps, steps + more))
    played = [turn for turn in short if turn.steps]
    assert sum(turn.steps for turn in short) == steps and short[-rounds].discovers and not short[-rounds].steps
    assert played[:-1] == long[: len(played) - 1] and played[-1].steps <= long[len(played) - 1].steps


def test_twice_the_frames_play_on_from_the_same_start(run_here):
    small = "experiment=explore", "collect.frames=4k", "explore.cycle_frames=2k", "until=train", "workers=1"
    short, long = (
        run_here(*small, f"explore.frames={frames}").contents.training.experience for frames in ("8k", "12k")
    )
    assert np.array_equal(short.states, long.states[: len(short)]) and long.frames == 2 * short.frames


def test_counts_is_the_cycle_with_rarity_alone(run_here):
    small = (
        "experiment=explore",
        "collect.frames=4k",
        "explore.frames=8k",
        "until=evaluate",
        "workers=1",
        *QUICK_EVALUATION,
    )
    coverage = run_here(*small, "purposes.count=1", "evaluate.baselines=[counts]").metrics["coverage"]
    assert coverage["counts"]["curve"] == coverage["eigenoptions"]["curve"]
    with pytest.raises(InputError, match=r"needs purposes\.rarity"):
        run_here("evaluate.baselines=[counts]")
