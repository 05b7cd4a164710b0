from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
import pytest
from ale_py import Action

from eigenoptions.pipeline.envs.annotations import ANNOTATIONS, NO_CELL
from eigenoptions.pipeline.envs.atari import load_emulator

REACH = 5  # pixels from the annotated centre within which the player must be drawn


@cache
def glimpses(game, count=60):
    """RAM, and the palette numbers of the last four pictures, since many games draw the player only in some."""
    ale, random, states, pictures = load_emulator(game), Random(0), [], []
    actions = ale.getMinimalActionSet()
    for _ in range(count):
        action = random.choice(actions)
        # Q*bert has a cell only once he has landed.
        for frame in range(28 if game != "qbert" else 48):
            ale.act(action if frame < 28 else actions[0])
        pictures.append([(ale.act(actions[0]), ale.getScreen())[1] for _ in range(4)])
        states.append(ale.getRAM())
        if ale.game_over():
            ale.reset_game()
    return np.array(states), np.array(pictures)


def colours_near(pictures, points):
    """For each colour, the share of the pictures that have it near their point."""
    seen = np.zeros((len(points), 256), bool)
    for row, frames, (x, y) in zip(seen, pictures, points.astype(int), strict=True):
        row[frames[:, max(y - REACH, 0) : max(y + REACH, 0), max(x - REACH, 0) : max(x + REACH, 0)]] = True
    return seen.mean(axis=0)


def agreement(annotation, game):
    """How much more often some colour is at the annotated place than beside it, or where the player is later."""
    states, pictures = glimpses(game)
    playing = ANNOTATIONS[game].in_play(states)
    points, pictures = annotation.on_screen(states[playing]), pictures[playing]
    wrong = [points + shift for shift in ([20, 0], [-20, 0], [0, 30], [0, -30])]
    wrong += [np.roll(points, len(points) // parts, axis=0) for parts in (2, 3)]
    by_chance = [colours_near(pictures, places) for places in wrong]
    return (colours_near(pictures, points) - np.maximum(np.mean(by_chance[:4], 0), np.mean(by_chance[4:], 0))).max()


@pytest.mark.parametrize("game", ANNOTATIONS)
def test_the_player_is_drawn_where_the_annotation_says(game):
    annotation = ANNOTATIONS[game]
    beside = replace(annotation, x_offset=annotation.x_offset + 16, drawn_from=None, elsewhere=None)
    assert agreement(annotation, game) > 0.2 + max(agreement(beside, game), 0)


@pytest.mark.parametrize("game", ANNOTATIONS)
def test_one_state_and_many_agree_on_being_in_play(game):
    states, annotation = glimpses(game)[0], ANNOTATIONS[game]
    assert annotation.in_play(states).tolist() == [annotation.cell(ram.tobytes()) != NO_CELL for ram in states]


def follow(game, route):
    """The RAM, lives and picture after each step of a route such as "LEFT 20 UP 5"."""
    ale, words, steps = load_emulator(game), route.split(), []
    ale.reset_game()
    for name, count in zip(words[::2], words[1::2], strict=True):
        for _ in range(int(count)):
            pictures = [(ale.act(getattr(Action, name)), ale.getScreen())[1] for _ in range(4)]
            steps.append((ale.getRAM(), ale.lives(), pictures))
    return tuple(map(np.array, zip(*steps, strict=True)))


def cells(game, states):
    return {ANNOTATIONS[game].cell(ram.tobytes()) for ram in states} - {NO_CELL}


@pytest.mark.parametrize(
    ("game", "to_his_death"),
    [
        ("pitfall", "LEFT 25"),  # into a pit; he lands at the edge of the screen
        ("hero", "NOOP 60 DOWN 3 NOOP 10 DOWN 3 NOOP 5"),  # beside his own dynamite; he comes back one floor up
    ],
)
def test_dying_and_dropping_back_in_earns_only_the_cell_of_landing(game, to_his_death):
    states, lives, _ = follow(game, f"{to_his_death} NOOP 70")
    afterwards = states[-70:]
    assert lives[-1] == lives[0] - 1
    assert len(set(afterwards[:, ANNOTATIONS[game].y] // 8)) > 7
    assert len(cells(game, afterwards) - cells(game, states[:-70])) <= 1
    assert ANNOTATIONS[game].in_play(states[-1:])


def test_in_a_room_of_venture_the_player_counts_and_his_arrow_does_not():
    venture, into_a_room = ANNOTATIONS["venture"], "NOOP 16 LEFT 3 UP 15 LEFT 2 NOOP 20 UP 3 NOOP 2"
    states, _, _ = follow("venture", f"{into_a_room} FIRE 1 NOOP 7")
    assert states[-1, 90] not in (8, 9)
    assert np.ptp(states[-8:, 26]) > 8
    assert len(cells("venture", states[-8:])) == 1

    states, _, pictures = (steps[-10:] for steps in follow("venture", f"{into_a_room} UP 10"))
    points = venture.on_screen(states)
    assert np.ptp(points[:, 1]) > 20
    assert (colours_near(pictures, points) - colours_near(pictures, points + np.array([-16, 0]))).max() > 0.8
