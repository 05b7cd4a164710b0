"""Our command beside `peer_pipeline`, to the same quality of options."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import peer_pipeline
import torch
from stable_baselines3.dqn.policies import DQNPolicy
from timing import CORES, Figure, measured_run, seconds, timed

from eigenoptions.models.dqn.inputs import NetworkInputs, fit_inputs
from eigenoptions.models.options import TERMINATE
from eigenoptions.models.statistics import ROUNDING
from eigenoptions.pipeline import Result
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.worlds import make_world
from eigenoptions.pipeline.evaluation.probes import held_out_starts, run_policies
from eigenoptions.pipeline.plan import make_plan
from eigenoptions.pipeline.rollout.policies import ConstantAction, FollowOption, RandomPolicy
from eigenoptions.pipeline.rollout.workers import Workers
from eigenoptions.pipeline.stages.train import train

JOB = "experiment=plain", "seed=21", "until=train"
PEER_CHECKS, PEER_STEPS = 5, 6000
OUR_UPDATES = 500, 1000, 2000, 4000, 6000
ALONE = 4, 7, 10, 13
STARTS, HORIZON = 12, 200
MEAN = "mean return"


@dataclass
class PeerPolicy:
    model: DQNPolicy
    inputs: NetworkInputs

    def act(self, game: Any, seat: Any, random: Any) -> int:
        action = int(self.model.predict(self.inputs(game.obs[None])[0], deterministic=True)[0])
        return TERMINATE if action == self.model.action_space.n - 1 else action


class Judge:
    """Held-out intrinsic returns on one run's purposes, each scaled to rewards with a mean square of 1."""

    def __init__(self, result: Result, seed: int) -> None:
        directions = result.options.directions(result.purposes.vectors)
        self.directions = directions / np.sqrt(((result.difference_rows @ directions.T) ** 2).mean(axis=0))[:, None]
        self._here = Workers(make_world(compose(JOB).env), 1)
        self._starts = held_out_starts(self._here, STARTS, seed)
        actions = len(self._here.world.action_names)
        simple = [self.returns(policy) for policy in (RandomPolicy(actions), *map(ConstantAction, range(actions)))]
        self._to_beat = np.max(simple, axis=0).clip(0) + ROUNDING

    def returns(self, policy: Any) -> np.ndarray:
        """One policy's, on every option's purpose."""
        [runs] = run_policies(self._here, [policy], self._starts, HORIZON, "")
        ends = peer_pipeline.bits(np.array([run.states[[0, -1]] for run in runs]))
        return self.directions @ (ends[:, 1] - ends[:, 0]).mean(axis=0)

    def quality(self, policies: Sequence[Any]) -> dict[str, float]:
        """Of a policy for each option."""
        returns = np.array([self.returns(policy)[option] for option, policy in enumerate(policies)])
        return {"beat the baselines": np.sum(returns > self._to_beat), MEAN: returns.mean()}


def whole_job() -> Iterator[Figure]:
    """The whole job.

    Sixteen options on Freeway with `experiment=plain`, from nothing. The peer is
    [a Gymnasium loop, `TruncatedSVD` and one Stable-Baselines3 DQN for each option](../benchmarks/peer_pipeline.py).
    So that returns compare, its agents learn our purposes; its
    own collection and SVD are timed. Each agent is checked five times in 30,000 steps, on 12 states; it keeps its best
    weights, and is charged only the time until them. Ours is the command, with Python's start. Quality is from 12 other
    states: how many options [beat the baselines](method.md#evaluation), and their mean intrinsic return, which a few
    large ones dominate. The last rows train one option alone, at growing budgets until it passes the peer's best check.
    A row has a factor only if it is at least as good as the peer.
    """
    torch.set_num_threads(CORES)
    config = compose(JOB)
    with measured_run(*_budget(OUR_UPDATES[0])) as (result, _):
        checker, judge = Judge(result, 1), Judge(result, 2)
        rows, collecting = timed(partial(peer_pipeline.collect, config.collect.rows))
        decomposing = seconds(partial(peer_pipeline.decompose, rows, config.purposes.count))
        policies, checked, times = zip(*(_peer(result, checker, o) for o in range(len(result.options))), strict=True)
        peer_time = collecting + decomposing + sum(times)
        yield from _row("the peer", peers := judge.quality(policies), peer_time)
        for updates in OUR_UPDATES[1:]:
            with measured_run(*_budget(updates)) as (ours, cost):
                quality = judge.quality([FollowOption(ours.options, option) for option in range(len(policies))])
            name = f"ours, {updates:,} updates" + " (the default)" * (updates == config.behavior.updates)
            as_good = all(quality[measure] >= peers[measure] for measure in peers)
            yield from _row(name, quality, cost.seconds, peer_time if as_good else None)
        with Workers(make_world(config.env), CORES) as workers:
            for option in ALONE:
                for updates in OUR_UPDATES:
                    gain, time = _alone(workers, result, checker, option, updates)
                    if gain >= checked[option]:
                        break
                yield from _row(f"option {option} alone, the peer", {MEAN: checked[option]}, times[option])
                # A factor means nothing where the quality was not reached.
                peer = times[option] if gain >= checked[option] else None
                yield from _row(f"option {option} alone, ours", {MEAN: gain}, time, peer)


def _row(name: str, quality: dict[str, float], time: float, peer_time: float | None = None) -> Iterator[Figure]:
    yield from (Figure(name, measure, value) for measure, value in quality.items())
    yield Figure(name, "seconds", time, peer_time and peer_time / time)


def _budget(updates: int) -> list[str]:
    """With about the default's frames for each update."""
    return [*JOB, f"behavior.updates={updates}", f"behavior.frames={100 * updates // 6}"]


def _peer(result: Result, judge: Judge, option: int) -> tuple[PeerPolicy, float, float]:
    """The agent at its best check, that check's return, and the seconds until it."""
    inputs = fit_inputs(result.features, result.transitions.states, only_changing=True)
    model = peer_pipeline.agent(compose(JOB).behavior, inputs, judge.directions[option], result.transitions)
    elapsed, checks = 0.0, []
    for _ in range(PEER_CHECKS):
        elapsed += seconds(partial(model.learn, PEER_STEPS, reset_num_timesteps=False))
        policy = PeerPolicy(deepcopy(model.policy), inputs)
        checks.append((policy, judge.returns(policy)[option], elapsed))
    return max(checks, key=lambda check: check[1])


def _alone(workers: Workers, result: Result, judge: Judge, option: int, updates: int) -> tuple[float, float]:
    purposes = replace(result.purposes, count=1, vectors=judge.directions[[option]])
    plan = make_plan(compose([*_budget(updates), "purposes.signs=positive"]))
    (options, _), time = timed(partial(train, workers, plan.parts, plan.config, result.contents.collected, purposes))
    return judge.returns(FollowOption(options, 0))[option], time
