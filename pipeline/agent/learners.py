"""The two ways to a strategy. Both learn from all the play, whoever made it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...conf.schema import Config
from ...models.agent.plan import Plan
from ...models.dqn.inputs import fit_inputs
from ...models.options import NeuralOptions
from ...models.transitions import Transitions
from ..envs.base import World
from ..rollout.trace import Trace

FINAL_EPSILON = 0.01
BEHIND_STRIDE = 4  # a network that is far behind takes one of so many updates
ANNEALING = 0.2  # the share of the budget over which ε falls from 1


class Scouting(NamedTuple):
    """An episode that is no trial."""

    guide: Plan | NeuralOptions
    epsilon: float


class Learner(Protocol):
    def learn(self, play: Trace, progress: float, rng: np.random.Generator, far_behind: bool = False) -> None:
        """Called in every round. `progress` is the share of learning that is due."""

    def best(self) -> Plan | NeuralOptions: ...

    def scouting(self, rng: np.random.Generator) -> Scouting | None:
        """How to play the next episode; None for a trial of the best."""


class PlanLearner:
    """Plans anew from all the play, but only in the rounds in which it is asked."""

    def __init__(self, random_play: Transitions, action_names: Sequence[str]) -> None:
        # This loads Numba.
        from ...models.agent.places import first_places

        self._places, self._actions = first_places(random_play, action_names), len(action_names)

    def learn(self, play: Trace, progress: float, rng: np.random.Generator, far_behind: bool = False) -> None:
        self._play, self._planner = play, None

    def best(self) -> Plan:
        from ...models.agent.planner import Planner
        from ...models.ram.rooms import room_byte

        play = self._play.transitions
        self._places = replace(self._places, room=room_byte(play, self._places.coordinates))
        self._planner = Planner(play, self._play.notes["reward"], self._places, self._actions)
        return self._planner.best_plan()

    def scouting(self, rng: np.random.Generator) -> Scouting | None:
        assert self._planner
        plan = self._planner.detour(rng)
        return plan and Scouting(plan, 0.0)


class NetworkLearner:
    """A DQN on the sign of the reward."""

    def __init__(self, world: World, config: Config, random_play: Transitions, rng: np.random.Generator) -> None:
        # These load torch.
        from ...models.dqn.networks import DuelingHeads
        from ..behaviors.learner import Learner

        self._config = settings = config.evaluate.downstream
        inputs = fit_inputs(world.features, random_play.states, only_changing=False)
        network = DuelingHeads((len(inputs.columns), *settings.hidden), 1, len(world.action_names), True, rng)
        capacity = int(1.1 * settings.frames / world.frame_skip)
        self._learner = Learner(settings, network, inputs, config.device, capacity, may_terminate=False)
        self._updated, self._epsilon = 0, 1.0

    def learn(self, play: Trace, progress: float, rng: np.random.Generator, far_behind: bool = False) -> None:
        from ...models.dqn.replay import sample_returns

        config, replay = self._config, self._learner.replay
        self._epsilon = max(FINAL_EPSILON, 1 - progress / ANNEALING)
        due = np.arange(self._updated, int(progress * config.updates))
        self._updated += len(due)
        if len(updates := due[:: BEHIND_STRIDE if far_behind else 1]):
            replay.cover(play.states)
            rewards, shape = np.sign(play.notes["reward"]), (len(updates), config.batch_size)
            self._learner.learn(sample_returns(play.transitions, replay, rewards, config.discount, shape, rng), updates)

    def best(self) -> NeuralOptions:
        self._network = self._learner.options(np.zeros(1, int), np.ones(1, int))
        return self._network

    def scouting(self, rng: np.random.Generator) -> Scouting | None:
        return Scouting(self._network, self._epsilon)

    def state(self) -> dict[str, Any]:
        return {"updated": self._updated, "network": self._learner.state()}

    def load_state(self, state: dict[str, Any]) -> None:
        self._updated = state["updated"]
        self._learner.load_state(state["network"])
