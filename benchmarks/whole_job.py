"""Our command beside `peer_pipeline`, to the same quality of options."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import peer_pipeline
import torch
from stable_baselines3.dqn.policies import DQNPolicy
from timing import CORES, Figure, measured_run, seconds, timed

from eigenoptions.models.dqn.inputs import NetworkInputs, fit_inputs
from eigenoptions.models.options import TERMINATE
from eigenoptions.models.statistics import ROUNDING
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.base import World
from eigenoptions.pipeline.evaluation.probes import held_out_starts, run_policies
from eigenoptions.pipeline.plan import make_plan
from eigenoptions.pipeline.rollout.policies import ConstantAction, FollowOption, RandomPolicy
from eigenoptions.pipeline.rollout.workers import Workers
from eigenoptions.pipeline.stages.train import train

JOB = "experiment=plain", "behavior.hidden=[128,128]", "seed=21", "until=train"
PEER_CHECKS, PEER_STEPS = 5, 6000
OUR_UPDATES = 250, 500, 1000, 2000, 3000, 4000, 6000, 10_000
GAMES, ALONE = ("freeway", "seaquest"), (4, 7, 10, 13)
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
    """Intrinsic returns from held-out states."""

    def __init__(self, world: World, directions: np.ndarray, seed: int) -> None:
        self.directions, self._here = directions, Workers(world, 1)
        self._starts = held_out_starts(self._here, STARTS, seed)
        actions = len(world.action_names)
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


class Check(NamedTuple):
    gain: float
    seconds: float
    policy: Any


class Contest:
    """One run's play and purposes, from which both sides learn. Rewards are scaled to a mean square of 1."""

    def __init__(self, game: str) -> None:
        self.game, self.plan = game, make_plan(compose(self.budget(game, OUR_UPDATES[0])))
        with measured_run(*self.budget(game, OUR_UPDATES[0])) as (result, _):
            self._collected, self._purposes = result.contents.collected, result.purposes
            self._inputs = fit_inputs(result.features, result.transitions.states, only_changing=True)
            directions = result.options.directions(result.purposes.vectors)
            directions = directions / np.sqrt(((result.difference_rows @ directions.T) ** 2).mean(axis=0))[:, None]
        self.checker, self.judge = (Judge(self.plan.world, directions, seed) for seed in (1, 2))
        self.peer = cache(self._peer)

    @staticmethod
    def budget(game: str, updates: int) -> list[str]:
        """With about as many frames for each update as `plain` has."""
        return [*JOB, f"env.game={game}", f"behavior.updates={updates}", f"behavior.frames={100 * updates // 6}"]

    def _peer(self, option: int) -> Check:
        """The agent at its best check, with the seconds until then."""
        torch.set_num_threads(CORES)
        learned = self._inputs, self.checker.directions[option], self._collected.transitions
        model, elapsed, checks = peer_pipeline.agent(self.game, self.plan.config.behavior, *learned), 0.0, []
        for _ in range(PEER_CHECKS):
            elapsed += seconds(partial(model.learn, PEER_STEPS, reset_num_timesteps=False))
            policy = PeerPolicy(deepcopy(model.policy), self._inputs)
            checks.append(Check(self.checker.returns(policy)[option], elapsed, policy))
        return max(checks, key=lambda check: check.gain)

    def ours(self, workers: Workers, option: int, updates: int) -> Check:
        purposes = replace(self._purposes, count=1, vectors=self.checker.directions[[option]])
        plan = make_plan(compose([*self.budget(self.game, updates), "purposes.signs=positive"]))
        (options, _), time = timed(partial(train, workers, plan.parts, plan.config, self._collected, purposes))
        policy = FollowOption(options, 0)
        return Check(self.checker.returns(policy)[option], time, policy)


_contest = cache(Contest)


def whole_job() -> Iterator[Figure]:
    """The whole job.

    Sixteen options on Freeway with `experiment=plain`, from nothing. The peer is
    [a Gymnasium loop, `TruncatedSVD` and Stable-Baselines3](../benchmarks/peer_pipeline.py), with one DQN at a time.
    Both sides have the default run's two layers of 128. So that returns compare, the peer's agents learn our purposes;
    its own collection and SVD are timed. Each agent is checked five times in 30,000 steps, on 12 states. It keeps its
    best weights, and is charged only the time until them. Ours is the command, with Python's start. Quality is from 12
    other states: how many options [beat the baselines](method.md#evaluation), and their mean intrinsic return, which a
    few large ones dominate. A row has a factor only if it is at least as good as the peer in both.
    """
    contest = _contest(GAMES[0])
    config, options = contest.plan.config, range(len(contest.judge.directions))
    rows, peer_time = timed(partial(peer_pipeline.collect, contest.game, config.collect.rows))
    peer_time += seconds(partial(peer_pipeline.decompose, rows, config.purposes.count))
    peer_time += sum(contest.peer(option).seconds for option in options)
    peers = contest.judge.quality([contest.peer(option).policy for option in options])
    yield from _row("the peer", peers, peer_time)
    for updates in OUR_UPDATES[2:]:
        with measured_run(*contest.budget(contest.game, updates)) as (ours, cost):
            quality = contest.judge.quality([FollowOption(ours.options, option) for option in options])
        as_good = all(quality[measure] >= peers[measure] for measure in peers)
        yield from _row(f"ours, {updates:,} updates", quality, cost.seconds, peer_time if as_good else None)


def one_option() -> Iterator[Figure]:
    """One option alone.

    The same peer, without collection or SVD on either side. Ours is trained anew with 250 to 10,000 updates, until it
    passes the peer's best check. The row shows that run, or the largest, which then has no factor.
    """
    for contest in map(_contest, GAMES):
        with Workers(contest.plan.world, CORES) as workers:
            contest.ours(workers, 0, OUR_UPDATES[0])  # loads the games, as the peer has before its clock starts
            for option in ALONE:
                peer, name = contest.peer(option), f"{contest.game.title()}, option {option}"
                for updates in OUR_UPDATES:
                    ours = contest.ours(workers, option, updates)
                    if reached := ours.gain >= peer.gain:
                        break
                yield from (Figure(name, "the peer's return", peer.gain), Figure(name, "ours", ours.gain))
                yield Figure(name, "the peer's seconds", peer.seconds)
                yield Figure(name, "our seconds", ours.seconds, peer.seconds / ours.seconds if reached else None)


def _row(name: str, quality: dict[str, float], time: float, peer_time: float | None = None) -> Iterator[Figure]:
    yield from (Figure(name, measure, value) for measure, value in quality.items())
    yield Figure(name, "seconds", time, peer_time and peer_time / time)
