"""What the stages hand on, besides a `Trace`, `Purposes` and `Eigenoptions`."""

from dataclasses import dataclass

import numpy as np

from ..models.agent.agent import Strategy
from ..models.objectives import Objective
from ..models.purposes.base import Purposes
from .rollout.loop import Seat
from .rollout.trace import Trace


@dataclass(frozen=True)
class Training:
    """Runs of format 1 have None for what they did not store."""

    experience: Trace  # played after collection
    forgotten: np.ndarray  # the timeline of earlier such play, which `replay_steps` pushed out,
    cell: str | None  # and what its cells are
    purposes: Purposes  # of the last cycle
    objective: Objective | None  # what the options were trained on
    history: dict[str, list[np.ndarray]]  # curves, by name
    knowledge: dict | None  # what the behavior takes into a further cycle


@dataclass(frozen=True)
class TrainingState:
    """All that training needs to go on after `rounds` rounds."""

    rounds: int
    training: Training
    seats: list[Seat]
    behavior: dict | None


@dataclass(frozen=True)
class Footage:
    """What evaluation saw, for the report to draw."""

    starts: list[np.ndarray]  # the actions that lead to each held-out state
    start_seed: int
    runs: list[Trace]  # of each measured option, from every start; `game` numbers the start
    episodes: list[Trace]  # that gave their scores
    random_episode: Trace
    studies: dict[str, dict]
    strategy: Strategy | None = None  # that of `result.agent`
