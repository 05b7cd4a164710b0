"""The short, separate play from which a game's position is found when it has no annotation."""

from functools import cache
from random import Random

import numpy as np

from ...models.ram.position import FoundPosition, find_position
from ...models.transitions import NO_ACTION, STEP, Transitions
from .base import World

SURVEY_STEPS = 4000
EPISODE_STEPS = 1000  # so that one dead end cannot use up the survey
LONGEST_HOLD = 12


@cache
def found_position(world: World) -> FoundPosition:
    """The seed is fixed, so every method and every run on this world counts the same cells."""
    return find_position(survey(world, seed=0), world.action_names)


def survey(world: World, seed: int) -> Transitions:
    """Random actions, each held for a few steps: long enough to travel, short enough to try many."""
    game, random, states, actions, left = world.make_game(), Random(seed), [], [], SURVEY_STEPS
    while left:
        game.reset(random.getrandbits(32))
        states.append(game.obs)
        action = held_for = 0
        for _ in range(min(left, EPISODE_STEPS)):
            if not held_for:
                held_for, action = 1 + random.randrange(LONGEST_HOLD), random.randrange(len(world.action_names))
            game.step(action)
            states.append(game.obs)
            actions.append(action)
            held_for, left = held_for - 1, left - 1
            if game.terminated or game.truncated:
                break
        actions.append(NO_ACTION)
    steps = np.zeros(len(actions), STEP)
    steps["action"] = actions
    return Transitions(np.array(states), steps)
