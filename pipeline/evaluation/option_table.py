"""A row of measurements for each option. Where there are too many, short runs pick those worth measuring."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...conf.schema import Config
from ...models.objectives import Objective, ScaledPurposes
from ...models.options import NOOP, Eigenoptions
from ...models.purposes.base import Purposes
from ..envs.annotations import ANNOTATIONS, NO_CELL
from ..envs.paper import PAPER_GAMES
from ..parts.assembly import Parts
from ..parts.cells import Cell
from ..rollout.policies import ConstantAction, FollowOption, RandomPolicy
from ..rollout.trace import Trace
from ..rollout.workers import Workers
from .probes import Start, held_out_starts, run_policies, score
from .returns import measure_returns, share_arriving


@dataclass(frozen=True)
class OptionTester:
    workers: Workers
    config: Config
    cell: Cell
    starts: list[Start]
    reset: Start

    @staticmethod
    def prepare(workers: Workers, parts: Parts, config: Config, seed: int) -> OptionTester:
        if routes := parts.data.start_routes:
            starts = [Start(seed, index, route) for index, route in enumerate(routes[: config.evaluate.starts])]
        else:
            starts = held_out_starts(workers, config.evaluate.starts, seed)
        return OptionTester(workers, config, parts.cell, starts, Start(seed, len(starts), []))

    def screen(self, options: Eigenoptions, label: str) -> tuple[list[int], list[dict[str, Any]]]:
        """The options to measure, and the ranking that chose them: by cells seen in one short run each."""
        limit = self.config.evaluate.detailed
        if limit is None or len(options) <= limit:
            return list(range(len(options))), []
        policies = [FollowOption(options, option, NOOP) for option in range(len(options))]
        runs = run_policies(self.workers, policies, self.starts[:1], self.config.evaluate.screen_steps, label)
        ranking: list[dict[str, Any]] = [
            {"option": option, "cells": len(np.setdiff1d(self.cell.of(run), NO_CELL)), "score": score(run)}
            | self._landmarks([run])
            for option, [run] in enumerate(runs)
        ]
        ranking.sort(key=lambda row: -row["cells"])
        return [row["option"] for row in ranking[:limit]], ranking

    def episodes(self, options: Eigenoptions, chosen: list[int], label: str) -> list[Trace]:
        """One episode of each option from reset. Wherever the option ends, it plays no-op and goes on."""
        return self.play_episodes([FollowOption(options, option, NOOP) for option in chosen], label)

    def play_episodes(self, policies: list[Any], label: str) -> list[Trace]:
        steps = self.config.evaluate.score_frames // self.workers.world.frame_skip
        return [episode for [episode] in run_policies(self.workers, policies, [self.reset], steps, label)]

    def simple_policies(self) -> list[Any]:
        """Random play, then each constant action."""
        actions = len(self.workers.world.action_names)
        return [RandomPolicy(actions), *map(ConstantAction, range(actions))]

    def measure(
        self,
        options: Eigenoptions,
        chosen: list[int],
        purposes: Purposes,
        objective: Objective,
        states: list[np.ndarray],
    ) -> tuple[list[dict[str, Any]], list[Trace], list[Trace]]:
        """The rows, each option's runs from the starts, and its episode. `states` are all that training saw."""
        horizon = self.config.evaluate.horizon
        policies = [FollowOption(options, option, patience=self.config.explore.patience) for option in chosen]
        runs = run_policies(self.workers, policies + self.simple_policies(), self.starts, horizon, "option returns")
        option_runs, simple_runs = runs[: len(chosen)], runs[len(chosen) :]
        signed = ScaledPurposes(options.purpose[chosen], options.sign[chosen])
        returns = measure_returns(purposes, signed, option_runs, simple_runs, horizon)
        arrivals = share_arriving(purposes, objective.subset(np.array(chosen)), states, option_runs)
        returns = [row | {"reaches_best": share} for row, share in zip(returns, arrivals, strict=True)]
        episodes = self.episodes(options, chosen, "option scores")
        rows = [
            {"option": option, "purpose": int(options.purpose[option]), "sign": int(options.sign[option])}
            | {"score": score(episode), **row}
            | self._landmarks([*own_runs, episode])
            for option, row, own_runs, episode in zip(chosen, returns, option_runs, episodes, strict=True)
        ]
        return rows, [Trace.join(own_runs) for own_runs in option_runs], episodes

    def _landmarks(self, runs: list[Trace]) -> dict[str, list[str]]:
        name = self.workers.world.name
        if not self.workers.world.has_ram or name not in PAPER_GAMES:
            return {}
        positions = (ANNOTATIONS[name].position(run.states) for run in runs)
        return {"landmarks": sorted({mark for xy in positions for mark in PAPER_GAMES[name].landmarks_reached(xy)})}
