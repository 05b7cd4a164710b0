"""The atlas in each context, as one model to plan on."""

from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import ranges
from ..features.maps import UNKNOWN
from ..ram.cell_counts import REGION, cells_in, example_of_each
from .atlas import BORROWED, NEAR, NOTHING, WHOLE_ROOM, Atlas
from .doors import ANY, Contexts, context_after, trust
from .places import LayeredPlaces
from .planning import TabularModel

LAYERED_STATES = 50_000  # the most states of all layers together
RECENT = 4000  # steps. Layers are kept by how much they were played, and older play counts for ever less
FRESH = 1e-3  # what a well-known place is worth in a new context, beside a new place


class Layers:
    """`progress` names the bytes that make a context. Doomed places have no copies."""

    def __init__(self, atlas: Atlas, progress: np.ndarray) -> None:
        self.atlas, states, room = atlas, atlas.play.states, atlas.room
        living = np.flatnonzero(~atlas.doomed)
        living, sizes = living[np.argsort(room[living], kind="stable")], np.bincount(room, ~atlas.doomed).astype(int)
        first, self._rank = sizes.cumsum() - sizes, np.full(len(room), UNKNOWN, np.int32)
        self._rank[living] = np.arange(len(living)) - first[room[living]]

        self._seen, layer = cells_in(states, atlas.cells, atlas.between_rooms, width=WHOLE_ROOM, context=progress)
        examples = example_of_each(states, layer)
        room_of = room[atlas.places.index(examples)]
        kept = np.argsort(-np.bincount(layer, 1 / (RECENT + np.arange(len(layer))[::-1])), kind="stable")
        kept = np.sort(kept[(sizes[room_of[kept]].cumsum() <= LAYERED_STATES) & (len(progress) > 0)])

        found = cells_in(examples, atlas.cells, width=WHOLE_ROOM, room=NOTHING, context=progress)[1]
        used, example = np.unique(found[kept], return_index=True)
        context_of = np.where(np.isin(found, used), 1 + np.searchsorted(used, found), ANY).astype(np.int32)
        self._contexts = Contexts(progress, examples[np.append(0, kept[example])][:, progress], context_of[layer])

        lengths = sizes[room_of[kept]]
        self._offset, self._offsets = np.full(self._seen.size, UNKNOWN), np.full((len(used) + 1, len(sizes)), UNKNOWN)
        self._offset[kept] = self._offsets[context_of[kept], room_of[kept]] = len(room) + lengths.cumsum() - lengths
        # The place and the context of each state of the plan.
        self.place = np.append(np.arange(len(room)), living[ranges(first[room_of[kept]], lengths)])
        self.context = np.append(np.full(len(room), ANY), np.repeat(context_of[kept], lengths))

    def state(self, context: np.ndarray, place: np.ndarray) -> np.ndarray:
        offset, rank = self._offsets[context, self.atlas.room[place]], self._rank[place]
        return np.where((offset == UNKNOWN) | (rank == UNKNOWN), place, offset + rank)

    @cached_property
    def table(self) -> LayeredPlaces:
        atlas = self.atlas
        groups = (NEAR, True), (atlas.cells.width, False)
        lookups = [atlas.places, *(atlas.group(*group)[0] for group in groups)]
        stand_ins = [np.arange(atlas.places.size, dtype=np.int32), *(atlas.best_known(*group) for group in groups)]
        return LayeredPlaces(lookups, stand_ins, self._rank, self._seen, self._offset, len(self.place))

    def model(self, scepticism: float) -> TabularModel:
        """Each state has its place's moves. One that is shut in the state's context stays where it is."""
        atlas, moves = self.atlas, self.atlas.moves(scepticism)
        first = np.searchsorted(moves.state, np.arange(atlas.places.size + 1))
        counts = np.diff(first)[self.place]
        pair, state = ranges(first[self.place], counts), np.repeat(np.arange(len(self.place)), counts)
        rows = moves.continuing[pair]
        source, cell = np.repeat(state, np.diff(rows.indptr)), atlas.cell[rows.indices]
        context = context_after(atlas, self._contexts)[self.context[source], atlas.position[rows.indices]]
        shut = context == UNKNOWN
        target = np.where(shut, source, self.state(context, rows.indices))
        entering = ~shut & (cell != atlas.cell[self.place[source]])
        chance = rows.data * np.where(entering, trust(atlas, self._contexts)[context, cell], 1)
        shape = len(pair), len(self.place)
        outcomes = sparse.csr_array((chance, target, rows.indptr), shape), sparse.csr_array(shape), moves.failing[pair]
        return TabularModel(state, moves.action[pair], moves.tries[pair], *outcomes)

    def starts(self) -> np.ndarray:
        """The states of the first, random play, but for those of a death."""
        atlas, steps = self.atlas, self.atlas.play.before_options
        return self.state(self._contexts.of_states[:steps], atlas.place[:steps])[~atlas.dying[:steps]]

    def real_actions(self, actions: np.ndarray) -> np.ndarray:
        stand_in = self.state(self.context, self.atlas.stand_in[self.place])
        return np.where(actions == BORROWED, actions[stand_in], actions).clip(0)

    def best_known_in_cell(self) -> np.ndarray:
        """For each state, the one of its cell and context that was most often tried and survived."""
        return self.state(self.context, self.table.stand_ins[-1][self.atlas.cell[self.place]])

    def freshness(self) -> np.ndarray:
        """For each state, the factor by which it is newer in its context than its place is.

        Visits count under the rarest single byte of a context, so that a new combination of known values is known.
        """
        atlas, contexts, factor = self.atlas, self._contexts, np.ones(len(self.place))
        entered = np.flatnonzero(np.diff(atlas.cell_at, prepend=-1))
        values = atlas.play.states[entered[:, None], contexts.addresses].T.astype(int)
        for width in atlas.cells.width, REGION * atlas.cells.width, WHOLE_ROOM:
            group = atlas.group(width)[1]
            at, size = group[atlas.place[entered]], group.max() + 1
            visits = np.bincount(at, minlength=size)
            rarest = np.tile(visits, (len(contexts.values), 1))
            for value, of_contexts in zip(values, contexts.values[1:].T, strict=True):
                counts = np.bincount(value * size + at, minlength=256 * size).reshape(256, size)
                rarest[1:] = np.minimum(rarest[1:], counts[of_contexts])
            factor *= (((1 + visits) / (1 + rarest)) ** (2 / 3))[self.context, group[self.place]]
        return 1 + FRESH * factor
