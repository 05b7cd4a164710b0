"""Do the options help an agent to learn? A DQN on the environment's own reward, with three ways to explore."""

from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from ...conf.schema import Config, DownstreamConfig
from ...models.dqn.inputs import NetworkInputs, fit_inputs
from ...models.dqn.networks import DuelingHeads
from ...models.dqn.replay import sample_returns
from ...models.options import Eigenoptions, NeuralOptions
from ..artifacts import Training
from ..behaviors.learner import Learner
from ..envs.base import Game
from ..progress import progress
from ..rollout.arena import Arena
from ..rollout.loop import Seat
from ..rollout.policies import EzGreedy, OptionExplorer, RandomPolicy
from ..rollout.trace import GrowingTrace, Trace
from ..rollout.workers import Workers
from ..seeds import derive_seed, generator
from .probes import Start, run_policies, score

ROUNDS_IN_A_TEST = 12
FINAL_EPSILON = 0.01
ANNEALING = 0.2  # share of the frames over which ε falls from 1
EPISODES_IN_A_TEST = 3

Explorer = OptionExplorer | EzGreedy | RandomPolicy


@dataclass(frozen=True)
class EpsilonGreedy:
    """With chance ε, hands over to the explorer until its option, stretch or repetition is over."""

    agent: NeuralOptions
    explorer: Explorer
    epsilon: float

    def act(self, game: Game, seat: Seat, random: Random) -> int:
        if self.explorer.is_busy(seat) or random.random() < self.epsilon:
            return self.explorer.act(game, seat, random)
        return self.agent.choose(game.obs, 0).action


def downstream(
    workers: Workers, collected: Trace, training: Training, options: Eigenoptions, config: Config, seed: int
) -> dict[str, Any]:
    """Every agent starts from the collected play. Ours also pays for, and learns from, the rest of discovery."""
    actions = len(workers.world.action_names)
    explorers = {
        "eigenoptions": (
            OptionExplorer(options, actions, config.explore),
            Trace.join([collected, training.experience]),
        ),
        "epsilon_greedy": (RandomPolicy(actions), collected),
        "ez_greedy": (EzGreedy(actions), collected),
    }
    inputs = fit_inputs(workers.world.features, collected.states, only_changing=False)
    return {
        name: _learn(workers, explorer, earlier, inputs, config, seed, name)
        for name, (explorer, earlier) in explorers.items()
    }


def _learn(
    workers: Workers, explorer: Explorer, earlier: Trace, inputs: NetworkInputs, config: Config, seed: int, name: str
) -> dict[str, Any]:
    """The agent's score after equal numbers of frames. A test that falls within the earlier play has none."""
    world, settings = workers.world, config.evaluate.downstream
    actions, skip = len(world.action_names), world.frame_skip
    network = DuelingHeads((len(inputs.columns), *settings.hidden), 1, actions, True, generator(seed, "weights"))
    capacity = int(1.1 * settings.frames / skip)
    learner = Learner(settings, network, inputs, config.device, capacity, may_terminate=False)
    store = GrowingTrace(earlier, capacity)
    steps, updated, tests = int(earlier.notes["frames"].sum()) // skip, 0, []
    rounds = settings.tests * ROUNDS_IN_A_TEST

    def agent() -> NeuralOptions:
        return learner.options(np.zeros(1, int), np.ones(1, int))

    with Arena(workers, seed, config.games) as arena:
        for done in progress(f"downstream: {name}", rounds, "rounds", range(1, rounds + 1)):
            due = done * settings.frames // skip // rounds
            if due >= steps:
                epsilon = max(FINAL_EPSILON, 1 - steps * skip / (ANNEALING * settings.frames))
                acting = arena.start(EpsilonGreedy(agent(), explorer, epsilon), due - steps) if due > steps else None
                updates = np.arange(updated, updated := done * settings.updates // rounds)
                _update(learner, store.trace, updates, settings, generator(seed, "learn", done))
                if acting:
                    store.extend(acting())
                steps = due
            if done % ROUNDS_IN_A_TEST == 0:
                policy = EpsilonGreedy(agent(), RandomPolicy(actions), FINAL_EPSILON)
                starts = [Start(derive_seed(seed, done), index, []) for index in range(EPISODES_IN_A_TEST)]
                limit = config.evaluate.score_frames // skip
                runs = run_policies(workers, [policy], starts, limit, "")[0] if steps == due else []
                tests.append((due * skip, float(np.mean([score(run) for run in runs])) if runs else None))
    frames, scores = map(list, zip(*tests, strict=True))
    return {"score": scores[-1], "frames": frames[-1], "curve": {"frames": frames, "score": scores}}


def _update(
    learner: Learner, trace: Trace, updates: np.ndarray, settings: DownstreamConfig, rng: np.random.Generator
) -> None:
    if len(updates):
        shape, rewards = (len(updates), settings.batch_size), np.sign(trace.notes["reward"])
        learner.replay.cover(trace.states)
        batches = sample_returns(trace.transitions, learner.replay, rewards, settings.discount, shape, rng)
        learner.learn(batches, updates)
