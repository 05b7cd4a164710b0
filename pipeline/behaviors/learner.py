"""A DQN on its device, with its replay and its schedule. Eigenbehaviors and the downstream agent both use it."""

from collections.abc import Iterable

import numpy as np
import torch

from ...conf.schema import LearnerConfig
from ...models.dqn.cuda_graph import CudaGraphed
from ...models.dqn.inputs import NetworkInputs
from ...models.dqn.learning import DQN, Batch
from ...models.dqn.networks import DuelingHeads, QNetwork
from ...models.dqn.replay import Replay
from ...models.options import NeuralOptions
from .device import choose_device

WARM_UP_UPDATES = 100


class Learner:
    def __init__(
        self,
        config: LearnerConfig,
        network: QNetwork,
        inputs: NetworkInputs,
        device: str,
        capacity: int = 0,
        may_terminate: bool = True,
    ) -> None:
        self._config, self.replay = config, Replay(inputs, choose_device(device), capacity)
        self.dqn = DQN(network, config.target_rate, self.replay.device, may_terminate)
        # A user's network may branch on its values, which a graph cannot record.
        graphed = self.replay.device.type == "cuda" and isinstance(network, DuelingHeads)
        self.update = CudaGraphed(self.dqn.update) if graphed else self.dqn.update

    def learn(self, batches: Iterable[Batch], updates: np.ndarray) -> np.ndarray:
        """Takes the numbered `updates` of the schedule, one on each batch, and returns each head's mean loss."""
        config = self._config
        # The rate falls to zero in the second half, which leaves values quiet enough to decide termination.
        shares = np.minimum((updates + 1) / WARM_UP_UPDATES, 2 - 2 * updates / config.updates).clip(max=1)
        rates = self.replay.tensor(config.learning_rate * shares)
        callers_threads = torch.get_num_threads()
        torch.set_num_threads(config.threads)
        try:
            losses = [self.update(*batch, rate) for batch, rate in zip(batches, rates, strict=True)]
        finally:
            torch.set_num_threads(callers_threads)
        return torch.stack(losses).mean(dim=0).cpu().numpy()

    def options(self, purpose: np.ndarray, sign: np.ndarray) -> NeuralOptions:
        assert isinstance(self.dqn.network, DuelingHeads)
        return NeuralOptions(purpose, sign, self.replay.inputs, *self.dqn.network.folded(self.dqn.weights()))

    def state(self) -> dict[str, np.ndarray]:
        """As NumPy arrays, which load on any device."""
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.dqn.state.items()}

    def load_state(self, state: dict[str, np.ndarray]) -> None:
        for name, tensor in self.dqn.state.items():
            tensor.copy_(torch.from_numpy(state[name]).view(tensor.shape))
