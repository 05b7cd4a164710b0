"""The discovery cycle: find purposes in the play so far, make options for them, and let the options play on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..conf.schema import ExploreConfig
from ..models.options import Eigenoptions
from ..models.purposes.base import Purposes
from .behaviors.base import Behavior
from .parts.purposes import Discoverer
from .rollout.arena import Arena
from .rollout.stalls import option_explorer
from .rollout.trace import GrowingTrace, Trace
from .seeds import generator

# A plan takes time in proportion to all the play so far. With cycles that grow too, their sum stays linear.
CYCLE_GROWTH = 0.02


class Turn(NamedTuple):
    """A round before it happens."""

    number: int  # among all rounds of the run
    cycle: int
    within_cycle: int
    discovers: bool
    steps: int  # that the options play


class Round(NamedTuple):
    turn: Turn
    options: Eigenoptions  # that played
    played: Trace | None
    curves: dict[str, np.ndarray]


@dataclass
class Cycle:
    discoverer: Discoverer
    behavior: Behavior
    explore: ExploreConfig
    actions: int
    seed: int
    store: GrowingTrace  # all the play that is kept
    purposes: Purposes  # the latest

    def rounds(self, arena: Arena, turns: list[Turn]) -> Iterator[Round]:
        """Workers act on the last round's options while this process discovers and learns."""
        queued = self._play(arena, turns[0].steps)
        for turn, next_steps in zip(turns, [*(later.steps for later in turns[1:]), 0], strict=True):
            transitions = self.store.trace.transitions
            if turn.discovers:
                rng = generator(self.seed, "discover", turn.cycle)
                self.purposes = self.discoverer.discover(transitions, rng, self.purposes)
                self.behavior.set_purposes(self.purposes, transitions)
            curves = self.behavior.learn(transitions, turn.within_cycle, generator(self.seed, "learn", turn.number))
            # The next round is queued before this one ends, so that no worker waits for another.
            (options, wait), queued = queued, self._play(arena, next_steps)
            played = wait() if wait else None
            if played:
                self.store.extend(played)
            yield Round(turn, options, played, curves)

    def _play(self, arena: Arena, steps: int) -> tuple[Eigenoptions, Callable[[], Trace] | None]:
        options = self.behavior.options()
        explorer = option_explorer(options, self.actions, self.explore, self.purposes, self.behavior.objective)
        return options, arena.start(explorer, steps) if steps else None


def schedule(first: int, ends: list[tuple[int, int | None]], rounds: int, cycle_steps: int) -> list[list[Turn]]:
    """The turns of each leg. A leg ends after so many steps and cycles; a run that was lengthened has several.

    Steps count from the end of collection, which took `first` of them. Without a number of cycles, their lengths
    depend on nothing but the steps before them, so a longer run plays all that a shorter one does.
    The last of several cycles only learns, so that the saved options rest on all the play. The next leg plays it.
    """
    legs: list[list[Turn]] = []
    done_steps = first_cycle = number = 0
    for steps, cycles in ends:
        if cycles is None:
            marks = [done_steps]
            while marks[-1] < steps:
                length = max(cycle_steps, int(CYCLE_GROWTH * (first + marks[-1])), rounds)
                marks += (marks[-1] + np.arange(1, rounds + 1) * length // rounds).clip(max=steps).tolist()
        else:
            acting = max(cycles - 1 - first_cycle, 1) * rounds
            marks = np.arange(acting + 1) * (steps - done_steps) // acting
        shares = np.diff(marks).tolist() + [0] * rounds * (cycles != 1)
        legs.append(
            [
                Turn(number + i, first_cycle + i // rounds, i % rounds, i > 0 and i % rounds == 0, share)
                for i, share in enumerate(shares)
            ]
        )
        done_steps, first_cycle, number = steps, legs[-1][-1].cycle, number + len(shares)
    return legs
