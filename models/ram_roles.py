"""Finds, from play alone, which RAM bytes say where the player is, in what context, and how it is moving."""

import numpy as np

from .transitions import NO_ACTION, NO_OPTION, Transitions

SMALL_STEP = 12  # a coordinate moves by at most this much in a step, except between rooms
COORDINATE_VALUES = 16  # fewer values suggest a direction or an animation frame

RARE = 0.02  # the most changes for each step that a context byte may make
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


def context_bytes(transitions: Transitions, coordinates: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Bytes that the player changes by going somewhere: the room, what is carried, which doors are open.

    They change rarely, in particular places (unlike clocks), for long, and not because a life was lost. A
    change either moves the player across the screen (a room), or is not repeated in the episode (progress).
    `place` numbers the coarse position in each state.
    """
    states, steps = transitions.states, transitions.steps
    order = np.argsort(steps["game"], kind="stable")
    steps, place, position = steps[order], place[order], states[:, coordinates][order].astype(np.int16)
    ended = steps["terminated"] | steps["truncated"]
    # An episode's last state follows the step that ended it.
    starts_episode = np.append([True, False], ended[:-2]) | np.append(True, np.diff(steps["game"]) != 0)
    episode = starts_episode.cumsum()
    before, after = DYING
    deaths = np.cumsum(steps["life_lost"] | steps["terminated"])
    padded = np.pad(deaths, (after, before), "edge")
    dying = padded[after + before :] > padded[: len(deaths)]
    jumps = np.abs(np.diff(position, axis=0)).max(axis=1) > 2 * SMALL_STEP
    visits = np.bincount(place)
    before_options = order < np.append(transitions.steps["option"] != NO_OPTION, True).argmax()

    ranked = []
    for byte in np.setdiff1d(_rarely_changing(transitions), coordinates):
        column = states[:, byte][order]
        runs = np.flatnonzero(starts_episode | np.append(True, column[1:] != column[:-1]))
        changes, lengths = runs[~starts_episode[runs]] - 1, np.diff(runs, append=len(column))
        unusual = column[runs] != np.bincount(column[runs], lengths).argmax()
        chance_there = np.median(np.bincount(place[changes])[place[changes]] / visits[place[changes]])
        is_room = jumps[changes].mean() >= 0.5
        by_chance = changes[before_options[changes]]
        if len(by_chance) >= ROUTINE and (not is_room or dying[by_chance].mean() >= 0.6):
            continue
        entries = episode[runs[unusual]] * 256 + column[runs[unusual]]
        if (
            chance_there >= PLACE_BOUND * len(changes) / len(column)
            and lengths[unusual & (lengths >= LASTING)].sum() >= lengths[unusual].sum() / 2
            and dying[changes].mean() < 0.8
            and (is_room or len(entries) <= 1.2 * len(np.unique(entries)))
        ):
            ranked.append((not is_room, len(changes), byte, runs))
    if not ranked:
        return np.empty(0, np.int64)

    # Contexts change only with these bytes, so one state stands for each stretch between changes.
    stretches = np.unique(np.concatenate([runs for *_, runs in ranked]))
    lengths, episode = np.diff(stretches, append=len(order)), episode[stretches]
    context, chosen = np.zeros(len(stretches), np.int64), []
    for _, _, byte, _ in sorted(ranked, key=lambda candidate: candidate[:3]):
        refined = _combinations(context, states[order[stretches], byte])
        episodes_with = np.bincount(refined[np.unique(_combinations(refined, episode), return_index=True)[1]])
        # Contexts that are never seen again teach nothing, and would make every step look new.
        if refined.max() > context.max() and lengths[episodes_with[refined] == 1].sum() <= ONE_OFF * len(order):
            context = refined
            chosen.append(byte)
    return np.array(chosen, np.int64)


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
