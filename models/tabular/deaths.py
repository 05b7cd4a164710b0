"""The steps of a death. Between the hit and the return to play comes a scene in which the player does not move.

The lives counter drops at some point of it, which differs between games, and even between ways to die.
"""

from typing import NamedTuple

import numpy as np

from ..ram.steering import is_jump
from ..transitions import NO_ACTION, Transitions


class Deaths(NamedTuple):
    """Each has a flag for every step."""

    hit: np.ndarray
    scene: np.ndarray
    put_back: np.ndarray


def find_deaths(play: Transitions, coordinates: np.ndarray, moved: np.ndarray, died: np.ndarray) -> Deaths:
    """`moved` says whether each step changed the player's exact position."""
    deaths, steps = np.flatnonzero(died), len(died)
    moves = np.concatenate([[0], np.flatnonzero(moved | (play.steps["action"][:-1] == NO_ACTION)), [steps]])
    before, after = (play.states[rows[:, None], coordinates] for rows in (deaths, deaths + 1))
    put_back_at_once = is_jump(before, after).any(axis=1)
    stay = np.searchsorted(moves, deaths - put_back_at_once, side="right").clip(1)
    # A player may have stood for a while before the hit. The last life often counts only at the end of its scene.
    delay = deaths - moves[stay - 1]
    usual = int(np.median(delay)) if len(delay) else 0
    fatal = deaths - np.where(play.steps["terminated"][deaths], delay, delay.clip(max=usual))
    hit, put_back, scenes = np.zeros(steps, bool), np.zeros(steps + 1, bool), np.zeros(steps + 2, np.int32)
    hit[fatal] = put_back[moves[stay]] = True
    np.add.at(scenes, fatal + 1, 1)
    np.add.at(scenes, moves[stay] + 1, -1)
    return Deaths(hit, scenes.cumsum()[:steps] > 0, put_back[:steps])
