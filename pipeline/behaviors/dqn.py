"""Eigenbehaviors learned by one DQN."""

from collections.abc import Iterable

import numpy as np
import torch

from ...conf.schema import DQNConfig, LearnerConfig
from ...models.dqn import DQN, Architecture, Batch
from ...models.inputs import NetworkInputs
from ...models.options import NeuralOptions
from ...models.replay import IntrinsicRewards, sample_steps
from ...models.transitions import Transitions
from ..artifacts import Discovery
from .base import Behavior

UPDATES_IN_A_ROUND = 200
WARM_UP_UPDATES = 100


class Learner:
    """A DQN with its schedule, on any batches."""

    def __init__(
        self,
        config: LearnerConfig,
        inputs: NetworkInputs,
        heads: int,
        actions: int,
        device: str,
        rng: np.random.Generator,
        *,
        shared_trunk: bool = True,
        may_terminate: bool = True,
    ) -> None:
        self._config, self.inputs = config, inputs
        device = device if device != "auto" else "cuda" if torch.cuda.is_available() else "cpu"
        shape = Architecture(len(inputs.columns), config.hidden, heads, actions, shared_trunk)
        self.network = DQN(shape, config.target_rate, torch.device(device), rng, may_terminate)

    def learn(self, batches: Iterable[Batch], updates: np.ndarray) -> np.ndarray:
        """Takes the numbered `updates` of the schedule, one on each batch, and returns each head's mean loss."""
        config = self._config
        # The rate falls to zero in the second half, which leaves values quiet enough to decide termination.
        shares = np.minimum((updates + 1) / WARM_UP_UPDATES, 2 - 2 * updates / config.updates).clip(max=1)
        rates = (config.learning_rate * shares).tolist()
        callers_threads = torch.get_num_threads()
        torch.set_num_threads(config.threads)
        try:
            losses = [self.network.update(batch, rate) for batch, rate in zip(batches, rates, strict=True)]
        finally:
            torch.set_num_threads(callers_threads)
        return torch.stack(losses).mean(dim=0).cpu().numpy()


class DQNBehavior(Behavior):
    def __init__(
        self,
        config: DQNConfig,
        inputs: NetworkInputs,
        signs: tuple[np.ndarray, np.ndarray],
        actions: int,
        device: str,
        rng: np.random.Generator,
    ) -> None:
        self._config, (self._purpose, self._sign) = config, signs
        self._learner = Learner(
            config, inputs, len(self._purpose), actions, device, rng, shared_trunk=config.shared_trunk
        )
        self.rounds = -(-config.updates // UPDATES_IN_A_ROUND)

    def aim(self, discovery: Discovery, transitions: Transitions) -> None:
        # The smoothest purposes pay thousandths; each is scaled so that its rewards have a mean square of 1.
        rewards = discovery.rows @ discovery.purposes.vectors.T
        self._set_purposes(discovery, np.sqrt((rewards**2).mean(axis=0)).clip(1e-9))

    def learn(self, transitions: Transitions, round_index: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        config = self._config
        self._rewards.cover(transitions.states)
        updates = np.array_split(np.arange(config.updates), self.rounds)[round_index]
        inputs, shape = self._learner.inputs, (len(updates), config.batch_size)
        batches = sample_steps(transitions, inputs, self._option_rewards, config.discount, config.lives, shape, rng)
        return {"loss": self._learner.learn(batches, updates)}

    def options(self) -> NeuralOptions:
        return NeuralOptions(self._purpose, self._sign, self._learner.inputs, *self._learner.network.export())

    def forget(self) -> None:
        self._rewards.forget()

    def state(self) -> dict:
        return {"network": self._learner.network.state(), "scale": self._scale}

    def load_state(self, state: dict, discovery: Discovery) -> None:
        self._learner.network.load_state(state["network"])
        self._set_purposes(discovery, state["scale"])

    def _set_purposes(self, discovery: Discovery, scale: np.ndarray) -> None:
        self._scale = scale
        self._rewards = IntrinsicRewards(discovery.features, discovery.purposes.vectors / scale[:, None])

    def _option_rewards(self, sources: np.ndarray) -> np.ndarray:
        rewards = self._rewards(sources)[:, self._purpose] * self._sign.astype(np.float32)
        return rewards - np.float32(self._config.step_cost)
