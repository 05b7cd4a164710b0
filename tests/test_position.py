import numpy as np
import pytest
from test_annotations import glimpses

from eigenoptions.models.ram.nudges import Nudges
from eigenoptions.models.ram.position import COARSE_AND_FINE, find_position
from eigenoptions.models.ram.steering import steering
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions
from eigenoptions.pipeline.envs.annotations import ANNOTATIONS
from eigenoptions.pipeline.envs.survey import position_in

MOVES = {"NOOP": (0, 0), "UP": (0, -1), "RIGHT": (1, 0), "LEFT": (-1, 0), "DOWN": (0, 1)}
X, Y, COPY_OF_Y, CAR, THRUST = 40, 41, 7, 3, 9


def toy_play(steps=2000):
    """A player in a box, with a copy of his y that is not drawn, a car, and a steered byte that places nothing."""
    rng = np.random.default_rng(0)
    actions = np.repeat(rng.integers(len(MOVES), size=steps // 8), 8)
    states = np.zeros((steps + 1, 128), np.uint8)
    x, y, thrust = 80, 40, 50
    for ram, action in zip(states, [0, *actions], strict=True):
        across, down = list(MOVES.values())[action]
        x, y, thrust = np.clip([x + 2 * across, y + down, thrust - 3 * down], 10, [140, 70, 120])
        ram[[X, Y, COPY_OF_Y, THRUST]] = x, y, y, thrust
    states[:, CAR] = np.arange(steps + 1) % 150
    steps = np.zeros(len(states), STEP)
    steps["action"] = [*actions, NO_ACTION]
    return Transitions(states, steps)


def toy_picture(ram, read_x):
    picture = np.zeros((1, 210, 160), np.uint8)
    for colour, (x, y) in enumerate([(read_x[ram[X]], 20 + 2 * int(ram[Y])), (int(ram[CAR]), 200)], start=1):
        picture[0, y - 2 : y + 3, x - 2 : x + 3] = colour
    return picture


@pytest.mark.parametrize("read_x", [bytes(range(256)), COARSE_AND_FINE], ids=["plain", "coarse and fine"])
def test_the_drawn_and_steered_bytes_are_found_with_their_place_on_the_screen(read_x):
    play = toy_play()
    truth = play.states[:, [X, Y]] * [1, 2] + [0, 20]
    play.states[:, X] = [read_x.index(x) for x in play.states[:, X]]

    def nudge(address, replacement):
        plain = play.states[::100]
        nudged = plain.copy()
        nudged[:, address] = replacement[plain[:, address]]
        pictures = ([toy_picture(ram, read_x) for ram in states] for states in (plain, nudged))
        return Nudges.from_pictures(np.stack([plain[:, address], nudged[:, address]], axis=1), *pictures)

    found = find_position(play, list(MOVES), nudge)
    assert found.addresses == [X, Y]
    assert found.on_screen(play.states) == pytest.approx(truth, abs=0.1)
    assert (found.x.cell_width, found.y.cell_width) == (8, 4)


def test_only_bytes_that_answer_the_joystick_are_steered():
    assert set(np.flatnonzero(steering(toy_play()))) == {X, Y, COPY_OF_Y, THRUST}


def test_a_game_that_ignores_the_joystick_has_one_cell():
    play = toy_play()
    play.states[:, [X, Y, COPY_OF_Y, THRUST]] = 0
    found = find_position(play, list(MOVES), nudge=None)
    assert found.addresses == []
    assert len(set(found.cell(play.states))) == 1


# A steered thrust, a paddle that the joystick moves sideways, and lanes that count on below zero.
@pytest.mark.parametrize("game", ["hero", "pong", "frogger"])
def test_the_found_position_is_where_the_annotation_has_the_player(game):
    states, annotation, found = glimpses(game)[0], ANNOTATIONS[game], position_in(game)
    states = states[annotation.in_play(states)]
    assert (found.x is None, found.y is None) == (annotation.x is None, annotation.y is None)
    assert np.median(np.linalg.norm(found.on_screen(states) - annotation.on_screen(states), axis=1)) < 12
