"""Finds, from play alone, which RAM bytes say where the player is, in what context, and how it is moving."""

from collections.abc import Sequence

import numpy as np

from ..transitions import Transitions
from .byte_histories import Episodes, combinations
from .cell_counts import cells_in
from .cells import Cells
from .steering import byte_steps, coordinate_likeness, correlation, joystick_response, steering, step_directions

ADDRESSES = np.arange(128)
CHANCE = 25  # a squared correlation below this over the number of steps may be chance
OTHER_STEERING = 0.1  # the weight of any dependence on the action, beside that on an axis of the joystick
COPY = 0.3  # the squared correlation of two bytes' steps from which they tell the same

MOTION_BYTES = 4
MOTION_GAIN = 0.03  # nats of held-out likelihood for each step that a motion byte must add
MOTION_GROWTH = 2.5  # the largest factor by which it may multiply the states
LEAST_VISITS = 2  # of the mean place. Once most are seen once, any byte adds few more and would seem cheap
MOTION_STEPS = 50_000


def coordinate_bytes(random_play: Transitions, action_names: Sequence[str]) -> np.ndarray:
    """One or two bytes that follow an axis of the joystick and move as a position does: the player's x and y."""
    response, steered = joystick_response(random_play, action_names), steering(random_play)
    likeness, by_chance = coordinate_likeness(random_play), CHANCE / len(random_play)
    direction = step_directions(byte_steps(random_play)).astype(np.float32)
    rising = ((direction > 0).sum(axis=0) + 1) / (np.count_nonzero(direction, axis=0) + 2)
    to_and_fro = 4 * rising * (1 - rising)  # unlike a score, a timer or a shot
    # A jump answers the button, not the stick.
    scores = (response + OTHER_STEERING * steered) * likeness**3 * to_and_fro * (steered > 0)
    # A game without such bytes still gets one that changes.
    axis, first = divmod(int((scores + 1e-12 * likeness).argmax()), len(ADDRESSES))
    is_copy = correlation(direction[:, [first]], direction)[0] ** 2 >= COPY
    across = scores[1 - axis] * ~is_copy * (response[axis] <= response[1 - axis] + by_chance)
    return np.array([first, across.argmax()] if across.any() else [first])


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


def motion_bytes(play: Transitions, coordinates: np.ndarray, steps: int = MOTION_STEPS) -> np.ndarray:
    """Bytes that tell where the player goes next, such as the phase of a jump, at little cost in states.

    Without them a plan mistakes a deadly fall for a jump through the same spot. Only the first `steps` count.
    """
    rows = play.sources[: min(steps, MOTION_STEPS)]
    obs, action, died = play.states[rows], play.steps["action"][rows], play.steps["life_lost"][rows]
    moves = (play.states[rows + 1] - obs)[:, coordinates]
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
            affordable = 1 < growth <= MOTION_GROWTH and finer.max() < len(obs) / LEAST_VISITS
            if affordable and (gain := np.log(predict(finer, by_place)).mean() - fit) >= MOTION_GAIN:
                trials.append((gain / np.log(growth + 0.1), byte, finer))
        if not trials:
            break
        _, byte, state = max(trials)
        chosen.append(byte)
    return np.array(chosen, np.int64)
