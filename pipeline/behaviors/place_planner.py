"""The cycle's eigenbehaviors on Atari: plans on exact places, since cells are too coarse to plan a jump on."""

from functools import partial

import numpy as np

from ...models.objectives import PlannedPotentials
from ...models.options import NOOP, TimedOptions, signed_purposes
from ...models.purposes.base import Purposes
from ...models.ram.cells import Cells
from ...models.ram.roles import MOTION_STEPS, motion_bytes, progress_bytes
from ...models.tabular.atlas import NOTHING, Atlas
from ...models.tabular.layers import Layers
from ...models.tabular.planning import value_iteration
from ...models.tabular.reach import within_reach
from ...models.tabular.timing import find_clocks, waits
from ...models.transitions import Transitions
from .value_iteration import ValueIteration

SPAN = 1e9  # the largest potential. Values are solved to a share of their size, down to about 1
IN_PASSING = 0.003  # what a goal is worth where the player cannot stand. Points in mid-air are rare and hard to hit
HOLDING_ON = 1e-6  # the value with which an option sits through a death, and goes on after it
SCEPTICISM = 1.0  # in the saved options' plan. Play corrects any other that trusts a move which worked once by luck


class PlacePlanner(ValueIteration):
    _motion = NOTHING
    _motion_steps = 0  # of the play from which those bytes were found

    def set_purposes(self, purposes: Purposes, transitions: Transitions) -> None:
        self._plan(purposes, transitions, for_use=False)

    def finish(self, purposes: Purposes, transitions: Transitions) -> None:
        self._plan(purposes, transitions, for_use=True)

    def _plan(self, purposes: Purposes, transitions: Transitions, for_use: bool) -> None:
        config, cells, play = self._config, purposes.features, transitions.without_bytes(purposes.hidden)
        assert isinstance(cells, Cells)
        self._find_motion(play, cells)
        atlas = Atlas(play, cells, self._motion, self._actions, config.lives, config.least_chance)
        layers = Layers(atlas, progress_bytes(play, cells) if config.contexts else NOTHING)

        purpose, sign = signed_purposes(purposes.count, self._signs != "positive")
        goals = purposes.potentials(atlas.examples)[:, purpose] * sign
        goals *= SPAN / np.abs(goals).max().clip(1e-290)
        worth = atlas.safety**2 * np.where(atlas.can_stand, 1, IN_PASSING)
        potentials = np.where(goals > 0, goals * worth[:, None], goals)[layers.place]
        potentials *= layers.freshness()[:, None]
        model = layers.model(SCEPTICISM * for_use)
        solve = partial(value_iteration, model, discount=config.discount, tolerance=config.tolerance)
        # The rarest places are worth a try while exploring, but few tries arrive.
        if for_use and goals.min() >= 0:
            potentials = SPAN * within_reach(potentials, layers.starts(), solve)
        actions, values = solve(potentials)
        actions = layers.real_actions(actions)

        clock, masks = np.zeros(len(values), np.int16), np.zeros(values.shape, np.uint32)
        if config.timing:
            clocks = find_clocks(atlas)
            clock, masks = clocks.bit[atlas.room[layers.place]], waits(atlas, clocks, actions, values, layers)
        if for_use:
            _carry_on_where_lost(layers, actions, values, potentials)
        doomed = atlas.doomed[layers.place]
        actions[doomed], values[doomed] = NOOP, HOLDING_ON
        tables = actions, values.astype(np.float32), None, clock, masks
        self._options = TimedOptions(purpose, sign, layers.table, *tables)
        self.objective = PlannedPotentials(layers.table, potentials.T / SPAN)

    def _find_motion(self, play: Transitions, cells: Cells) -> None:
        """Again whenever the play has doubled, since the first may hold too few jumps or falls to show every byte."""
        steps = self._motion_steps or len(play)
        while steps < MOTION_STEPS and 2 * steps <= len(play):
            steps *= 2
        if steps != self._motion_steps:
            self._motion, self._motion_steps = motion_bytes(play, cells.coordinates, steps), steps

    def knowledge(self) -> dict:
        return {"motion": self._motion, "motion_steps": self._motion_steps}

    def load_knowledge(self, knowledge: dict) -> None:
        # Up to release 0.5.0 they were found once.
        self._motion, self._motion_steps = knowledge["motion"], knowledge.get("motion_steps", MOTION_STEPS)


def _carry_on_where_lost(layers: Layers, actions: np.ndarray, values: np.ndarray, potentials: np.ndarray) -> None:
    """Short of its goal and with no way known, an option does as is done nearby, or waits to land."""
    nearby = layers.best_known_in_cell()
    guided = values[nearby] > 0
    lost = (values == 0) & (potentials == 0) & (guided | ~layers.atlas.can_stand[layers.place, None])
    actions[lost], values[lost] = np.where(guided, actions[nearby], NOOP)[lost], HOLDING_ON
