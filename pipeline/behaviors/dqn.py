"""Eigenbehaviors learned by one DQN."""

from functools import partial

import numpy as np

from ...conf.schema import DQNConfig
from ...models.dqn.inputs import NetworkInputs
from ...models.dqn.networks import DuelingHeads, QNetwork
from ...models.dqn.replay import sample_steps
from ...models.dqn.rewards import intrinsic_rewards
from ...models.objectives import ScaledPurposes
from ...models.options import Eigenoptions, signed_purposes
from ...models.purposes.base import Purposes
from ...models.transitions import Transitions
from .base import Behavior
from .learner import Learner

UPDATES_IN_A_ROUND = 200


class DQNBehavior(Behavior):
    def __init__(
        self,
        config: DQNConfig,
        inputs: NetworkInputs,
        count: int,
        both_signs: bool,
        actions: int,
        device: str,
        capacity: int,
        rng: np.random.Generator,
    ) -> None:
        self._config, (self._purpose, self._sign) = config, signed_purposes(count, both_signs)
        network = self._network(len(inputs.columns), len(self._purpose), actions, rng)
        self._learner = Learner(config, network, inputs, device, capacity)
        self.rounds = -(-config.updates // UPDATES_IN_A_ROUND)

    def _network(self, inputs: int, options: int, actions: int, rng: np.random.Generator) -> QNetwork:
        return DuelingHeads((inputs, *self._config.hidden), options, actions, self._config.shared_trunk, rng)

    def set_purposes(self, purposes: Purposes, transitions: Transitions) -> None:
        # The smoothest purposes pay thousandths; each is scaled so that its rewards have a mean square of 1.
        weight = self._sign / purposes.reward_sizes(transitions)[self._purpose]
        objective = ScaledPurposes(
            self._purpose, weight, self._config.step_cost, self._config.lives, self._config.free_jumps
        )
        self.load_state({"objective": objective}, purposes)

    def learn(self, transitions: Transitions, round_index: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        config, replay = self._config, self._learner.replay
        replay.cover(transitions.states)
        self._rewards.cover(transitions.states)
        updates = np.array_split(np.arange(config.updates), self.rounds)[round_index]
        shape = len(updates), config.batch_size
        stops = partial(self._objective.stops, self._purposes, transitions)
        free = partial(self._purposes.jumps, transitions.states) if config.free_jumps else None
        batches = sample_steps(transitions, replay, self._rewards, config.discount, stops, shape, rng, free)
        return {"loss": self._learner.learn(batches, updates)}

    def options(self) -> Eigenoptions:
        return self._learner.options(self._purpose, self._sign)

    def forget(self) -> None:
        self._learner.replay.forget()
        self._rewards.forget()

    def knowledge(self) -> dict:
        return self._learner.state()

    def load_knowledge(self, knowledge: dict) -> None:
        self._learner.load_state(knowledge)

    def state(self) -> dict:
        return {"objective": self.objective}

    def load_state(self, state: dict, purposes: Purposes) -> None:
        self.objective = self._objective = state["objective"]
        self._purposes = purposes
        self._rewards = intrinsic_rewards(purposes, state["objective"], self._learner.replay)
