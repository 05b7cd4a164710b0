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
TICKING = 0.2  # the least share of steps in which it changes while the player stands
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
    risk: np.ndarray  # [places, phases], the chance that a move towards the place is fatal


def find_clocks(atlas: Atlas) -> Clocks:
    states, rooms = atlas.play.states, atlas.room.max() + 1
    spot_of = atlas.group(SPOT)[1]
    # A hit stops the player short, so a risk belongs to the spot that the move was heading for.
    heading = atlas.likeliest[atlas.place[:-1], atlas.play.steps["action"][:-1]]
    spot, position = spot_of[np.where(heading == UNKNOWN, atlas.place[1:], heading)], atlas.position[atlas.place]
    hit, living = atlas.deaths.hit, atlas.acted & ~atlas.deaths.scene
    deaths = np.bincount(spot[hit], minlength=spot_of.max() + 1)
    exposed = np.flatnonzero(living & (deaths[spot] > 0))
    standing = np.flatnonzero(living & ~hit & (position[1:] == position[:-1]))
    room_of_exposed, room_of_standing = atlas.room[atlas.place[exposed]], atlas.room[atlas.place[standing]]

    bit, following, risk = np.zeros(rooms, np.int16), np.full((rooms, PHASES), -1), np.zeros((len(deaths), PHASES))
    for room in np.flatnonzero(np.bincount(room_of_exposed, hit[exposed]) >= LEAST_DEATHS):
        steps, still = exposed[room_of_exposed == room], _sample(standing[room_of_standing == room], SAMPLE // 4)
        ticking = np.flatnonzero((states[still] != states[still + 1]).sum(axis=0) > TICKING * len(still))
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
    return Clocks(bit, following, risk[spot_of])


def waits(layers: Layers, clocks: Clocks, actions: np.ndarray, values: np.ndarray) -> np.ndarray:
    """[states, options]: a bit for each phase in which the option had better stand than go on."""
    atlas = layers.atlas
    heading = atlas.likeliest[layers.place[:, None], actions]
    onward = layers.state(layers.context[:, None], heading)
    onward = np.where((values > 0) & (heading != UNKNOWN), onward, np.arange(len(values))[:, None])
    resting = atlas.can_stand & (clocks.risk.max(axis=1) < RESTFUL)
    return _waits(onward, layers.place, atlas.room, resting, clocks.following, clocks.risk)


def _is_regular(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether a byte runs through many values by small steps, as a counter or a coordinate does."""
    return len(np.unique(before)) >= PHASES // 2 and bool((np.abs((after - before).view(np.int8)) <= 16).mean() > 0.8)


def _sample(rows: np.ndarray, size: int) -> np.ndarray:
    return rows[:: 1 + len(rows) // size]


@compiled
def _fit(phase: np.ndarray, spot: np.ndarray, died: np.ndarray, spots: int) -> tuple[np.ndarray, ...]:
    """Visits and deaths by spot and phase, each spot's rate of death, and the deaths that those make due by phase."""
    visits, deaths = np.zeros((spots, PHASES)), np.zeros((spots, PHASES))
    for step in range(len(phase)):
        visits[spot[step], phase[step]] += 1
        deaths[spot[step], phase[step]] += died[step]
    factor, rate, due = np.ones(PHASES), np.zeros(spots), np.zeros(PHASES)
    for _ in range(FITS):
        rate = deaths.sum(axis=1) / ((visits * factor).sum(axis=1) + 1)
        due = (visits * rate.reshape(-1, 1)).sum(axis=0)
        factor = (deaths.sum(axis=0) + 0.5) / (due + 0.5)
    return visits, deaths, rate, due


def _risks(phase: np.ndarray, spot: np.ndarray, died: np.ndarray, spots: int) -> np.ndarray:
    """[spots, phases]. Where a pair has few visits, its risk is the spot's times the phase's."""
    visits, deaths, rate, due = _fit(phase, spot, died, spots)
    prior = np.outer(rate, (deaths.sum(axis=0) + 0.5) / (due + 0.5)).clip(max=0.95)
    return (deaths + PRIOR * prior) / (visits + PRIOR)


@compiled
def _gains(columns: np.ndarray, spot: np.ndarray, died: np.ndarray, spots: int) -> np.ndarray:
    """[columns, shifts]: by how much each phase makes `_risks` better on each step, fitted without that step."""
    likelihood = np.zeros((len(columns), SHIFTS + 1))
    for column in range(len(columns)):
        for shift in range(SHIFTS + 1):
            phase = (columns[column] >> (shift if shift < SHIFTS else 8)) % PHASES
            visits, deaths, rate, due = _fit(phase, spot, died, spots)
            in_phase = deaths.sum(axis=0)
            for s in range(spots):
                for p in range(PHASES):
                    for outcome, count in enumerate((visits[s, p] - deaths[s, p], deaths[s, p])):
                        if count:
                            prior = min(rate[s] * (in_phase[p] - outcome + 0.5) / (due[p] + 0.5), 0.95)
                            risk = (deaths[s, p] - outcome + PRIOR * prior) / (visits[s, p] - 1 + PRIOR)
                            likelihood[column, shift] += count * np.log(risk if outcome else 1 - risk)
    return likelihood[:, :SHIFTS] - likelihood[:, SHIFTS:]


@compiled
def _waits(
    onward: np.ndarray,
    place: np.ndarray,
    room: np.ndarray,
    resting: np.ndarray,
    following: np.ndarray,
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
                    chance[first] *= 1 - risk[place[state], phase[first]]
                    phase[first] = max(following[here, phase[first]], 0)
            least = WORTH_WAITING * chance.max()
            for first in range(PHASES):
                masks[start, option] |= (chance[first] < least and following[here, first] >= 0) << first
    return masks
