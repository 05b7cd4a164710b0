"""The features φ."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...conf.schema import CellFeatures, CustomFeatures, FeaturesConfig, ProtoValueFeatures
from ...models.errors import require
from ...models.features.discrete import SeenStates
from ...models.features.maps import Features, RamBits, Tabular, UserFeatures
from ...models.purposes.differences import NO_CHANGE
from ...models.ram.cells import Cells
from ...models.transitions import Transitions
from ..envs.base import World
from ..seeds import seeded_globals
from .user_code import Inherited, UserCode

MOST_DENSE_FEATURES = 4096


class FeatureMap(ABC):
    fixed: Features | None = None  # φ, if it does not depend on the data
    width: int | None = None  # the number of features, if that does not
    one_hot = False
    ram_bits = False
    ram_cells = False

    @abstractmethod
    def fit(self, transitions: Transitions, previous: Features | None, rng: np.random.Generator) -> Features:
        """`previous` is the last cycle's φ."""

    def revive(self, stored: Features) -> Features:
        """φ from a run's files, with any code that they lack."""
        return stored

    def fingerprints(self) -> dict[str, str]:
        return {}


def feature_map(config: FeaturesConfig, world: World, hidden: Sequence[int], inherited: Inherited) -> FeatureMap:
    if isinstance(config, CellFeatures):
        require(world.has_ram, "features=cells finds cells in Atari RAM; it needs env=atari.")
        return FoundCells(config, hidden, world.action_names)
    if isinstance(config, ProtoValueFeatures):
        require(
            not world.has_ram and not world.state_count,
            "features=proto_values is for continuous observations; discrete ones already give exact purposes.",
        )
        features = ProtoValues(config)
    elif isinstance(config, CustomFeatures):
        features = Custom(UserCode.of_section("features", config.model_extra, inherited), world)
    elif world.state_count and not isinstance(world.features, Tabular):
        return StatesSeen(world.state_count)
    else:
        features = Fixed(world.features, world)
    require(
        features.one_hot or (features.width or 0) <= MOST_DENSE_FEATURES,
        f"φ has {features.width:,} features, and the limit is {MOST_DENSE_FEATURES:,}. "
        "Use features=custom with a map that gives fewer, or smaller observations.",
    )
    return features


class Fixed(FeatureMap):
    def __init__(self, features: Features, world: World) -> None:
        self.fixed = self._features = features
        self.one_hot, self.ram_bits = isinstance(features, Tabular), isinstance(features, RamBits)
        self.width = features.size if isinstance(features, Tabular) else features(world.example[None]).shape[1]

    def fit(self, transitions: Transitions, previous: Features | None, rng: np.random.Generator) -> Features:
        return self._features


class Custom(Fixed):
    def __init__(self, code: UserCode, world: World) -> None:
        self._code = code
        code.load()  # and with it torch, if the code uses it
        with seeded_globals(0):
            super().__init__(UserFeatures(code.build()), world)

    def revive(self, stored: Features) -> Features:
        return self._features

    def fingerprints(self) -> dict[str, str]:
        return self._code.fingerprints()


class StatesSeen(FeatureMap):
    """One-hot, in a discrete space that is too large for a table of all states."""

    one_hot = True

    def __init__(self, states: int) -> None:
        self._states = states

    def fit(self, transitions: Transitions, previous: Features | None, rng: np.random.Generator) -> Features:
        return SeenStates(self._states, np.unique(transitions.states))


class ProtoValues(FeatureMap):
    def __init__(self, config: ProtoValueFeatures) -> None:
        self._config, self.width = config, config.functions

    def fit(self, transitions: Transitions, previous: Features | None, rng: np.random.Generator) -> Features:
        from ...models.proto_values import ProtoValueFunctions, fit_basis

        config = self._config
        graph = ProtoValueFunctions(config.functions + 1, "random_walk", config.graph, config.neighbors, config.radius)
        return fit_basis(rng.permutation(np.unique(transitions.states, axis=0))[: config.samples], graph)


class FoundCells(FeatureMap):
    one_hot = ram_cells = True

    def __init__(self, config: CellFeatures, hidden: Sequence[int], action_names: Sequence[str]) -> None:
        self._config, self._hidden, self._action_names = config, hidden, action_names

    def fit(self, transitions: Transitions, previous: Features | None, rng: np.random.Generator) -> Features:
        # These load Numba, which takes half a second.
        from ...models.ram.cell_counts import cells_in
        from ...models.ram.roles import coordinate_bytes, progress_bytes
        from ...models.ram.rooms import room_byte

        # Coordinates are found once, in random play: later actions depend on the state, and so on everything.
        found = (
            previous.coordinates if isinstance(previous, Cells) else coordinate_bytes(transitions, self._action_names)
        )
        require(len(np.setdiff1d(found, self._hidden)), NO_CHANGE)
        cells = Cells.unseen(found, self._config.width)
        if self._config.context:
            cells = replace(cells, room=room_byte(transitions, found))
            cells = replace(cells, context=progress_bytes(transitions, cells)) if self._config.progress else cells
        cells, state = cells_in(transitions.states, cells)
        transitions.index(cells, known=state)
        return cells
