"""The augmented Lagrangian Laplacian objective, ALLO (Gomez et al., 2024), and its training loop in torch."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam

from ..dqn.qnetwork import NORM_EPSILON
from .neural import NeuralLaplacian, OneHotRows, outputs

LEAST_UNIT = 0.05  # of roughness; below it, the noise of a batch drowns the constraints
ADAM = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-8, "weight_decay": 0.0, "amsgrad": False, "maximize": False}


def constraint_errors(values: Tensor) -> Tensor:
    """⟨uⱼ, ⟦uₖ⟧⟩ − δⱼₖ for k ≤ j, where ⟦·⟧ stops the gradient: a function gives way only to smoother ones.

    The paper learns the constant function as the first; here it is given.
    """
    values = functional.pad(values, (1, 0), value=1.0)
    identity = torch.eye(values.shape[1], dtype=values.dtype, device=values.device)
    return (values.T @ values.detach() / len(values) - identity).tril()


def objective(values: Tensor, duals: Tensor, barrier: float) -> tuple[Tensor, Tensor]:
    """The loss on the outputs for pairs of neighbours, [pairs, 2, count], and the constraints' errors.

    Smoothness is measured in units of the roughest function's, so that one barrier suits every environment: the
    paper instead lets the barrier grow until it exceeds the eigenvalues. The two halves of the batch estimate the
    errors independently, so that their product has no bias.
    """
    roughness = (values[:, 0] - values[:, 1]).square().mean(dim=0)
    first, second = (constraint_errors(half.flatten(0, 1)) for half in values.tensor_split(2))
    errors = (first + second) / 2
    unit = (roughness / values.square().mean(dim=(0, 1))).detach().max().clamp(min=LEAST_UNIT)
    return roughness.sum() / unit + (duals * errors).sum() + barrier * (first * second).sum(), errors.detach()


def train(
    start: list[np.ndarray], batches: Iterable[np.ndarray], rates: Iterable[float], settings: NeuralLaplacian
) -> list[np.ndarray]:
    """Descent on the layers and ascent on the dual variables. In a batch, each state is followed by its neighbour."""
    callers_threads = torch.get_num_threads()
    # Rounding depends on the number of threads.
    torch.set_num_threads(1)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            layers = [torch.from_numpy(layer).float().requires_grad_() for layer in start]
            means, squares = ([torch.zeros_like(layer) for layer in layers] for _ in range(2))
            steps = [layer.new_zeros(()) for layer in layers]
            count = len(layers[-1])
            duals = layers[0].new_zeros((count + 1, count + 1))
            for batch, rate in zip(batches, rates, strict=True):
                encoded = torch.from_numpy(batch)
                values = outputs(OneHotRows(encoded) if batch.ndim == 1 else encoded.float(), layers, _normalized_relu)
                loss, errors = objective(values.view(-1, 2, count), duals, settings.barrier)
                gradients = list(torch.autograd.grad(loss, layers))
                with torch.no_grad():
                    # The optimizer's class would spend two seconds on importing torch's compiler.
                    adam(layers, gradients, means, squares, [], steps, lr=float(rate), fused=True, **ADAM)
                duals += settings.dual_rate * errors
            return [layer.detach().numpy() for layer in layers]
    finally:
        torch.set_num_threads(callers_threads)


def _normalized_relu(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], eps=NORM_EPSILON).relu()
