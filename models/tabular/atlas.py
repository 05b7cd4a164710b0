"""What play has shown of a game's places, whatever the context in which they were seen."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..features.maps import UNKNOWN
from ..options import NOOP
from ..ram.cell_counts import cells_in, example_of_each
from ..ram.cells import Cells
from ..ram.rooms import between_rooms
from ..transitions import NO_ACTION, Transitions
from .deaths import find_deaths
from .planning import TabularModel, count_model, dying_steps, living_share, survival

WHOLE_ROOM = 256  # a cell of this width has no position
NEAR = 4  # the width of a group of places that can stand in for each other
BORROWED = -2  # the action "do as the place's stand-in does"
DOUBT = 0.1  # imagined failures that each move has besides its tries,
WARINESS = 2.0  # and so many more where every move into the cell was fatal
DOOMED = 0.02  # the safety below which a place is part of a death
NOTHING = np.empty(0, np.int64)


class Atlas:
    """`cells` name the position and the room, and `motion` the other bytes of a place.

    `place` numbers the place in each state of the play. `position`, `cell` and `room` number those of each place,
    and `position_at` and `cell_at` those of each state.
    """

    def __init__(
        self, play: Transitions, cells: Cells, motion: np.ndarray, actions: int, lives: bool, least_chance: float
    ) -> None:
        self.play, self.cells, self.motion, self.actions = play, cells, motion, actions
        self.between_rooms = between_rooms(play, cells)
        self.places, self.place = cells_in(play.states, cells, self.between_rooms, width=1, context=motion)
        self.examples = example_of_each(play.states, self.place)
        self._groups: dict[tuple[int, bool], tuple[Cells, np.ndarray]] = {}
        self.position, self.cell, self.room = (self.group(width)[1] for width in (1, cells.width, WHOLE_ROOM))
        self.position_at, self.cell_at = self.position[self.place], self.cell[self.place]
        self.moved = self.position_at[1:] != self.position_at[:-1]
        steps = play.steps[:-1]
        self.acted, self.died = steps["action"] != NO_ACTION, steps["life_lost"] & lives
        self.deaths = find_deaths(play, cells.coordinates, self.moved, self.died)
        self.dying = dying_steps(self.cell_at, self.died)
        # Whenever the counter drops, a way ends at the step that puts the player back.
        ending = steps["terminated"] | self.deaths.put_back
        moves = self.place[:-1], steps["action"], self.place[1:], ending, np.zeros_like(ending)
        self.model = count_model(*moves, (self.places.size, actions), least_chance)
        self.tries = np.bincount(self.model.state, self.model.tries, self.places.size)

    def group(self, width: int, motion: bool = False) -> tuple[Cells, np.ndarray]:
        """Coarser cells, and the one that each place is in."""
        if (width, motion) not in self._groups:
            context = self.motion if motion else NOTHING
            self._groups[width, motion] = cells_in(self.examples, self.cells, width=width, context=context)
        return self._groups[width, motion]

    def best_known(self, width: int, motion: bool = False) -> np.ndarray:
        """The place of each group that was most often tried and survived."""
        group = self.group(width, motion)[1]
        best = np.empty(group.max() + 1, np.int32)
        best[group[self._least_known_first]] = self._least_known_first
        return best

    @cached_property
    def _least_known_first(self) -> np.ndarray:
        return np.argsort(self.tries * self.safety, kind="stable")

    @cached_property
    def stand_in(self) -> np.ndarray:
        return self.best_known(NEAR, motion=True)[self.group(NEAR, motion=True)[1]]

    @cached_property
    def safety(self) -> np.ndarray:
        """How likely a player in each place is to live on. A deadly fall is rare for a reason, and no goal."""
        living = living_share(self.place, self.dying, self.places.size)
        return living * survival(replace(self.model, continuing=self.model.continuing @ sparse.diags_array(living)))

    @cached_property
    def doomed(self) -> np.ndarray:
        return self.safety < DOOMED

    @cached_property
    def can_stand(self) -> np.ndarray:
        """For each place, whether a no-op keeps the position. Places that move alike share their tries."""
        kind = np.unique(self.examples[:, self.motion] @ 256 ** np.arange(len(self.motion)), return_inverse=True)[1]
        idle = np.flatnonzero((self.play.steps["action"][:-1] == NOOP) & ~self.dying[:-1])
        place, size = self.place[idle], self.places.size
        stays, tries = np.bincount(place, ~self.moved[idle], size), np.bincount(place, minlength=size)
        alike = (np.bincount(kind, stays) / np.bincount(kind, tries).clip(1))[kind]
        return (stays + 4 * alike) / (tries + 4) > 0.4

    @cached_property
    def likeliest(self) -> np.ndarray:
        """[places, actions]: where a move most often led when the player lived on, or UNKNOWN."""
        model, outcomes = self.model, self.model.continuing.tocoo()
        order = np.argsort(outcomes.data, kind="stable")
        order = order[~self.doomed[outcomes.col[order]]]
        table = np.full((self.places.size, self.actions), UNKNOWN, np.int32)
        table[model.state[outcomes.row[order]], model.action[outcomes.row[order]]] = outcomes.col[order]
        return table

    def moves(self, scepticism: float) -> TabularModel:
        """The model to plan on: without doomed places, with doubt, and with a way from each place to its stand-in.

        `scepticism` is so many more imagined failures for a move with one try, and fades as tries grow.
        """
        model, places = self.model, self.places.size
        # Of the many ways past an enemy, some were lucky in their few tries.
        doubt = DOUBT + WARINESS * (model.continuing @ self.danger) + scepticism / model.tries
        doubted = sparse.diags_array(model.tries / (model.tries + doubt)) @ model.continuing
        borrowing = np.flatnonzero(self.stand_in != np.arange(places))
        chance = 0.9 / (1 + self.tries[borrowing] / 4)
        ways = sparse.csr_array((chance, (np.arange(len(chance)), self.stand_in[borrowing])), (len(chance), places))
        rows = sparse.csr_array(sparse.vstack([doubted, ways], format="csr") @ sparse.diags_array(1.0 - self.doomed))
        rows.eliminate_zeros()
        state = np.append(model.state, borrowing)
        kept = np.argsort(state, kind="stable")
        kept = kept[(np.diff(rows.indptr)[kept] > 0) & ~self.doomed[state[kept]]]
        action = np.append(model.action, np.full(len(chance), BORROWED, np.int16))[kept]
        tries, nowhere = np.append(model.tries, np.zeros(len(chance)))[kept], sparse.csr_array((len(kept), places))
        return TabularModel(state[kept], action, tries, rows[kept], nowhere, np.zeros(len(kept)))

    @cached_property
    def danger(self) -> np.ndarray:
        """For each place, the share of moves into its cell that were fatal."""
        cell, cells, moved = self.cell_at[1:], self.cell.max() + 1, self.acted & ~self.deaths.scene & self.moved
        hits, moves = (np.bincount(cell[steps], minlength=cells) for steps in (self.deaths.hit & moved, moved))
        return (hits / (1 + moves))[self.cell]
