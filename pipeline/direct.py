"""From arrays to purposes to options, with no Hydra, no environment and no run folder."""

from dataclasses import dataclass, replace
from importlib import resources
from typing import Any

import numpy as np
import yaml
from pydantic import BaseModel, ValidationError
from threadpoolctl import threadpool_limits

from ..conf.schema import DQNConfig, PurposesConfig, ValueIterationConfig
from ..models import arrays
from ..models.errors import InputError, require
from ..models.features.maps import Features, Observation, OneHot, RamBits, Tabular, UserFeatures
from ..models.options import Eigenoptions
from ..models.purposes.base import Purposes
from ..models.transitions import Transitions
from .envs.base import Game, World
from .parts.behaviors import Setting, behavior_part
from .parts.features import Fixed
from .parts.purposes import discoverer
from .parts.user_code import Inherited
from .seeds import generator


def discover_purposes(
    transitions: Transitions, *, features: Any = None, method: Any = None, seed: int = 0, **settings: Any
) -> Purposes:
    """`settings` are the keys under `purposes`, such as `count=4`. `method` is an object with a `fit`.

    Without `features`, a function of a batch, φ is the bits of Atari RAM, one-hot states or the observation itself.
    """
    transitions, world = _recorded(transitions)
    own = features if isinstance(features, Features) else features and UserFeatures(features)
    config = _section(PurposesConfig, _defaults("config.yaml")["purposes"], settings)
    finder = discoverer(config, Fixed(own or world.features, world), None, Inherited(), method)
    with threadpool_limits(1, user_api="blas"):
        return finder.discover(transitions, generator(seed, "discover"))


def learn_options(
    transitions: Transitions,
    purposes: Purposes,
    *,
    actions: int | None = None,
    signs: str = "both",
    device: str = "auto",
    seed: int = 0,
    **settings: Any,
) -> Eigenoptions:
    """Plans where φ is one-hot, and otherwise trains a DQN. `settings` are that behavior's keys, such as `updates`."""
    transitions, world = _recorded(transitions, actions)
    require("frames" not in settings, "frames would have no effect here: nothing is played.")
    plans = isinstance(purposes.features, Tabular)
    kind, name = (ValueIterationConfig, "value_iteration") if plans else (DQNConfig, "dqn")
    config = _section(kind, _defaults(f"behavior/{name}.yaml"), settings)
    choice = _section(PurposesConfig, _defaults("config.yaml")["purposes"], {"signs": signs})
    part = behavior_part(config, Setting(world, Fixed(purposes.features, world), choice, 1, device, Inherited()))
    with threadpool_limits(1, user_api="blas"):
        behavior = part.make(transitions, purposes.count, len(transitions.states), generator(seed, "train"))
        behavior.set_purposes(purposes, transitions)
        for index in range(behavior.rounds):
            behavior.learn(transitions, index, generator(seed, "learn", index))
    return behavior.options()


@dataclass(frozen=True)
class _Recorded(World):
    """All that arrays tell of their environment."""

    encoding: Features
    first: np.ndarray
    actions: int
    name: str = "the recording"
    frame_skip: int = 1

    @property
    def checksum(self) -> str:
        return ""

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(map(str, range(self.actions)))

    @property
    def features(self) -> Features:
        return self.encoding

    @property
    def example(self) -> np.ndarray:
        return self.first

    def make_game(self) -> Game:
        raise InputError("This needs an environment to play in, so use `run`.")

    def stored(self, observations: Any, name: str) -> np.ndarray:
        return self.encoding.checked(observations)


def _recorded(transitions: Transitions, actions: int | None = None) -> tuple[Transitions, World]:
    require(isinstance(transitions, Transitions), "Give a Transitions, as Transitions.from_arrays makes it.")
    states, seen = transitions.states, int(transitions.action.max()) + 1
    require((actions or seen) >= seen, f"actions={actions}, but the transitions have action {seen - 1}.")
    whole = states.dtype.kind in "iu"
    if whole and states.shape[1:] == (arrays.RAM_BYTES,):
        encoding, states = RamBits(), arrays.ram(states)
    elif whole and states.ndim == 1:
        encoding = OneHot(int(states.max()) + 1)
        states = encoding.checked(states)
    else:
        encoding, states = Observation(), states.reshape(len(states), -1)
    return replace(transitions, states=states, _indexed=[]), _Recorded(encoding, states[0], actions or seen)


def _defaults(file: str) -> dict[str, Any]:
    return yaml.safe_load(resources.files("eigenoptions.conf").joinpath(file).read_bytes())


def _section[Section: BaseModel](kind: type[Section], defaults: dict[str, Any], settings: dict[str, Any]) -> Section:
    try:
        return kind.model_validate(defaults | settings)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = (
            f"choose among {', '.join(defaults)}" if problem["type"] == "extra_forbidden" else problem["msg"].lower()
        )
        raise InputError(f"{problem['loc'][0]}={problem['input']}: {reason}.") from None
