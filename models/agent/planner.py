"""From all the play so far to plans."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..ram.cells import Cells
from ..tabular.atlas import Atlas
from ..tabular.timing import find_clocks, waits
from ..transitions import NO_ACTION, Transitions
from .plan import Plan
from .prizes import NO_PRIZE, Ledger, find_prizes
from .ways import Moves

CELL_WIDTH = 8  # of the cells by which danger is judged
LEAST_SHARE = 0.02  # of an episode's score, below which a prize is not worth a detour
WAYS = (4, 40)  # the limit on a plan's distinct prizes lies between these,
WORK = 4_000_000  # and is this over the number of distinct moves, so that planning stays quick
BURST = 6  # payments fewer steps apart are one prize, such as a bonus that is counted up
HAULS = 200  # of the richest episodes, that may become itineraries
BRANCHING = 0.3  # the share of episodes that explore from part-way along a lesser itinerary
VENTURING = 0.25  # the share that first try for one more known prize


class Planner:
    """`like` names the bytes that make a place. `play` has whole episodes, each in one piece."""

    def __init__(self, play: Transitions, reward: np.ndarray, like: Cells, actions: int) -> None:
        atlas = Atlas(play, replace(like, width=CELL_WIDTH), like.context, actions, lives=True, least_chance=0)
        self._places, place, self._clocks = atlas.places, atlas.place, find_clocks(atlas)
        self._atlas = atlas
        cost = -reward.clip(max=0) / max(reward.max(), 1)
        self._moves, self._actions = Moves(place, play.steps, cost, atlas.danger, actions), actions
        paid = np.flatnonzero(reward > 0)
        paid = paid[np.diff(paid, prepend=-BURST) >= BURST]
        self._prize = np.full(len(reward), NO_PRIZE, np.int32)
        self.prizes, self._prize[paid] = find_prizes(play.states[paid], reward[paid], like.coordinates, like.room)
        starts = np.roll(play.steps["action"] == NO_ACTION, 1)
        self.ledger = Ledger(self._prize, starts, len(self.prizes))
        self._ways: dict[int, tuple[np.ndarray, ...]] = {}

    def best_plan(self) -> Plan:
        return self._plan(self._itineraries[0])

    def detour(self, rng: np.random.Generator) -> Plan | None:
        """At times, another plan from whose end to explore: the best may have spent a key on the wrong door."""
        itinerary = best = self._itineraries[0]
        if rng.random() < BRANCHING:
            itinerary = self._itineraries[min(rng.geometric(0.4), len(self._itineraries)) - 1]
            itinerary = itinerary[: rng.integers(len(itinerary) + 1)]
        if rng.random() < VENTURING and len(offered := self.ledger.next_prizes(itinerary)):
            size = self.prizes.size[offered].astype(float)
            itinerary = [*itinerary, int(rng.choice(offered, p=size / size.sum()))]
        return None if itinerary == best else self._plan(itinerary)

    @cached_property
    def _itineraries(self) -> list[list[int]]:
        """What the episodes collected, the richest first."""
        size = self.prizes.size
        hauls = sorted(self.ledger.hauls[::-1], key=lambda haul: -size[haul].sum())[:HAULS]
        pruned = dict.fromkeys(tuple(self.ledger.worthwhile(haul, size, LEAST_SHARE)) for haul in hauls)
        return sorted(map(list, pruned), key=lambda haul: -size[haul].sum())

    def _plan(self, itinerary: list[int]) -> Plan:
        distinct = list(dict.fromkeys(itinerary))[: np.clip(WORK // len(self._moves), *WAYS)]
        itinerary = [prize for prize in itinerary if prize in distinct]
        ways = [self._way_to(prize) for prize in distinct]
        shape = len(ways), self._places.size
        actions, values, masks = (np.array([way[part] for way in ways]).reshape(shape) for part in range(3))
        rows = np.array([distinct.index(prize) for prize in itinerary], int)
        timing = self._clocks.bit[self._atlas.room], masks
        return Plan(self._places, self.prizes, np.array(itinerary, int), rows, actions, values, self._actions, *timing)

    def _way_to(self, prize: int) -> tuple[np.ndarray, ...]:
        if prize not in self._ways:
            actions, values = self._moves.way_to(self._prize == prize, self.ledger.on_offer(prize))
            masks = waits(self._atlas, self._clocks, actions[:, None], values[:, None])[:, 0]
            self._ways[prize] = actions, values, masks
        return self._ways[prize]
