"""One DQN for all eigenbehaviors: a head for each option, learning off-policy from the same transitions."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam

from .networks import QNetwork

# Errors are squared up to this size. Huber's usual 1 would learn the median of a noisy return, not its mean.
OUTLIER = 10.0
ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-6, "weight_decay": 0.0}


class Batch(NamedTuple):
    inputs: Tensor  # [2, batch, inputs]: before and after each step
    action: Tensor  # [batch]
    reward: Tensor  # [options, batch]
    discount: Tensor  # [batch], of the later state's value: 0 after a real ending, but not after a time limit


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
    """Double Q-learning (van Hasselt et al., 2016) with a slowly following target network.

    Each copy's weights lie in one flat tensor, so the optimizer and the target need one operation, not one a layer.
    """

    def __init__(self, network: QNetwork, target_rate: float, device: torch.device, may_terminate: bool = True) -> None:
        self.network, self._target_network = network, deepcopy(network).requires_grad_(False).eval()
        self._target_rate, self._floor = target_rate, 0.0 if may_terminate else -torch.inf
        self._parameters = list(network.parameters())
        self._online = torch.cat([weight.detach().float().ravel() for weight in self._parameters]).to(device)
        self._target = self._online.clone()
        self._gradient, self._mean, self._mean_square = (torch.zeros_like(self._online) for _ in range(3))
        self._updates = torch.zeros((), device=device)
        dtype = fast_dtype(device) if list(network.roundable()) else torch.float32
        self._rounded = [copy.to(dtype) for copy in (self._online, self._target)]
        self._bind(network, self._online, self._rounded[0])
        self._bind(self._target_network, self._target, self._rounded[1])
        layers = zip(self._parameters, self._layers(self._gradient), strict=True)
        self._trained, self._gradients = zip(*(pair for pair in layers if pair[0].requires_grad), strict=True)
        # Statistics, such as those of batch normalization.
        self._buffers = [_statistics(each) for each in (network, self._target_network)]

    def update(self, inputs: Tensor, action: Tensor, reward: Tensor, discount: Tensor, learning_rate: Tensor) -> Tensor:
        """One gradient step on a `Batch`. Returns each option's loss.

        It never reads a tensor's value, and changes state only in place, so a CUDA graph can record it.
        """
        for rounded, exact in zip(self._rounded, (self._online, self._target), strict=True):
            rounded.copy_(exact)
        before, after = inputs.to(self._rounded[0].dtype)
        with torch.no_grad():
            next_q = self._target_network.value_of_each(after, self.network.best_actions(after))
            target = eigenbehavior_target(reward, discount, next_q, self._floor)
        with torch.enable_grad():
            q = self.network(before, action)
            losses = functional.huber_loss(q, target, reduction="none", delta=OUTLIER).mean(dim=1)
            gradients = torch.autograd.grad(losses.sum(), self._trained, materialize_grads=True)
        for stored, gradient in zip(self._gradients, gradients, strict=True):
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
        for online, following in zip(*self._buffers, strict=True):
            following.copy_(online)
        return losses.detach()

    def weights(self) -> list[np.ndarray]:
        """The values of the network's parameters, in single precision."""
        return [layer.numpy() for layer in self._layers(self._online.cpu().clone())]

    @property
    def state(self) -> dict[str, Tensor]:
        """All that updates change."""
        adam_state = {"mean": self._mean, "mean_square": self._mean_square, "updates": self._updates}
        buffers = {f"buffer_{index}": buffer for index, buffer in enumerate(self._buffers[0] + self._buffers[1])}
        return {"online": self._online, "target": self._target} | adam_state | buffers

    def _layers(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([weight.numel() for weight in self._parameters])
        return [part.view(weight.shape) for part, weight in zip(parts, self._parameters, strict=True)]

    def _bind(self, network: QNetwork, exact: Tensor, rounded: Tensor) -> None:
        """Makes the network's parameters views of the flat tensors."""
        roundable = set(network.roundable())
        for weight, whole, half in zip(network.parameters(), self._layers(exact), self._layers(rounded), strict=True):
            view = half if weight in roundable else whole
            torch.utils.swap_tensors(weight, torch.nn.Parameter(view, weight.requires_grad))
        network.to(exact.device)


def _statistics(network: QNetwork) -> list[Tensor]:
    stored = network.state_dict().keys()
    return [buffer for name, buffer in network.named_buffers() if name in stored]
