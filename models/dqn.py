"""One DQN for all eigenbehaviors: a head for each option, learning off-policy from the same transitions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .qnetwork import NORM_EPSILON, hidden_units

# Errors are squared up to this size. Huber's usual 1 would learn the median of a noisy return, not its mean.
OUTLIER = 10.0


class Batch(NamedTuple):
    inputs: np.ndarray  # [2, batch, inputs]: before and after each step
    action: np.ndarray  # [batch]
    reward: np.ndarray  # [batch, options]
    discount: np.ndarray  # [batch], of the later state's value: 0 after a real ending, but not after a time limit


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
        self._device, self._dtype = device, fast_dtype(device)
        self._floor = 0.0 if may_terminate else -torch.inf
        initial = _initial_weights(architecture, rng)
        self._sizes = [weight.shape for weight in initial]
        # One flat tensor for each copy: the optimizer and the target then need one operation, not one a layer.
        flat = np.concatenate([weight.ravel() for weight in initial])
        self._online = torch.tensor(flat, dtype=torch.float32, device=device)
        self._target = self._online.clone()
        self._online.grad = torch.zeros_like(self._online)
        self._optimizer = torch.optim.Adam([self._online], eps=1e-6, fused=True)
        self._online_layers, self._target_layers = self._layers(self._online), self._layers(self._target)
        self._gradient_layers = self._layers(self._online.grad)

    def update(self, batch: Batch, learning_rate: float) -> Tensor:
        """One gradient step. Returns each option's loss."""
        inputs, action, reward, discount = (torch.from_numpy(array).to(self._device) for array in batch)
        before, after = inputs.to(self._dtype)
        online = [layer.detach().requires_grad_() for layer in self._cast(self._online_layers)]
        with torch.no_grad():
            best = self._q_values(after, online)[1].max(dim=1, keepdim=True).indices
            next_q = self._value_of(best, *self._q_values(after, self._cast(self._target_layers)))
            target = eigenbehavior_target(reward.T, discount, next_q, self._floor)
        q = self._value_of(action.long().expand_as(best), *self._q_values(before, online))
        losses = functional.huber_loss(q, target, reduction="none", delta=OUTLIER).mean(dim=1)

        for stored, gradient in zip(self._gradient_layers, torch.autograd.grad(losses.sum(), online), strict=True):
            stored.copy_(gradient)
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.step()
        self._target.lerp_(self._online, self._target_rate)
        return losses.detach()

    def export(self) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
        """The trunk, and each dueling head folded into one weight and bias, as `NeuralOptions` holds them."""
        *trunk, value_weight, value_bias, weight, bias = (a.cpu().numpy().copy() for a in self._online_layers)

        def fold(value: np.ndarray, advantage: np.ndarray) -> np.ndarray:
            advantage = advantage.reshape(self._shape.options, self._shape.actions, -1)
            folded = value.reshape(self._shape.options, 1, -1) + advantage - advantage.mean(axis=1, keepdims=True)
            return np.ascontiguousarray(folded.transpose(0, 2, 1))

        return trunk, fold(value_weight, weight), fold(value_bias, bias)[:, 0]

    def state(self) -> dict[str, np.ndarray]:
        tensors = {"online": self._online, "target": self._target, **self._optimizer.state[self._online]}
        return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}

    def load_state(self, state: dict[str, np.ndarray]) -> None:
        tensors = {name: torch.tensor(array, device=self._device) for name, array in state.items()}
        self._online.copy_(tensors.pop("online"))
        self._target.copy_(tensors.pop("target"))
        self._optimizer.state[self._online] = tensors

    def _layers(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([int(np.prod(size)) for size in self._sizes])
        return [part.view(size) for part, size in zip(parts, self._sizes, strict=True)]

    def _cast(self, layers: list[Tensor]) -> list[Tensor]:
        # State values stay in single precision: bfloat16's three digits would hide the gaps between actions.
        value_layers = (len(layers) - 4, len(layers) - 3)
        return [layer if index in value_layers else layer.to(self._dtype) for index, layer in enumerate(layers)]

    def _q_values(self, inputs: Tensor, layers: list[Tensor]) -> tuple[Tensor, Tensor]:
        """State values [options, batch] and advantages [options, actions, batch]."""
        *trunk, value_weight, value_bias, weight, bias = layers
        hidden = hidden_units(inputs[None], trunk, _normalized_relu).mT
        value = torch.baddbmm(value_bias, value_weight, hidden.float())
        advantage = torch.baddbmm(bias, weight, hidden)
        return value.view(self._shape.options, -1), advantage.view(self._shape.options, self._shape.actions, -1)

    @staticmethod
    def _value_of(action: Tensor, value: Tensor, advantage: Tensor) -> Tensor:
        advantage = advantage.float()
        return value + advantage.gather(1, action)[:, 0] - advantage.mean(dim=1)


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
    return weights
