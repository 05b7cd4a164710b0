"""The short, separate play from which a game's position is found when it has no annotation."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from ale_py import Action, ALEState

from ...models.ram.nudges import Nudges
from ...models.ram.position import FoundPosition, find_position
from ...models.transitions import NO_ACTION, STEP, Transitions
from .atari import load_emulator
from .base import World

FRAME_SKIP = 4
EPISODES, EPISODE_STEPS = 3, 1000  # several, so that one dead end cannot use up the survey
LONGEST_HOLD = 12
NUDGE_EVERY = 150  # steps
DRAWN_FRAMES = 4


def found_position(world: World) -> FoundPosition:
    """The seed is fixed, so every method and every run on this game counts the same cells."""
    return position_in(world.name)


@cache
def position_in(game: str, seed: int = 0) -> FoundPosition:
    survey = Survey(game, seed)
    return find_position(survey.play, [action.name for action in survey.actions], survey.nudge)


class Survey:
    """Random actions, each held for a few steps: long enough to travel, short enough to try many."""

    def __init__(self, game: str, seed: int) -> None:
        self._ale = load_emulator(game)
        self.actions = self._ale.getMinimalActionSet()
        self._moments: list[tuple[ALEState, Action]] = []
        self.play = self._play(Random(seed))
        self._plain = self._draw(self._moments)

    def nudge(self, address: int, replacement: np.ndarray) -> Nudges:
        """What the game draws at some moments of the play, had this byte held the replacement for its value."""
        nudged = []
        for state, action in self._moments:
            self._ale.restoreState(state)
            self._ale.setRAM(address, int(replacement[self._ale.getRAM()[address]]))
            nudged.append((self._ale.cloneState(), action))
        with _muted():
            (ram, pictures), (nudged_ram, nudged_pictures) = self._plain, self._draw(nudged)
        values = np.stack([ram[:, address], nudged_ram[:, address]], axis=1)
        return Nudges.from_pictures(values, pictures, nudged_pictures)

    def _play(self, random: Random) -> Transitions:
        ale, states, actions, action, held_for = self._ale, [], [], 0, 0
        for step in range(EPISODES * EPISODE_STEPS):
            if step % EPISODE_STEPS == 0 or ale.game_over():
                ale.reset_game()
                actions += [NO_ACTION] * bool(states)
                states.append(ale.getRAM())
            if not held_for:
                held_for, action = 1 + random.randrange(LONGEST_HOLD), random.randrange(len(self.actions))
            for _ in range(FRAME_SKIP):
                ale.act(self.actions[action])
            states.append(ale.getRAM())
            actions.append(action)
            held_for -= 1
            if step % NUDGE_EVERY == NUDGE_EVERY - 1:
                self._moments.append((ale.cloneState(), self.actions[action]))
        steps = np.zeros(len(states), STEP)
        steps["action"] = [*actions, NO_ACTION]
        return Transitions(np.array(states), steps)

    def _draw(self, moments: list[tuple[ALEState, Action]]) -> tuple[np.ndarray, list[np.ndarray]]:
        """A few frames after each moment, and the RAM in their middle."""
        ale, states, pictures = self._ale, [], []
        for state, action in moments:
            ale.restoreState(state)
            # The action goes on, since some games work out where to draw the player only when he moves.
            frames = [(ale.act(action), ale.getRAM(), ale.getScreen()) for _ in range(1 + DRAWN_FRAMES)]
            states.append(frames[DRAWN_FRAMES // 2][1])
            pictures.append(np.array([screen for _, _, screen in frames[1:]]))  # the first was worked out before
        return np.array(states), pictures


@contextmanager
def _muted() -> Iterator[None]:
    """A nudge can crash the game, which does no harm here. The emulator would say so on standard error."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
