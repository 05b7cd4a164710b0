"""Purposes from a network that learns the Laplacian's eigenfunctions (Gomez et al., 2024, arXiv 2310.10833)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ..dqn.inputs import NetworkInputs, fit_inputs
from ..dqn.qnetwork import hidden_units, normalized_relu
from ..errors import InputError
from ..features.maps import UNKNOWN, Features, Tabular, chunks
from ..transitions import NO_ACTION, Transitions


@dataclass(frozen=True)
class NeuralPotentials:
    """Learned eigenfunctions, smoothest first: from a batch of observations to [n, count], with NumPy alone."""

    inputs: NetworkInputs
    layers: list[np.ndarray]  # the weight and the bias of each layer in turn

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        potentials = np.empty((len(obs), len(self.layers[-1])))
        for part in chunks(len(obs)):
            if isinstance(self.inputs.encoding, Tabular):
                index = self.inputs.encoding.index(obs[part])
                values = outputs(OneHotRows(index), self.layers, normalized_relu) * (index != UNKNOWN)[:, None]
            else:
                values = outputs(self.inputs(obs[part]), self.layers, normalized_relu)
            potentials[part] = values
        return potentials


@dataclass(frozen=True)
class OneHotRows:
    """One-hot inputs that are never written out: a product with them picks rows."""

    index: Any

    def __matmul__(self, weight: Any) -> Any:
        return weight[self.index]


def outputs(inputs: Any, layers: Sequence[Any], activation: Callable[[Any], Any]) -> Any:
    return hidden_units(inputs, layers[:-2], activation) @ layers[-2] + layers[-1]


@dataclass(frozen=True)
class NeuralLaplacian:
    """Trains a network on φ with the augmented Lagrangian Laplacian objective, ALLO.

    A state's neighbour is one that follows it after a geometric number of steps, with this `discount`.
    """

    hidden: Sequence[int] = (128, 64)
    updates: int = 3000
    batch_size: int = 256
    learning_rate: float = 0.003
    discount: float = 0.9
    barrier: float = 4.0
    dual_rate: float = 0.02

    def __post_init__(self) -> None:
        sizes = self.updates, self.batch_size - 1, self.learning_rate, self.barrier, self.dual_rate, *self.hidden
        if min(sizes) <= 0 or not 0 <= self.discount < 1:
            raise InputError(f"{self} needs positive settings, a batch of two or more, and a discount in [0, 1).")

    def fit(
        self, transitions: Transitions, features: Features, count: int, rng: np.random.Generator
    ) -> NeuralPotentials:
        from .allo import train

        states = transitions.states
        if isinstance(features, Tabular):
            inputs, encoded = NetworkInputs(features, np.arange(features.size)), features.index(states)
        else:
            inputs = fit_inputs(features, states, only_changing=True)
            encoded = np.concatenate([inputs(states[part]) for part in chunks(len(states))])
        distinct = len(np.unique(encoded.reshape(len(states), -1), axis=0)) if encoded.size else 1
        if count >= distinct:
            raise InputError(
                f"purposes.count={count} is more than the {distinct - 1} eigenfunctions that {distinct} distinct "
                "states have beside the constant one. Ask for fewer, or collect more."
            )

        layers = []
        for width, units in pairwise([len(inputs.columns), *self.hidden, count]):
            layers += [rng.standard_normal((width, units)) / np.sqrt(width), np.zeros(units)]
        if isinstance(features, Tabular):
            layers[0] = rng.standard_normal(layers[0].shape) * 0.1
        last = np.flatnonzero(transitions.steps["action"] == NO_ACTION)
        ends = last[np.searchsorted(last, transitions.sources)]

        def pairs() -> np.ndarray:
            drawn = rng.integers(len(ends), size=self.batch_size)
            source = transitions.sources[drawn]
            target = np.minimum(source + rng.geometric(1 - self.discount, self.batch_size), ends[drawn])
            return encoded[np.column_stack([source, target]).ravel()]

        batches = (pairs() for _ in range(self.updates))
        layers = train(layers, batches, np.linspace(self.learning_rate, 0, self.updates, endpoint=False), self)
        if not all(np.isfinite(layer).all() for layer in layers):
            raise InputError(f"The neural Laplacian diverged. Lower its learning_rate, now {self.learning_rate}.")
        return NeuralPotentials(inputs, layers)
