"""The DQN with a user's `nn.Module`, which is built as `Network(inputs, outputs)`."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from ...models.dqn.inputs import NetworkInputs
from ...models.dqn.networks import ModuleHeads, QNetwork
from ...models.errors import InputError, require
from ...models.options import Eigenoptions, UserOptions
from ...models.transitions import Transitions
from ...models.user_function import UserFunction
from ..seeds import draw_seed, seeded_globals
from .dqn import DQNBehavior

KEY = "behavior.network"


@dataclass(frozen=True)
class NetworkValues:
    """From observations to [n, options, actions]."""

    heads: ModuleHeads
    inputs: NetworkInputs

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.heads.all_values(torch.from_numpy(self.inputs(obs).astype(np.float32))).numpy()


class OwnNetwork(DQNBehavior):
    def __init__(self, build: Callable[[int, int, int], Any], *arguments: Any) -> None:
        self._build = build
        super().__init__(*arguments)

    def _network(self, inputs: int, options: int, actions: int, rng: np.random.Generator) -> QNetwork:
        self._heads = ModuleHeads(self._build(inputs, options * actions, draw_seed(rng)), options, actions)
        self._actions = actions
        return self._heads

    def learn(self, transitions: Transitions, round_index: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        # For dropout and the like.
        with seeded_globals(draw_seed(rng)):
            return super().learn(transitions, round_index, rng)

    def options(self) -> UserOptions:
        heads, inputs = deepcopy(self._heads).cpu().eval(), self._learner.replay.inputs
        weights = {name: tensor.numpy().copy() for name, tensor in heads.module.state_dict().items()}
        values = UserFunction(
            KEY, sample=np.empty((0, len(self._purpose), self._actions)), function=NetworkValues(heads, inputs)
        )
        return UserOptions(self._purpose, self._sign, inputs, values, weights)


def with_network(stored: Eigenoptions, build: Callable[[int, int], Any]) -> UserOptions:
    """Stored options, with their weights in a network that `build` makes."""
    if not isinstance(stored, UserOptions) or stored.values.key != KEY:
        raise InputError(f"This run was made without {KEY}, so its options take no network.")
    _, options, actions = np.asarray(stored.values.sample).shape
    with torch.random.fork_rng(devices=[]):
        module = build(len(stored.inputs.columns), options * actions)
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in stored.weights.items()})
    except RuntimeError as error:
        raise InputError(f"The network does not fit the run's weights: {error}") from error
    function = NetworkValues(ModuleHeads(module, options, actions).eval(), stored.inputs)
    return replace(stored, values=replace(stored.values, function=function))


def try_network(build: Callable[[int, int], Any], inputs: int, options: int, actions: int) -> None:
    module = build(inputs, options * actions)
    require(isinstance(module, nn.Module) and list(module.parameters()), f"{KEY} must be an nn.Module with weights.")
    try:
        ModuleHeads(module, options, actions).eval().all_values(torch.zeros(3, inputs))
    except (RuntimeError, TypeError, AttributeError) as error:
        raise InputError(f"{KEY} fails on inputs of shape [3, {inputs}]: {error}") from error
