"""What the stages hand on. Collection's artifact is a `Trace`, and the options are in `models.options`."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..models.features.maps import Features
from ..models.purposes.spectrum import Eigenpurposes
from .rollout.loop import Seat
from .rollout.trace import Trace


@dataclass(frozen=True)
class Discovery:
    features: Features
    rows: sparse.csr_array  # T
    purposes: Eigenpurposes


@dataclass(frozen=True)
class Training:
    experience: Trace  # played after collection
    forgotten: np.ndarray  # the timeline of earlier such play, which `replay_steps` pushed out
    discovery: Discovery  # of the last cycle: what the options were trained on
    history: dict[str, list[np.ndarray]]  # curves, by name


@dataclass(frozen=True)
class TrainingState:
    """All that training needs to go on after `rounds` rounds."""

    rounds: int
    training: Training
    seats: list[Seat]
    learner: dict


@dataclass(frozen=True)
class Footage:
    """What evaluation saw, for the report to draw."""

    starts: list[np.ndarray]  # the actions that lead to each held-out state
    start_seed: int
    runs: list[Trace]  # of each measured option, from every start; `game` numbers the start
    episodes: list[Trace]  # that gave their scores
    random_episode: Trace
    studies: dict[str, dict]
