"""Finds, from play alone, which RAM bytes say where the player is, in what context, and how it is moving."""

from dataclasses import dataclass

import numpy as np

from .transitions import NO_ACTION, NO_OPTION, Transitions

SMALL_STEP = 12  # a coordinate moves by at most this much in a step, except between rooms
JUMP = 2 * SMALL_STEP
COORDINATE_VALUES = 16  # fewer values suggest a direction or an animation frame

RARE = 0.05  # the most changes for each step that a context byte may make
PLACE_BOUND = 3  # how many times likelier than elsewhere its change must be in the places where it happens
LASTING = 50  # steps for which its unusual values typically hold
DYING = (4, 32)  # steps before and after a lost life that belong to it
ROUTINE = 5  # changes in the first, random play from which a byte is no sign of progress
ONE_OFF = 0.1  # the largest share of steps that may be spent in contexts of a single episode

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


def context_bytes(
    transitions: Transitions, coordinates: np.ndarray, place: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The byte that numbers the room, if any, and those that mark progress: things taken, doors opened.

    Both change rarely, in particular places (unlike clocks), and not because a life was lost. `place`
    numbers the coarse position in each state.
    """
    play = _Episodes(transitions, coordinates, place)
    histories = [play.history(byte) for byte in np.setdiff1d(_rarely_changing(transitions), coordinates)]
    candidates = [byte for byte in histories if byte.place_bound]

    # Many bytes change at some doors, and keep leftovers of earlier rooms. The room's number changes at all of
    # them and nowhere else, and has the most values.
    doors = [byte for byte in candidates if byte.jump_share >= 0.5 and byte.dying_share < 0.8]
    for measure, share in ("doors", 0.5), ("jump_share", 0.87), ("doors", 0.9):
        least = share * max((getattr(byte, measure) for byte in doors), default=0)
        doors = [byte for byte in doors if getattr(byte, measure) >= least]
    room = sorted(doors, key=lambda byte: (-byte.values, -byte.doors))[:1]

    progress = [
        byte
        for byte in candidates
        if byte.lasting and byte.jump_share < 0.2 and byte.dying_share < 0.6 and not (byte.repeats or byte.routine)
    ]
    progress.sort(key=lambda byte: len(byte.runs))
    return np.array([byte.address for byte in room], np.int64), play.revisited(room, progress)


@dataclass(frozen=True)
class _History:
    """How one byte changed."""

    address: int
    runs: np.ndarray  # where each stretch of one value begins
    values: int
    place_bound: bool
    lasting: bool
    repeats: bool  # it takes a value again within an episode
    routine: bool  # even the first, random play changes it often
    jump_share: float  # of its changes, those at which the player is moved across the screen
    dying_share: float  # those around a lost life
    doors: int  # changes at a jump, apart from those


class _Episodes:
    """The states with each episode in one piece, and what happened to the player after each."""

    def __init__(self, transitions: Transitions, coordinates: np.ndarray, place: np.ndarray) -> None:
        self._states, self._order = transitions.states, np.argsort(transitions.steps["game"], kind="stable")
        self._before_options = self._order < np.append(transitions.steps["option"] != NO_OPTION, True).argmax()
        steps, self._place, self._visits = transitions.steps[self._order], place[self._order], np.bincount(place)
        # An episode's last state follows the step that ended it.
        ended = np.append([True, False], (steps["terminated"] | steps["truncated"])[:-2])
        self._starts = ended | np.append(True, np.diff(steps["game"]) != 0)
        self._episode = self._starts.cumsum()
        before, after = DYING
        deaths = np.pad(np.cumsum(steps["life_lost"] | steps["terminated"]), (after, before), "edge")
        self._dying = deaths[after + before :] > deaths[: len(steps)]
        moves = [np.abs(np.diff(self._column(byte).astype(np.int16))) for byte in coordinates]
        jumps = (np.max(moves, axis=0) > JUMP) & ~self._starts[1:]
        # A game may take a few frames to set up a room.
        self._jumps = np.convolve(jumps, np.ones(5, np.int8), "same") > 0

    def history(self, address: int) -> _History:
        column = self._column(address)
        runs = np.flatnonzero(self._starts | np.append(True, column[1:] != column[:-1]))
        changes, lengths, values = runs[~self._starts[runs]] - 1, np.diff(runs, append=len(column)), column[runs]
        unusual = values != np.bincount(values, lengths).argmax()
        where, jumps, dying = self._place[changes], self._jumps[changes], self._dying[changes]
        chance_there = np.median(np.bincount(where)[where] / self._visits[where])
        entries = self._episode[runs[unusual]] * 256 + values[unusual]
        return _History(
            address,
            runs,
            values=len(np.unique(values)),
            place_bound=bool(chance_there >= PLACE_BOUND * len(changes) / len(column)),
            lasting=lengths[unusual & (lengths >= LASTING)].sum() >= lengths[unusual].sum() / 2,
            repeats=len(entries) > 1.2 * len(np.unique(entries)),
            routine=self._before_options[changes].sum() >= ROUTINE,
            jump_share=jumps.mean(),
            dying_share=dying.mean(),
            doors=(jumps & ~dying).sum(),
        )

    def revisited(self, given: list[_History], candidates: list[_History]) -> np.ndarray:
        """The candidates, in turn, that split contexts further without making too many that occur only once.

        Such contexts teach nothing, and would make every step look new.
        """
        # One state stands for each stretch between changes.
        stretches = np.unique(np.concatenate([[0], *(byte.runs for byte in given + candidates)]))
        lengths, episode = np.diff(stretches, append=len(self._order)), self._episode[stretches]
        states, context, chosen = self._states[self._order[stretches]], np.zeros(len(stretches), np.int64), []
        for byte in given:
            context = _combinations(context, states[:, byte.address])
        for byte in candidates:
            refined = _combinations(context, states[:, byte.address])
            episodes = np.bincount(refined[np.unique(_combinations(refined, episode), return_index=True)[1]])
            if refined.max() > context.max() and lengths[episodes[refined] == 1].sum() <= ONE_OFF * lengths.sum():
                context = refined
                chosen.append(byte.address)
        return np.array(chosen, np.int64)

    def _column(self, address: int) -> np.ndarray:
        return self._states[:, address][self._order]


def motion_bytes(play: Transitions, coordinates: np.ndarray) -> np.ndarray:
    """Bytes that tell where the player goes next, such as the phase of a jump, at little cost in states.

    Without them a plan mistakes a deadly fall for a jump through the same spot.
    """
    obs, action, died = play.obs[:MOTION_STEPS], play.action[:MOTION_STEPS], play.life_lost[:MOTION_STEPS]
    moves = (play.next_obs[:MOTION_STEPS] - obs)[:, coordinates]
    outcome = _combinations(_combinations(moves[:, 0], moves[:, -1]), died)

    def held_out(condition: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
        """Each outcome's frequency among the other steps with its condition, with one imagined step of prior."""
        joint = _combinations(condition, outcome)
        return (np.bincount(joint)[joint] - 1 + prior) / np.bincount(condition)[condition]

    def predict(state: np.ndarray, prior: np.ndarray) -> np.ndarray:
        return held_out(_combinations(state, action), held_out(state, prior))

    state = _combinations(obs[:, coordinates[0]], obs[:, coordinates[-1]])
    by_place = predict(state, held_out(action, 1e-3))
    chosen: list[int] = []
    while len(chosen) < MOTION_BYTES:
        fit, trials = np.log(predict(state, by_place)).mean(), []
        for byte in np.flatnonzero(np.ptp(obs, axis=0)):
            finer = _combinations(state, obs[:, byte])
            growth = (finer.max() + 1) / (state.max() + 1)
            if 1 < growth <= MOTION_GROWTH and (gain := np.log(predict(finer, by_place)).mean() - fit) >= MOTION_GAIN:
                trials.append((gain / np.log(growth + 0.1), byte, finer))
        if not trials:
            break
        _, byte, state = max(trials)
        chosen.append(byte)
    return np.array(chosen, np.int64)


def _rarely_changing(transitions: Transitions) -> np.ndarray:
    states, counts = transitions.states, np.zeros(transitions.states.shape[1], np.int64)
    moved = transitions.steps["action"] != NO_ACTION
    # Bytes add up fastest, and hold a count of 255.
    for start in range(0, len(states) - 1, 255 * 64):
        block = states[start : start + 255 * 64 + 1]
        changed = (block[1:] != block[:-1]).view(np.uint8)
        changed[~moved[start : start + len(changed)]] = 0
        changed = np.pad(changed, [(0, -len(changed) % 255), (0, 0)]) if len(changed) % 255 else changed
        counts += changed.reshape(255, -1, len(counts)).sum(axis=0, dtype=np.uint8).sum(axis=0, dtype=np.int64)
    return np.flatnonzero((counts > 0) & (counts < RARE * len(states)))


def _combinations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Numbers the distinct pairs in two columns of non-negative integers."""
    return np.unique(first.astype(np.int64) * (int(second.max()) + 1) + second, return_inverse=True)[1]
