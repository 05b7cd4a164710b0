"""How contexts differ. A move is believed to work in all of them, until play shows a door or a thing to take."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..features.maps import UNKNOWN
from .atlas import Atlas

ANY = 0  # the number of every context that has no layer
REFUTED = 3.0  # arrivals that were due in a cell and never came, after which its unseen positions are shut
AHEAD = 5  # cells behind a door that count as open to the context before it


class Contexts(NamedTuple):
    addresses: np.ndarray
    values: np.ndarray  # [contexts, addresses]; the row of ANY means nothing
    of_states: np.ndarray  # the context in each state of the play


def context_after(atlas: Atlas, contexts: Contexts) -> np.ndarray:
    """[contexts, positions]: the context after arriving there, or UNKNOWN where the way has proved shut."""
    context, position = contexts.of_states, atlas.position_at
    shape = len(contexts.values), int(atlas.position.max()) + 1
    # A stay at one position counts as a whole, since taking a key may freeze the game for a while.
    ends = np.flatnonzero(np.append(atlas.moved | ~atlas.acted, True))
    walked = atlas.acted[ends[:-1]] & ~atlas.dying[ends[1:]]
    left, stayed = ends[:-1][walked], ends[1:][walked]
    before, after, where = context[left], context[stayed], position[stayed]
    reached = np.zeros(shape, bool)
    reached[before, where] = True
    table = np.repeat(np.arange(shape[0], dtype=np.int32)[:, None], shape[1], axis=1)

    # What changed another context there will change this one too, if most of the bytes concerned are alike.
    old, new = (atlas.play.states[rows[:, None], contexts.addresses] for rows in (left, stayed))
    events = np.flatnonzero((old != new).any(axis=1))
    changed = old[events] != new[events]
    alike, event = np.nonzero(
        2 * ((contexts.values[:, None] == old[events]) & changed).sum(axis=2) > changed.sum(axis=1)
    )
    table[alike, where[events[event]]] = np.where(reached[alike, where[events[event]]], alike, ANY)

    arrival, switched = np.ravel_multi_index((before, where), shape), (before != after) & (before != ANY)
    usual = switched & (2 * np.bincount(arrival, switched) >= np.bincount(arrival))[arrival]
    table[before[usual], where[usual]] = after[usual]
    reached[context, position] = True
    return np.where(_refuted(atlas, context, ~reached), UNKNOWN, table)


def trust(atlas: Atlas, contexts: Contexts) -> np.ndarray:
    """[contexts, cells]: the chance that a cell can be entered, before anyone has tried.

    It is low where some byte's value was never seen in the cell, for all the play beside it.
    """
    states, cell, cells = atlas.play.states, atlas.cell_at, int(atlas.cell.max()) + 1
    moved = np.flatnonzero((cell[1:] != cell[:-1]) & atlas.acted & ~atlas.died)
    edges, counts = np.unique(cell[moved].astype(int) * cells + cell[moved + 1], return_counts=True)
    source, target = np.divmod(edges, cells)
    into = sparse.csr_array((np.ones(len(edges)), (np.arange(len(edges)), target)), (len(edges), cells))
    life, hits = np.cumsum(~atlas.acted | atlas.deaths.put_back)[moved], np.flatnonzero(atlas.deaths.hit)
    due = np.zeros((len(contexts.values), cells))
    for address, wanted in zip(contexts.addresses, contexts.values[1:].T, strict=True):
        value = states[:, address].astype(int)
        steps = np.bincount(value * cells + cell, minlength=256 * cells).reshape(256, cells)
        reached, deadly, seen = steps > 0, np.zeros(steps.shape, bool), np.flatnonzero(steps.any(axis=1))
        for lag in range(min(AHEAD, len(moved))):
            first = np.flatnonzero(life[lag:] == life[: len(life) - lag])
            reached[value[moved[first]], cell[moved[first + lag] + 1]] = True
        # An enemy in the way is no shut door.
        deadly[value[hits], cell[hits]] = deadly[value[hits], cell[hits + 1]] = True
        rate = counts / (1 + (steps[seen][:, source] * (steps[seen][:, target] > 0)).sum(axis=0))
        expected = np.asarray(((steps * ~deadly)[wanted][:, source] * rate) @ into)
        due[1:] = np.maximum(due[1:], expected * ~reached[wanted])
    chance = 1 / (1 + due / 2)
    chance[ANY] = chance.mean(axis=0)
    return chance


def _refuted(atlas: Atlas, context: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """Of the `unseen` [contexts, positions], those in a cell where the moves made should have led to some of them."""
    model, steps = atlas.model, np.flatnonzero(atlas.acted & (context[:-1] != ANY) & ~atlas.dying[1:])
    pair_of = np.zeros((atlas.places.size, atlas.actions), np.int32)
    pair_of[model.state, model.action] = np.arange(len(model.state))
    pair = pair_of[atlas.place[steps], atlas.play.steps["action"][steps]]
    tries = sparse.csr_array((np.ones(len(steps)), (context[steps], pair)), (len(unseen), len(model.state)))
    due = sparse.coo_array(tries @ model.continuing)
    unmet, cell = np.zeros((len(unseen), atlas.cell.max() + 1)), np.empty(unseen.shape[1], int)
    np.add.at(unmet, (due.row, atlas.cell[due.col]), due.data * unseen[due.row, atlas.position[due.col]])
    cell[atlas.position] = atlas.cell
    return unseen & (unmet[:, cell] >= REFUTED)
