"""What each behavior needs and costs. The behaviors themselves load torch or Numba, so they are imported late."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...conf.schema import (
    BehaviorConfig,
    CustomBehavior,
    DQNConfig,
    LookaheadConfig,
    PurposesConfig,
    ValueIterationConfig,
)
from ...models.dqn.inputs import NetworkInputs, fit_inputs
from ...models.errors import require
from ...models.features.maps import Tabular
from ...models.options import Eigenoptions
from ...models.purposes.base import Purposes
from ...models.transitions import Transitions
from ..behaviors.base import Behavior
from ..behaviors.custom import CustomLearner
from ..behaviors.lookahead import Lookahead
from ..envs.base import World
from ..seeds import draw_seed, seeded_globals
from .features import FeatureMap
from .user_code import Inherited, UserCode

DQN_STATES = 20_000  # most one-hot inputs of a network


@dataclass(frozen=True)
class Setting:
    """What a behavior may ask about the rest of the run."""

    world: World
    features: FeatureMap
    purposes: PurposesConfig
    cycles: int | None
    device: str
    inherited: Inherited

    @property
    def actions(self) -> int:
        return len(self.world.action_names)

    @property
    def both_signs(self) -> bool:
        return self.purposes.signs != "positive"

    def inputs(self, collected: Transitions) -> NetworkInputs:
        return fit_inputs(self.world.features, collected.states, only_changing=self.cycles == 1)


class BehaviorPart(ABC):
    frames = 0  # that it plays while it learns, with one cycle
    looks_ahead = False
    plans = False  # its options are tables
    has_curves = False

    @abstractmethod
    def make(self, collected: Transitions, count: int, capacity: int, rng: np.random.Generator) -> Behavior:
        """For `count` purposes, and a store that will hold `capacity` states."""

    def revive(
        self, stored: Eigenoptions, purposes: Callable[[], Purposes], play: Callable[[], Transitions]
    ) -> Eigenoptions:
        """Options from a run's files, with the user's code that those lack."""
        return stored

    def memory(self, options: int) -> dict[str, int]:
        """Bytes, by what they hold."""
        return {}

    def fingerprints(self) -> dict[str, str]:
        return {}


def behavior_part(config: BehaviorConfig, setting: Setting) -> BehaviorPart:
    part = PARTS[config.kind](config, setting)
    require(
        setting.purposes.signs != "fewer_terminal" or part.plans,
        "purposes.signs=fewer_terminal counts terminal states, which needs behavior=value_iteration.",
    )
    return part


class DQNPart(BehaviorPart):
    has_curves = True

    def __init__(self, config: DQNConfig, setting: Setting) -> None:
        self._config, self._setting, self.frames = config, setting, config.frames
        require(
            network_takes(setting.world),
            f"behavior=dqn takes at most {DQN_STATES:,} discrete states; use behavior=value_iteration.",
        )
        self._code = UserCode("behavior.network", config.network, setting.inherited) if config.network else None
        if self._code:
            from ..behaviors.own_network import try_network

            try_network(self._network, self._input_width, 2, setting.actions)

    def _network(self, inputs: int, outputs: int, seed: int = 0) -> object:
        assert self._code
        with seeded_globals(seed):
            return self._code.build(inputs, outputs, needs="forward")

    @cached_property
    def _input_width(self) -> int:
        world = self._setting.world
        return world.features(world.example[None]).shape[1]

    def make(self, collected: Transitions, count: int, capacity: int, rng: np.random.Generator) -> Behavior:
        from ..behaviors.dqn import DQNBehavior
        from ..behaviors.own_network import OwnNetwork

        setting = self._setting
        shape = setting.inputs(collected), count, setting.both_signs, setting.actions
        if self._code:
            return OwnNetwork(self._network, self._config, *shape, setting.device, capacity, rng)
        return DQNBehavior(self._config, *shape, setting.device, capacity, rng)

    def revive(
        self, stored: Eigenoptions, purposes: Callable[[], Purposes], play: Callable[[], Transitions]
    ) -> Eigenoptions:
        if not self._code:
            return stored
        from ..behaviors.own_network import with_network

        return with_network(stored, self._network)

    def memory(self, options: int) -> dict[str, int]:
        config = self._config
        widths = [self._input_width, *config.hidden]
        trunk = sum(a * b for a, b in pairwise(widths)) + 4 * config.batch_size * sum(widths)
        heads = options * self._setting.actions * (widths[-1] + config.batch_size)
        trunks = 1 if config.shared_trunk else options
        return {"the network: lower behavior.hidden, its batch_size or purposes.count": 32 * (trunk * trunks + heads)}

    def fingerprints(self) -> dict[str, str]:
        return self._code.fingerprints() if self._code else {}


def network_takes(world: World) -> bool:
    return not isinstance(world.features, Tabular) or world.features.size <= DQN_STATES


class LookaheadPart(BehaviorPart):
    looks_ahead = True

    def __init__(self, config: LookaheadConfig, setting: Setting) -> None:
        require(setting.features.ram_bits, "behavior=lookahead needs env=atari and its RAM bits.")
        require(setting.cycles == 1, "behavior=lookahead restores the emulator; use cycles=1.")
        require(setting.purposes.select != "neural", Lookahead.NEEDS_VECTORS)
        as_published = config.origin is None and setting.purposes.select == "as_published"
        self._arguments = setting.both_signs, as_published or config.origin == "last_tried"

    def make(self, collected: Transitions, count: int, capacity: int, rng: np.random.Generator) -> Behavior:
        return Lookahead(*self._arguments)


class ValueIterationPart(BehaviorPart):
    plans = True

    def __init__(self, config: ValueIterationConfig, setting: Setting) -> None:
        require(
            setting.features.one_hot,
            "behavior=value_iteration needs one-hot features: discrete observations, or features=cells on Atari.",
        )
        require(
            not config.motion or (setting.features.ram_cells and setting.purposes.signs != "fewer_terminal"),
            "behavior.motion needs features=cells, and purposes.signs=both or positive.",
        )
        self._arguments = config, setting.purposes.signs, setting.actions

    def make(self, collected: Transitions, count: int, capacity: int, rng: np.random.Generator) -> Behavior:
        from ..behaviors.place_planner import PlacePlanner
        from ..behaviors.value_iteration import ValueIteration

        return (PlacePlanner if self._arguments[0].motion else ValueIteration)(*self._arguments)


class CustomPart(BehaviorPart):
    def __init__(self, config: CustomBehavior, setting: Setting) -> None:
        self._setting, self._code = setting, UserCode.of_section("behavior", config.model_extra, setting.inherited)
        self._latest: CustomLearner | None = None
        self._code.load()
        with seeded_globals(0):
            self._code.build(needs="fit")

    def _fit(self, transitions: Transitions, rewards: np.ndarray, seed: int) -> object:
        with seeded_globals(seed):
            learner = self._code.build(needs="fit")
            return learner.fit(transitions, rewards, self._setting.actions, np.random.default_rng(seed))

    def _learner(self, inputs: NetworkInputs, seed: int) -> CustomLearner:
        return CustomLearner(self._fit, inputs, self._setting.both_signs, self._setting.actions, seed)

    def make(self, collected: Transitions, count: int, capacity: int, rng: np.random.Generator) -> Behavior:
        learner = self._learner(self._setting.inputs(collected), draw_seed(rng))
        # The first is the run's own, unless that was stored. A later one is the control's.
        self._latest = self._latest or learner
        return learner

    def revive(
        self, stored: Eigenoptions, purposes: Callable[[], Purposes], play: Callable[[], Transitions]
    ) -> Eigenoptions:
        return CustomLearner.again(stored, self._latest, self._learner, purposes, play)

    def fingerprints(self) -> dict[str, str]:
        return self._code.fingerprints()


PARTS: dict[str, Callable[..., BehaviorPart]] = {
    "dqn": DQNPart,
    "lookahead": LookaheadPart,
    "value_iteration": ValueIterationPart,
    "custom": CustomPart,
}
