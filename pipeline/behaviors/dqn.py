"""Eigenbehaviors learned by one DQN."""

import numpy as np

from ...conf.schema import DQNConfig
from ...models.dqn.inputs import NetworkInputs
from ...models.dqn.replay import sample_steps
from ...models.dqn.rewards import intrinsic_rewards
from ...models.features.maps import chunks
from ...models.options import NeuralOptions
from ...models.transitions import Transitions
from ..artifacts import Discovery
from .base import Behavior
from .learner import Learner

UPDATES_IN_A_ROUND = 200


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
        rows, vectors = discovery.rows, discovery.purposes.vectors.T.copy()
        squares = np.sum([((rows[part] @ vectors) ** 2).sum(axis=0) for part in chunks(rows.shape[0])], axis=0)
        self._set_purposes(discovery, np.sqrt(squares / rows.shape[0]).clip(1e-9))

    def learn(self, transitions: Transitions, round_index: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        config, replay = self._config, self._learner.replay
        replay.cover(transitions.states)
        self._rewards.cover(transitions.states)
        updates = np.array_split(np.arange(config.updates), self.rounds)[round_index]
        shape = len(updates), config.batch_size
        batches = sample_steps(transitions, replay, self._rewards, config.discount, config.lives, shape, rng)
        return {"loss": self._learner.learn(batches, updates)}

    def options(self) -> NeuralOptions:
        return self._learner.options(self._purpose, self._sign)

    def forget(self) -> None:
        self._learner.replay.forget()
        self._rewards.forget()

    def state(self) -> dict:
        return {"network": self._learner.state(), "scale": self._scale}

    def load_state(self, state: dict, discovery: Discovery) -> None:
        self._learner.load_state(state["network"])
        self._set_purposes(discovery, state["scale"])

    def _set_purposes(self, discovery: Discovery, scale: np.ndarray) -> None:
        self._scale = scale
        directions = self._sign[:, None] * (discovery.purposes.vectors / scale[:, None])[self._purpose]
        self._rewards = intrinsic_rewards(discovery.features, directions, self._config.step_cost, self._learner.replay)
