"""Our command beside `peer_pipeline`, to the same quality of options."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import peer_pipeline
import torch
from stable_baselines3 import DQN
from timing import CORES, Figure, measured_run, seconds, timed

from eigenoptions.models.inputs import NetworkInputs, fit_inputs
from eigenoptions.models.options import TERMINATE
from eigenoptions.pipeline import Result
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.worlds import make_world
from eigenoptions.pipeline.evaluation.probes import held_out_starts, run_policies
from eigenoptions.pipeline.evaluation.returns import ROUNDING
from eigenoptions.pipeline.rollout.policies import ConstantAction, FollowOption, RandomPolicy
from eigenoptions.pipeline.rollout.workers import Workers
from eigenoptions.pipeline.stages.train import train
from eigenoptions.pipeline.store import files

JOB = "seed=21", "until=train"
PEER_CHECKS, PEER_STEPS = 5, 6000
OUR_UPDATES = 500, 1000, 2000, 4000, 6000, 8000
ALONE = 4, 7, 10, 13
STARTS, HORIZON = 12, 200


@dataclass
class PeerPolicy:
    model: DQN
    inputs: NetworkInputs

    def act(self, game: Any, seat: Any, random: Any) -> int:
        action = int(self.model.predict(self.inputs(game.obs[None])[0], deterministic=True)[0])
        return TERMINATE if action == self.model.action_space.n - 1 else action


class Judge:
    """Held-out intrinsic returns on one run's purposes, each scaled to rewards with a mean square of 1."""

    def __init__(self, result: Result) -> None:
        directions = result.options.directions(result.purposes.vectors)
        self.directions = directions / np.sqrt(((result.difference_rows @ directions.T) ** 2).mean(axis=0))[:, None]
        self._here = Workers(make_world(compose(JOB).env), 1)
        self._starts = held_out_starts(self._here, STARTS, 1)
        actions = len(self._here.world.action_names)
        simple = [self.returns(policy) for policy in (RandomPolicy(actions), *map(ConstantAction, range(actions)))]
        self._to_beat = np.max(simple, axis=0).clip(0) + ROUNDING

    def returns(self, policy: Any) -> np.ndarray:
        """One policy's, on every option's purpose."""
        [runs] = run_policies(self._here, [policy], self._starts, HORIZON, "")
        ends = peer_pipeline.bits(np.array([run.states[[0, -1]] for run in runs]))
        return self.directions @ (ends[:, 1] - ends[:, 0]).mean(axis=0)

    def quality(self, returns: np.ndarray) -> dict[str, float]:
        return {"options that beat the baselines": np.sum(returns > self._to_beat), "mean return": returns.mean()}


def whole_job() -> Iterator[Figure]:
    """The whole job.

    Sixteen options on Freeway, from nothing. The peer is [a Gymnasium loop, `TruncatedSVD` and one Stable-Baselines3
    DQN for each option](../benchmarks/peer_pipeline.py). So that returns compare, its agents learn our purposes; its
    own collection and SVD are timed. Each agent is checked five times in 30,000 steps, and is charged only the time to
    its best check. Ours is the command, with Python's start, at growing budgets up to 8,000 updates until it matches
    the peer. Quality is from 12 held-out states, by two measures: how many options
    [beat the baselines](method.md#evaluation), and their mean intrinsic return, which a few large ones dominate. The
    last rows train one option alone, to the peer's return.
    """
    torch.set_num_threads(CORES)
    config = compose(JOB)
    with measured_run(*_budget(OUR_UPDATES[0])) as (result, _):
        judge = Judge(result)
        rows, collecting = timed(partial(peer_pipeline.collect, config.collect.rows))
        preparing = collecting + seconds(partial(peer_pipeline.decompose, rows, config.purposes.count))
        peers = np.array([_peer(result, judge, option) for option in range(len(result.options))])
        command = cache(partial(_command, judge))
        for measure, quality in judge.quality(peers[:, 0]).items():
            attempts = ((found[measure], time) for found, time in map(command, OUR_UPDATES))
            yield from _first_match(measure, attempts, quality, preparing + peers[:, 1].sum())
        with Workers(make_world(config.env), CORES) as workers:
            for option in ALONE:
                attempts = map(partial(_alone, workers, result, judge, option), OUR_UPDATES)
                yield from _first_match(f"option {option} alone", attempts, *peers[option])


def _first_match(row: str, attempts: Iterator[tuple[float, float]], wanted: float, peer_time: float) -> list[Figure]:
    for quality, time in attempts:  # noqa: B007
        if quality >= wanted:
            break
    return [
        Figure(row, "our quality", quality),
        Figure(row, "the peer's quality", wanted),
        Figure(row, "our seconds", time),
        Figure(row, "the peer's seconds", peer_time, peer_time / time),
    ]


def _budget(updates: int) -> list[str]:
    """With about the default's frames for each update."""
    return [*JOB, f"behavior.updates={updates}", f"behavior.frames={100 * updates // 6}"]


def _peer(result: Result, judge: Judge, option: int) -> tuple[float, float]:
    """The best return, and the seconds until it."""
    inputs = fit_inputs(result.features, result.transitions.states, only_changing=True)
    model = peer_pipeline.agent(compose(JOB).behavior, inputs, judge.directions[option], result.transitions)
    elapsed, checks = 0.0, []
    for _ in range(PEER_CHECKS):
        elapsed += seconds(partial(model.learn, PEER_STEPS, reset_num_timesteps=False))
        checks.append((judge.returns(PeerPolicy(model, inputs))[option], elapsed))
    return max(checks, key=lambda check: check[0])


def _command(judge: Judge, updates: int) -> tuple[dict[str, float], float]:
    with measured_run(*_budget(updates)) as (result, cost):
        returns = [judge.returns(FollowOption(result.options, option))[option] for option in range(len(result.options))]
    return judge.quality(np.array(returns)), cost.seconds


def _alone(workers: Workers, result: Result, judge: Judge, option: int, updates: int) -> tuple[float, float]:
    collected, discovery = (files.read(result.path / name) for name in ("transitions.npz", "purposes.npz"))
    discovery = replace(discovery, purposes=replace(discovery.purposes, vectors=judge.directions[[option]]))
    config, rng = compose([*_budget(updates), "purposes.signs=positive"]), np.random.default_rng(0)
    (options, _), time = timed(partial(train, workers, collected, discovery, config, rng))
    return judge.returns(FollowOption(options, 0))[option], time
