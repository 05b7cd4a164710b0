"""When to wait. A gate that opens and shuts, or an enemy on patrol, follows some byte of the RAM: its room's clock."""

from typing import NamedTuple

import numpy as np

from ..compiled import compiled
from ..features.maps import UNKNOWN
from ..options import PHASES
from .atlas import Atlas
from .layers import Layers

SPOT = 2  # the width of a cell that has a risk of its own
SAMPLE = 8000  # the most steps of a room from which its clock is found
LEAST_DEATHS = 8
LEAST_GAIN = 6.0  # nats of held-out likelihood that a clock must add
TICKING = 0.5  # the least share of steps at which the player stands and it is about to change
NOTICE = 6  # steps by which it must foretell a death, unlike a byte that only says that a gate is shut
FITS = 4  # rounds of fitting the risk as a factor for the spot times one for the phase
PRIOR = 3.0  # visits that this product is worth
RESTFUL = 0.1  # the most risk, in any phase, of a place to wait in
BEYOND = 5  # steps for which a goal must stay safe, so that there is time to explore past it
LOOK_AHEAD = 16  # steps
WORTH_WAITING = 0.7  # an option waits where its chance is below this share of the best phase's
SHIFTS = 4  # a phase is five neighboring bits of a byte


class Clocks(NamedTuple):
    bit: np.ndarray  # [rooms], the lowest bit of the phase, counted through the RAM
    following: np.ndarray  # [rooms, phases], the likeliest next phase; -1 for one that was not seen
    spot: np.ndarray  # [places]
    risk: np.ndarray  # [spots, phases], the chance that a move towards the spot is fatal
    restful: np.ndarray  # [places], whether it is safe in every phase


def find_clocks(atlas: Atlas) -> Clocks:
    states, rooms = atlas.play.states, atlas.room.max() + 1
    spot_of = atlas.group(SPOT)[1]
    # A hit stops the player short, so a risk belongs to the spot that the move was heading for.
    heading = atlas.likeliest[atlas.place[:-1], atlas.play.steps["action"][:-1]]
    spot = spot_of[np.where(heading == UNKNOWN, atlas.place[1:], heading)]
    hit, living = atlas.deaths.hit, atlas.acted & ~atlas.deaths.scene
    deaths = np.bincount(spot[hit], minlength=spot_of.max() + 1)
    exposed = np.flatnonzero(living & (deaths[spot] > 0))
    standing = np.flatnonzero(living & ~hit & ~atlas.moved)
    room_of_exposed, room_of_standing = atlas.room[atlas.place[exposed]], atlas.room[atlas.place[standing]]

    bit, following, risk = np.zeros(rooms, np.int16), np.full((rooms, PHASES), -1), np.zeros((len(deaths), PHASES))
    for room in np.flatnonzero(np.bincount(room_of_exposed, hit[exposed]) >= LEAST_DEATHS):
        steps, still = exposed[room_of_exposed == room], _sample(standing[room_of_standing == room], SAMPLE // 4)
        soon = (still + NOTICE).clip(max=len(states) - 1)
        ticking = np.flatnonzero((states[still] != states[soon]).sum(axis=0) > TICKING * len(still))
        ticking = np.array([byte for byte in ticking if _is_regular(states[still, byte], states[still + 1, byte])], int)
        spots, at = np.unique(spot[steps], return_inverse=True)
        some = _sample(np.arange(len(steps)), SAMPLE)
        columns = np.ascontiguousarray(states[steps[some] - NOTICE][:, ticking].T)
        gains = _gains(columns, at[some], hit[steps[some]], len(spots))
        if gains.max(initial=0) >= LEAST_GAIN:
            column, shift = np.unravel_index(gains.argmax(), gains.shape)
            before, after, phase = ((states[i, ticking[column]] >> shift) % PHASES for i in (still, still + 1, steps))
            moves = np.bincount(before.astype(int) * PHASES + after, minlength=PHASES**2).reshape(PHASES, PHASES)
            bit[room] = 8 * ticking[column] + shift
            following[room] = np.where(moves.any(axis=1), moves.argmax(axis=1), -1)
            risk[spots] = _risks(phase, at, hit[steps], len(spots))
    return Clocks(bit, following, spot_of, risk, (risk.max(axis=1) < RESTFUL)[spot_of])


def waits(
    atlas: Atlas, clocks: Clocks, actions: np.ndarray, values: np.ndarray, layers: Layers | None = None
) -> np.ndarray:
    """[states, options]: a bit for each phase in which the option had better stand than go on.

    Without `layers`, the states are the places.
    """
    place = layers.place if layers else np.arange(len(values))
    heading = atlas.likeliest[place[:, None], actions]
    onward = layers.state(layers.context[:, None], heading) if layers else heading
    onward = np.where((values > 0) & (heading != UNKNOWN), onward, np.arange(len(values))[:, None])
    resting = atlas.can_stand & clocks.restful
    return _waits(onward, place, atlas.room, resting, clocks.following, clocks.spot, clocks.risk)


def _is_regular(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether a byte runs through many values by small steps, as a counter or a coordinate does."""
    return len(np.unique(before)) >= PHASES // 2 and bool((np.abs((after - before).view(np.int8)) <= 16).mean() > 0.8)


def _sample(rows: np.ndarray, size: int) -> np.ndarray:
    return rows[:: 1 + len(rows) // size]


@compiled
def _fit(phase: np.ndarray, spot: np.ndarray, died: np.ndarray, spots: int) -> tuple[np.ndarray, ...]:
    """Each spot's rate of death, the deaths in each phase, and those that the rates make due there."""
    at_spot, in_phase = np.bincount(spot, died, spots), np.bincount(phase, died, PHASES)
    factor, rate, due = np.ones(PHASES), np.zeros(spots), np.zeros(PHASES)
    for _ in range(FITS):
        exposure, due = np.ones(spots), np.zeros(PHASES)
        for step in range(len(phase)):
            exposure[spot[step]] += factor[phase[step]]
        rate = at_spot / exposure
        for step in range(len(phase)):
            due[phase[step]] += rate[spot[step]]
        factor = (in_phase + 0.5) / (due + 0.5)
    return rate, in_phase, due


def _risks(phase: np.ndarray, spot: np.ndarray, died: np.ndarray, spots: int) -> np.ndarray:
    """[spots, phases]. Where a pair has few visits, its risk is the spot's times the phase's."""
    rate, in_phase, due = _fit(phase, spot, died, spots)
    prior = np.outer(rate, (in_phase + 0.5) / (due + 0.5)).clip(max=0.95)
    visits, deaths = (np.bincount(spot * PHASES + phase, n, prior.size).reshape(prior.shape) for n in (None, died))
    return (deaths + PRIOR * prior) / (visits + PRIOR)


@compiled
def _gains(columns: np.ndarray, spot: np.ndarray, died: np.ndarray, spots: int) -> np.ndarray:
    """[columns, shifts]: by how much each phase makes `_risks` better on each step, fitted without that step."""
    likelihood, counts = np.zeros((len(columns), SHIFTS + 1)), np.zeros((spots, PHASES, 2), np.int32)
    for column in range(len(columns)):
        for shift in range(SHIFTS + 1):
            phase = (columns[column] >> (shift if shift < SHIFTS else 8)) % PHASES
            rate, in_phase, due = _fit(phase, spot, died, spots)
            for step in range(len(spot)):
                counts[spot[step], phase[step], int(died[step])] += 1
            # Each pair of spot and phase is taken at its first step, and cleared.
            for step in range(len(spot)):
                s, p = spot[step], phase[step]
                lived, deaths = counts[s, p, 0], counts[s, p, 1]
                for outcome, count in enumerate((lived, deaths)):
                    if count:
                        prior = min(rate[s] * (in_phase[p] - outcome + 0.5) / (due[p] + 0.5), 0.95)
                        risk = (deaths - outcome + PRIOR * prior) / (lived + deaths - 1 + PRIOR)
                        likelihood[column, shift] += count * np.log(risk if outcome else 1 - risk)
                        counts[s, p, outcome] = 0
    return likelihood[:, :SHIFTS] - likelihood[:, SHIFTS:]


@compiled
def _waits(
    onward: np.ndarray,
    place: np.ndarray,
    room: np.ndarray,
    resting: np.ndarray,
    following: np.ndarray,
    spot: np.ndarray,
    risk: np.ndarray,
) -> np.ndarray:
    """Follows each option from each resting place to the next, once for every phase in which it could set out."""
    masks, chance, phase = np.zeros(onward.shape, np.uint32), np.empty(PHASES), np.empty(PHASES, np.int64)
    for start in range(len(onward)):
        here = room[place[start]]
        for option in range(onward.shape[1] if resting[place[start]] else 0):
            state, beyond = start, 0
            if resting[place[onward[start, option]]] or following[here].max() < 0:
                continue
            for first in range(PHASES):
                chance[first], phase[first] = following[here, first] >= 0, first
            for _ in range(LOOK_AHEAD):
                state, last = onward[state, option], state
                beyond += state == last
                if beyond > BEYOND or resting[place[state]] or room[place[state]] != here:
                    break
                for first in range(PHASES):
                    chance[first] *= 1 - risk[spot[place[state]], phase[first]]
                    phase[first] = max(following[here, phase[first]], 0)
            least = WORTH_WAITING * chance.max()
            for first in range(PHASES):
                masks[start, option] |= (chance[first] < least and following[here, first] >= 0) << first
    return masks
