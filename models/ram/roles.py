"""Finds, from play alone, which RAM bytes say where the player is, in what context, and how it is moving."""

import numpy as np

from ..transitions import Transitions
from .byte_histories import Episodes, combinations
from .cell_counts import cells_in
from .cells import Cells
from .steering import JUMP

ADDRESSES = np.arange(128)
SMALL_STEP = JUMP // 2  # a coordinate moves by at most this much in a step, except between rooms
COORDINATE_VALUES = 16  # fewer values suggest a direction or an animation frame

MOTION_BYTES = 4
MOTION_GAIN = 0.03  # nats of held-out likelihood for each step that a motion byte must add
MOTION_GROWTH = 2.5  # the largest factor by which it may multiply the states
MOTION_STEPS = 50_000


def coordinate_bytes(random_play: Transitions) -> np.ndarray:
    """One or two bytes whose small steps depend most on the action: usually the player's x and y."""
    change = (random_play.next_obs - random_play.obs).view(np.int8).astype(np.int16)
    direction = (np.sign(change) * (np.abs(change) <= SMALL_STEP)).astype(np.float32)
    values = np.array([np.count_nonzero(np.bincount(column)) for column in random_play.states.T])
    gradual = np.count_nonzero(direction, axis=0) > 0.8 * np.count_nonzero(change, axis=0)
    # A game without such bytes still gets its most controllable one.
    weight = np.where(gradual & (values >= COORDINATE_VALUES), 1, 1e-6)
    direction -= direction.mean(axis=0)
    tries = np.bincount(random_play.action)
    by_action = (random_play.action == np.flatnonzero(tries)[:, None]) / np.sqrt(tries[tries > 0])[:, None]

    def explained() -> np.ndarray:
        return ((by_action @ direction) ** 2).sum(axis=0) * weight

    first = int((explained() + 1e-12 * values).argmax())
    # Without what the first byte explains, its copies drop out.
    moves = direction[:, first].copy()
    direction -= np.outer(moves, moves @ direction / max(moves @ moves, 1e-9))
    second = int(explained().argmax())
    by_chance = direction[:, second].var() * len(by_action)
    return np.array([first, second] if second != first and explained()[second] > 3 * by_chance else [first])


def progress_bytes(play: Transitions, cells: Cells) -> np.ndarray:
    """The bytes that mark progress: things taken, doors opened.

    They change rarely, in particular places (unlike clocks), and not at a door or because a life was lost.
    """
    episodes = Episodes(play, cells.coordinates, cells_in(play.states, Cells.unseen(cells.coordinates, cells.width))[1])
    progress = [
        byte
        for byte in episodes.place_bound_histories(np.setdiff1d(ADDRESSES, [*cells.coordinates, *cells.room]))
        if byte.lasting and byte.jump_share < 0.2 and byte.dying_share < 0.6 and not (byte.repeats or byte.routine)
    ]
    return episodes.revisited(cells.room, sorted(progress, key=lambda byte: len(byte.runs)))


def motion_bytes(play: Transitions, coordinates: np.ndarray) -> np.ndarray:
    """Bytes that tell where the player goes next, such as the phase of a jump, at little cost in states.

    Without them a plan mistakes a deadly fall for a jump through the same spot.
    """
    obs, action, died = play.obs[:MOTION_STEPS], play.action[:MOTION_STEPS], play.life_lost[:MOTION_STEPS]
    moves = (play.next_obs[:MOTION_STEPS] - obs)[:, coordinates]
    outcome = combinations(combinations(moves[:, 0], moves[:, -1]), died)

    def held_out(condition: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
        """Each outcome's frequency among the other steps with its condition, with one imagined step of prior."""
        joint = combinations(condition, outcome)
        return (np.bincount(joint)[joint] - 1 + prior) / np.bincount(condition)[condition]

    def predict(state: np.ndarray, prior: np.ndarray) -> np.ndarray:
        return held_out(combinations(state, action), held_out(state, prior))

    state = combinations(obs[:, coordinates[0]], obs[:, coordinates[-1]])
    by_place = predict(state, held_out(action, 1e-3))
    chosen: list[int] = []
    while len(chosen) < MOTION_BYTES:
        fit, trials = np.log(predict(state, by_place)).mean(), []
        for byte in np.flatnonzero(np.ptp(obs, axis=0)):
            finer = combinations(state, obs[:, byte])
            growth = (finer.max() + 1) / (state.max() + 1)
            if 1 < growth <= MOTION_GROWTH and (gain := np.log(predict(finer, by_place)).mean() - fit) >= MOTION_GAIN:
                trials.append((gain / np.log(growth + 0.1), byte, finer))
        if not trials:
            break
        _, byte, state = max(trials)
        chosen.append(byte)
    return np.array(chosen, np.int64)
