"""Q-networks with a head for each option: ours, and an adapter for any `nn.Module`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import require
from .qnetwork import NORM_EPSILON, hidden_units


class QNetwork(nn.Module, ABC):
    """What Q-learning asks of a network. Inputs are [batch, inputs], and values come out as [options, batch]."""

    @abstractmethod
    def best_actions(self, inputs: Tensor) -> Tensor:
        """[options, 1, batch]."""

    @abstractmethod
    def value_of_each(self, inputs: Tensor, actions: Tensor) -> Tensor:
        """Of an action for each option, as `best_actions` gives them."""

    @abstractmethod
    def forward(self, inputs: Tensor, action: Tensor) -> Tensor:
        """Every option's value of the one action that was taken, [batch]."""

    def roundable(self) -> Iterator[nn.Parameter]:
        """The parameters that may be multiplied in half precision."""
        return iter(())


class DuelingHeads(QNetwork):
    """Layers with normalization and ReLU, then a state value and advantages for each option (Wang et al., 2016)."""

    centered_one_hot: Tensor

    def __init__(
        self, widths: tuple[int, ...], options: int, actions: int, shared_trunk: bool, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self._options, self._actions = options, actions
        trunks = 1 if shared_trunk else options

        def parameter(values: np.ndarray) -> nn.Parameter:
            # Torch's batched products copy each transposed operand, and its plain ones do not.
            return nn.Parameter(torch.tensor(values[0] if trunks == 1 else values, dtype=torch.float32))

        def head(outputs: int) -> nn.ParameterList:
            # Heads start at zero, the value of terminating.
            return nn.ParameterList(parameter(np.zeros((trunks, outputs, size))) for size in (widths[-1], 1))

        self.trunk = nn.ParameterList(
            parameter(values)
            for fan_in, fan_out in pairwise(widths)
            for values in (rng.normal(0, fan_in**-0.5, (trunks, fan_in, fan_out)), np.zeros((trunks, 1, fan_out)))
        )
        self.value, self.advantage = head(options // trunks), head(options // trunks * actions)
        self.register_buffer("centered_one_hot", torch.eye(actions) - 1 / actions, persistent=False)
        # Indexing a ParameterList takes microseconds, many times in each update.
        self._layers = [list(layers) for layers in (self.trunk, self.value, self.advantage)]

    def roundable(self) -> Iterator[nn.Parameter]:
        # State values stay in single precision: bfloat16's three digits would hide the gaps between actions.
        return iter([*self.trunk, *self.advantage])

    def best_actions(self, inputs: Tensor) -> Tensor:
        return self._advantages(self._hidden(inputs)).max(1, True).indices

    def value_of_each(self, inputs: Tensor, actions: Tensor) -> Tensor:
        value, advantage = self.values(inputs)
        return value + advantage.gather(1, actions)[:, 0] - advantage.mean(dim=1)

    def forward(self, inputs: Tensor, action: Tensor) -> Tensor:
        value, advantage = self.values(inputs)
        return value + (advantage * self.centered_one_hot.index_select(1, action)).sum(dim=1)

    def values(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """State values [options, batch] and advantages [options, actions, batch], in single precision."""
        hidden, (weight, bias) = self._hidden(inputs), self._layers[1]
        return (weight @ hidden.float() + bias).view(self._options, -1), self._advantages(hidden).float()

    def folded(self, weights: list[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """From the values of `parameters()`: the trunk, and one weight and bias for each head, as options hold them."""
        *trunk, value_weight, value_bias, weight, bias = weights

        def fold(value: np.ndarray, advantage: np.ndarray) -> np.ndarray:
            advantage = advantage.reshape(self._options, self._actions, -1)
            folded = value.reshape(self._options, 1, -1) + advantage - advantage.mean(axis=1, keepdims=True)
            return np.ascontiguousarray(folded.transpose(0, 2, 1))

        trunk = [layer.reshape(-1, *layer.shape[-2:]) for layer in trunk]
        return trunk, fold(value_weight, weight), fold(value_bias, bias)[:, 0]

    def _hidden(self, inputs: Tensor) -> Tensor:
        return hidden_units(inputs, self._layers[0], _normalized_relu).mT

    def _advantages(self, hidden: Tensor) -> Tensor:
        weight, bias = self._layers[2]
        return (weight @ hidden + bias).view(self._options, self._actions, -1)


class ModuleHeads(QNetwork):
    """Any module from [batch, inputs] to [batch, options × actions], option after option."""

    def __init__(self, module: nn.Module, options: int, actions: int) -> None:
        super().__init__()
        self.module, self._shape = module, (options, actions)

    def all_values(self, inputs: Tensor) -> Tensor:
        """[batch, options, actions]."""
        q, outputs = self.module(inputs), self._shape[0] * self._shape[1]
        require(
            q.shape[:1] == inputs.shape[:1] and q.shape[1:].numel() == outputs,
            f"behavior.network must give shape [{len(inputs)}, {outputs}], but gave {list(q.shape)}.",
        )
        return q.reshape(-1, *self._shape)

    def best_actions(self, inputs: Tensor) -> Tensor:
        return self.all_values(inputs).permute(1, 2, 0).argmax(1, keepdim=True)

    def value_of_each(self, inputs: Tensor, actions: Tensor) -> Tensor:
        return self.all_values(inputs).permute(1, 2, 0).gather(1, actions)[:, 0]

    def forward(self, inputs: Tensor, action: Tensor) -> Tensor:
        return self.value_of_each(inputs, action.expand(self._shape[0], 1, -1))


def _normalized_relu(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], eps=NORM_EPSILON).relu()
