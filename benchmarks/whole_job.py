"""Our command beside `peer_pipeline`, to the same quality of options."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import peer_pipeline
import torch
from stable_baselines3 import DQN
from timing import CORES, Figure, measured_run, seconds, side_by_side, timed

from eigenoptions.models.inputs import NetworkInputs, fit_inputs
from eigenoptions.models.options import TERMINATE, Eigenoptions
from eigenoptions.pipeline import Result
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.worlds import make_world
from eigenoptions.pipeline.evaluation.probes import held_out_starts, run_policies
from eigenoptions.pipeline.rollout.policies import FollowOption
from eigenoptions.pipeline.rollout.workers import Workers
from eigenoptions.pipeline.stages.train import train
from eigenoptions.pipeline.store import files

JOB = "seed=21", "until=train"
PEER_CHECKS, PEER_STEPS = 5, 6000
OUR_UPDATES = 500, 1000, 2000, 4000, 8000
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

    def policy(self, policy: Any, option: int) -> float:
        [runs] = run_policies(self._here, [policy], self._starts, HORIZON, "")
        ends = peer_pipeline.bits(np.array([run.states[[0, -1]] for run in runs]))
        return float(np.mean((ends[:, 1] - ends[:, 0]) @ self.directions[option]))

    def options(self, options: Eigenoptions) -> float:
        return float(np.mean([self.policy(FollowOption(options, option), option) for option in range(len(options))]))


def whole_job() -> Iterator[Figure]:
    """The whole job.

    Sixteen options on Freeway, from nothing. The peer is [a Gymnasium loop, `TruncatedSVD` and one Stable-Baselines3
    DQN for each option](../benchmarks/peer_pipeline.py). Quality is the mean intrinsic return from 12 held-out states.
    So that returns compare, the peer's agents learn our purposes; its own collection and SVD are timed. Each agent is
    checked five times in 30,000 steps, and is charged only the time to its best check. Ours is the command, with
    Python's start, at doubling budgets until it matches that quality. The last rows train four of the options alone.
    """
    torch.set_num_threads(CORES)
    with measured_run(*JOB) as (result, default):
        judge, config = Judge(result), compose(JOB)
        rows, collecting = timed(partial(peer_pipeline.collect, config.collect.rows))
        preparing = collecting + seconds(partial(peer_pipeline.decompose, rows, config.purposes.count))
        peers = np.array([_peer(result, judge, option) for option in range(len(result.options))])
        quality, time = peers[:, 0].mean(), preparing + peers[:, 1].sum()
        ours = _first_match(partial(_command, judge), quality)
        yield from _rows("16 options", ours, (quality, time))
        yield from _rows(
            "the same, with our default budget", (judge.options(result.options), default.seconds), (quality, time)
        )
        with Workers(make_world(config.env), CORES) as workers:
            for option in ALONE:
                alone = _first_match(partial(_alone, workers, result, judge, option), peers[option, 0])
                yield from _rows(f"option {option} alone", alone, peers[option])


def _rows(task: str, ours: tuple[float, float], peer: tuple[float, float]) -> Iterator[Figure]:
    for figure in side_by_side(task, {"our seconds": ours[1], "the peer's": peer[1]}):
        yield figure._replace(row=figure.column, column=figure.row)
    yield from (Figure(task, "our return", ours[0]), Figure(task, "the peer's return", peer[0]))


def _peer(result: Result, judge: Judge, option: int) -> tuple[float, float]:
    """The best return, and the seconds until it."""
    inputs = fit_inputs(result.features, result.transitions.states, only_changing=True)
    model = peer_pipeline.agent(compose(JOB).behavior, inputs, judge.directions[option], result.transitions)
    elapsed, checks = 0.0, []
    for _ in range(PEER_CHECKS):
        elapsed += seconds(partial(model.learn, PEER_STEPS, reset_num_timesteps=False))
        checks.append((judge.policy(PeerPolicy(model, inputs), option), elapsed))
    return max(checks, key=lambda check: check[0])


def _first_match(attempt: Callable[[list[str]], tuple[float, float]], wanted: float) -> tuple[float, float]:
    for updates in OUR_UPDATES:
        quality, time = attempt([*JOB, f"behavior.updates={updates}", f"behavior.frames={16 * updates}"])
        if quality >= wanted:
            break
    return quality, time


def _command(judge: Judge, overrides: list[str]) -> tuple[float, float]:
    with measured_run(*overrides) as (result, cost):
        return judge.options(result.options), cost.seconds


def _alone(workers: Workers, result: Result, judge: Judge, option: int, overrides: list[str]) -> tuple[float, float]:
    collected, discovery = (files.read(result.path / name) for name in ("transitions.npz", "purposes.npz"))
    discovery = replace(discovery, purposes=replace(discovery.purposes, vectors=judge.directions[[option]]))
    config, rng = compose([*overrides, "purposes.signs=positive"]), np.random.default_rng(0)
    (options, _), time = timed(partial(train, workers, collected, discovery, config, rng))
    return judge.policy(FollowOption(options, 0), option), time
