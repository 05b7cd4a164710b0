"""Time to an equal held-out intrinsic return, against Stable-Baselines3's DQN, on Freeway.

The peer learns one option at a time, with our network width, discount, reward scale and input bits, and has
terminate as an extra action. It is checked as it learns, and its time is that of its best check. Ours trains
from scratch at growing budgets until it matches that best. Neither side's checks are timed; both get the
collected transitions as their first replay.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN
from timing import Row, seconds, side_by_side

from eigenoptions.models.inputs import NetworkInputs, fit_inputs
from eigenoptions.models.options import TERMINATE
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.worlds import make_world
from eigenoptions.pipeline.evaluation.probes import held_out_starts, run_policies
from eigenoptions.pipeline.rollout.policies import FollowOption
from eigenoptions.pipeline.rollout.workers import Workers
from eigenoptions.pipeline.stages.collect import collect
from eigenoptions.pipeline.stages.discover import discover
from eigenoptions.pipeline.stages.train import train

PEER_OPTIONS = (4, 7, 10, 13)
PEER_CHECKS, PEER_STEPS = 5, 6000
OUR_UPDATES = (500, 1000, 2000, 4000, 8000)
STARTS, HORIZON = 16, 200


class PurposeEnv(gymnasium.Wrapper):
    def __init__(self, inputs: NetworkInputs, direction: np.ndarray, step_cost: float) -> None:
        super().__init__(gymnasium.make("ale_py:ALE/Freeway-v5", obs_type="ram"))
        self._inputs, self._direction, self._step_cost, self._ram = inputs, direction, step_cost, None
        self._terminate = self.env.action_space.n
        self.action_space = gymnasium.spaces.Discrete(self._terminate + 1)
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(inputs.columns),), np.int8)

    def reset(self, **kwargs: Any) -> tuple[np.ndarray, dict]:
        # After an option has ended, the next starts where it stopped.
        if self._ram is None:
            self._ram = self.env.reset(**kwargs)[0]
        return self._inputs(self._ram[None])[0], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        if action == self._terminate:
            return self._inputs(self._ram[None])[0], 0.0, True, False, {}
        ram, _, over, _, _ = self.env.step(action)
        before, after = self._inputs.encoding(np.array([self._ram, ram])) @ self._direction
        self._ram = None if over else ram
        return self._inputs(ram[None])[0], after - before - self._step_cost, over, False, {}


@dataclass
class PeerPolicy:
    model: DQN
    inputs: NetworkInputs

    def act(self, game: Any, seat: Any, random: Any) -> int:
        action = int(self.model.predict(self.inputs(game.obs[None])[0], deterministic=True)[0])
        return TERMINATE if action == self.model.action_space.n - 1 else action


def training() -> Iterator[Row]:
    config = compose([])
    world, behavior, rng = make_world(config.env), config.behavior, np.random.default_rng(0)
    with Workers(world, 2) as workers, Workers(world, 1) as here:
        collected = collect(workers, config.collect, config.games, rng)
        discovery = discover(collected.transitions, world, config, rng)
        vectors = discovery.purposes.vectors
        vectors = vectors / np.sqrt(((discovery.rows @ vectors.T) ** 2).mean(axis=0))[:, None]
        directions = {option: vectors[option // 2] * (-1) ** option for option in PEER_OPTIONS}
        inputs, starts = (
            fit_inputs(world.features, collected.states, only_changing=True),
            held_out_starts(here, STARTS, 1),
        )

        def held_out_return(policy: Any, option: int) -> float:
            [runs] = run_policies(here, [policy], starts, HORIZON, "")
            return np.mean([np.diff(world.features(run.states[[0, -1]]) @ directions[option]) for run in runs])

        def peer(option: int) -> tuple[float, float]:
            model = DQN(
                "MlpPolicy",
                PurposeEnv(inputs, directions[option], behavior.step_cost),
                learning_rate=5e-4,
                buffer_size=100_000,
                learning_starts=0,
                batch_size=behavior.batch_size,
                gamma=behavior.discount,
                target_update_interval=250,
                exploration_initial_eps=0.1,
                exploration_final_eps=0.1,
                policy_kwargs={"net_arch": list(behavior.hidden)},
                seed=0,
            )
            old = collected.transitions
            gains = np.diff(world.features.potentials(collected.states, directions[option][None])[:, 0])[old.sources]
            for row in zip(
                inputs(old.obs),
                inputs(old.next_obs),
                old.action,
                gains - behavior.step_cost,
                old.terminated,
                strict=True,
            ):
                model.replay_buffer.add(*row, [{}])
            elapsed, checks = 0.0, []
            for _ in range(PEER_CHECKS):
                elapsed += seconds(lambda: model.learn(PEER_STEPS, reset_num_timesteps=False))
                checks.append((held_out_return(PeerPolicy(model, inputs), option), elapsed))
            return max(checks, key=lambda check: check[0])

        def ours(wanted: dict[int, float], alone: bool) -> tuple[float, float]:
            """The return, as a mean share of the peer's, and the seconds of the first budget that matches it."""
            settings, found = config, discovery
            if alone:
                one = replace(discovery.purposes, vectors=np.array([directions[option] for option in wanted]))
                found = replace(discovery, purposes=one)
                settings = compose(["purposes.signs=positive"])
            for updates in OUR_UPDATES:
                budget = behavior.model_copy(update={"updates": updates, "frames": 16 * updates})
                trained, arguments = (
                    [],
                    (workers, collected, found, settings.model_copy(update={"behavior": budget})),
                )
                time = seconds(lambda: trained.extend(train(*arguments, np.random.default_rng(0))))  # noqa: B023
                returns = [held_out_return(FollowOption(trained[0], 0 if alone else o), o) for o in wanted]
                if (share := sum(returns) / sum(wanted.values())) >= 1:
                    break
            return share, time

        torch.set_num_threads(2)
        peers = {option: peer(option) for option in PEER_OPTIONS}
        for option, (best, time) in peers.items():
            task, (share, our_time) = f"train option {option} alone", ours({option: best}, alone=True)
            yield from side_by_side(task, "s", {"eigenoptions": our_time, "Stable-Baselines3": time})
            yield {"task": task, "who": f"our return over the peer's {best:.1f}", "value": share, "unit": "×"}
        share, our_time = ours({option: best for option, (best, _) in peers.items()}, alone=False)
        sixteen = 16 * np.mean([time for _, time in peers.values()])
        task = "train 16 options"
        yield from side_by_side(task, "s", {"eigenoptions": our_time, "Stable-Baselines3, 16 × its mean on 4": sixteen})
        yield {"task": task, "who": "our return over the peer's, on those 4", "value": share, "unit": "×"}
