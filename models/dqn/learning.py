"""One DQN for all eigenbehaviors: a head for each option, learning off-policy from the same transitions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam

from .qnetwork import NORM_EPSILON, hidden_units

# Errors are squared up to this size. Huber's usual 1 would learn the median of a noisy return, not its mean.
OUTLIER = 10.0
ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-6, "weight_decay": 0.0}


class Batch(NamedTuple):
    inputs: Tensor  # [2, batch, inputs]: before and after each step
    action: Tensor  # [batch]
    reward: Tensor  # [options, batch]
    discount: Tensor  # [batch], of the later state's value: 0 after a real ending, but not after a time limit


@dataclass(frozen=True)
class Architecture:
    inputs: int
    hidden: tuple[int, ...]
    options: int
    actions: int
    shared_trunk: bool


def eigenbehavior_target(reward: Tensor, discount: Tensor, next_q: Tensor, floor: float = 0.0) -> Tensor:
    """r + γ max(0, q′): after any step the option may terminate, which is worth 0 (Machado et al., 2017).

    `reward` and `next_q` are [options, batch]; `discount` is [batch], 0 where the episode ended.
    """
    return reward + discount * next_q.clamp(min=floor)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor multiplies it natively; emulated, it is several times slower."""
    if device.type != "cpu":
        return torch.float32
    capabilities = torch.cpu.get_capabilities()
    return torch.bfloat16 if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16") else torch.float32


class DQN:
    """Double Q-learning (van Hasselt et al., 2016) with dueling heads and a slowly following target network."""

    def __init__(
        self,
        architecture: Architecture,
        target_rate: float,
        device: torch.device,
        rng: np.random.Generator,
        may_terminate: bool = True,
    ) -> None:
        self._shape, self._target_rate = architecture, target_rate
        self._floor = 0.0 if may_terminate else -torch.inf
        initial = _initial_weights(architecture, rng)
        self._sizes = [weight.shape for weight in initial]
        # One flat tensor for each copy: the optimizer and the target then need one operation, not one a layer.
        flat = np.concatenate([weight.ravel() for weight in initial])
        self._online = torch.tensor(flat, dtype=torch.float32, device=device)
        self._target = self._online.clone()
        self._gradient, self._mean, self._mean_square = (torch.zeros_like(self._online) for _ in range(3))
        self._updates = torch.zeros((), device=device)
        self._rounded = [copy.to(fast_dtype(device)) for copy in (self._online, self._target)]
        self._online_layers, self._target_layers = map(
            self._working_layers, (self._online, self._target), self._rounded
        )
        self._gradient_layers = self._layers(self._gradient)
        self._centered_one_hot = torch.eye(architecture.actions, device=device) - 1 / architecture.actions

    def update(self, inputs: Tensor, action: Tensor, reward: Tensor, discount: Tensor, learning_rate: Tensor) -> Tensor:
        """One gradient step on a `Batch`. Returns each option's loss.

        It never reads a tensor's value, and changes state only in place, so a CUDA graph can record it.
        """
        for rounded, exact in zip(self._rounded, (self._online, self._target), strict=True):
            rounded.copy_(exact)
        before, after = inputs.to(self._rounded[0].dtype)
        best = self._advantages(self._hidden(after, self._online_layers), self._online_layers).max(1, True).indices
        value, advantage = self._values(after, self._target_layers)
        next_q = value + advantage.gather(1, best)[:, 0] - advantage.mean(dim=1)
        target = eigenbehavior_target(reward, discount, next_q, self._floor)

        online = [layer.detach().requires_grad_() for layer in self._online_layers]
        value, advantage = self._values(before, online)
        q = value + (advantage * self._centered_one_hot.index_select(1, action)).sum(dim=1)
        losses = functional.huber_loss(q, target, reduction="none", delta=OUTLIER).mean(dim=1)
        for stored, gradient in zip(self._gradient_layers, torch.autograd.grad(losses.sum(), online), strict=True):
            stored.copy_(gradient)
        # The optimizer's class would spend two seconds on importing torch's compiler.
        adam(
            [self._online],
            [self._gradient],
            [self._mean],
            [self._mean_square],
            [],
            [self._updates],
            lr=learning_rate,
            fused=True,
            amsgrad=False,
            maximize=False,
            **ADAM,
        )
        self._target.lerp_(self._online, self._target_rate)
        return losses.detach()

    def export(self) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """The trunk, and each dueling head folded into one weight and bias, as `NeuralOptions` holds them."""
        *trunk, value_weight, value_bias, weight, bias = (a.cpu().numpy().copy() for a in self._layers(self._online))

        def fold(value: np.ndarray, advantage: np.ndarray) -> np.ndarray:
            advantage = advantage.reshape(self._shape.options, self._shape.actions, -1)
            folded = value.reshape(self._shape.options, 1, -1) + advantage - advantage.mean(axis=1, keepdims=True)
            return np.ascontiguousarray(folded.transpose(0, 2, 1))

        trunk = [layer.reshape(-1, *layer.shape[-2:]) for layer in trunk]
        return trunk, fold(value_weight, weight), fold(value_bias, bias)[:, 0]

    @property
    def state(self) -> dict[str, Tensor]:
        """All that updates change."""
        adam_state = {"mean": self._mean, "mean_square": self._mean_square, "updates": self._updates}
        return {"online": self._online, "target": self._target} | adam_state

    def _layers(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([int(np.prod(size)) for size in self._sizes])
        return [part.view(size) for part, size in zip(parts, self._sizes, strict=True)]

    def _working_layers(self, exact: Tensor, rounded: Tensor) -> list[Tensor]:
        layers = self._layers(rounded)
        # State values stay in single precision: bfloat16's three digits would hide the gaps between actions.
        layers[-4:-2] = self._layers(exact)[-4:-2]
        return layers

    def _values(self, inputs: Tensor, layers: list[Tensor]) -> tuple[Tensor, Tensor]:
        """State values [options, batch] and advantages [options, actions, batch], in single precision."""
        hidden = self._hidden(inputs, layers)
        value = layers[-4] @ hidden.float() + layers[-3]
        return value.view(self._shape.options, -1), self._advantages(hidden, layers).float()

    @staticmethod
    def _hidden(inputs: Tensor, layers: list[Tensor]) -> Tensor:
        return hidden_units(inputs, layers[:-4], _normalized_relu).mT

    def _advantages(self, hidden: Tensor, layers: list[Tensor]) -> Tensor:
        return (layers[-2] @ hidden + layers[-1]).view(self._shape.options, self._shape.actions, -1)


def _normalized_relu(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], eps=NORM_EPSILON).relu()


def _initial_weights(shape: Architecture, rng: np.random.Generator) -> list[np.ndarray]:
    trunks = 1 if shape.shared_trunk else shape.options
    weights = []
    for fan_in, fan_out in pairwise((shape.inputs, *shape.hidden)):
        weights += [rng.normal(0, fan_in**-0.5, (trunks, fan_in, fan_out)), np.zeros((trunks, 1, fan_out))]
    # Heads start at zero, the value of terminating.
    for outputs in (shape.options // trunks, shape.options // trunks * shape.actions):
        weights += [np.zeros((trunks, outputs, shape.hidden[-1])), np.zeros((trunks, outputs, 1))]
    # Torch's batched products copy each transposed operand, and its plain ones do not.
    return [weight[0] for weight in weights] if trunks == 1 else weights
