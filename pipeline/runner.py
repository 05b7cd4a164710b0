"""The pipeline: collect, discover, train, evaluate, report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from threadpoolctl import threadpool_limits

from .config import compose
from .parts.data import RowKeys
from .plan import Plan, make_plan
from .rollout.workers import Workers
from .seeds import generator
from .stages.evaluate import Evaluation
from .stages.train import train
from .store.folder import STAGES, RunFolder
from .store.result import Result


def run(overrides: Sequence[str] = ()) -> Result:
    """What the `eigenoptions` command does with the same `key=value` arguments."""
    return execute(make_plan(compose(overrides)))


def execute(plan: Plan, wait: bool = False) -> Result:
    """`wait` for another process that is writing the same run."""
    folder = RunFolder(plan)
    # How BLAS rounds depends on its thread count, and results must not depend on the machine's cores.
    with folder.opened(wait), threadpool_limits(1, user_api="blas"), Workers(plan.world, plan.workers) as workers:
        stages = Stages(plan, folder, workers)
        for name in STAGES[: STAGES.index(plan.config.until) + 1]:
            folder.stage(name, getattr(stages, name))
    return Result(plan.path, plan.parts)


@dataclass(frozen=True)
class Stages:
    """Each gives the content of its files."""

    plan: Plan
    folder: RunFolder
    workers: Workers

    def collect(self) -> Sequence[Any]:
        parts, seed = self.plan.parts, self.plan.config.seed
        keys = partial(parts.discoverer.row_keys, rng=generator(seed, "rows"))
        rows = RowKeys(keys, lasting=parts.discoverer.features.fixed is not None)
        return [parts.data.collect(self.workers, rows, generator(seed, "collect"))]

    def discover(self) -> Sequence[Any]:
        rng = generator(self.plan.config.seed, "discover")
        return [self.plan.parts.discoverer.discover(self.folder.contents.collected.transitions, rng)]

    def train(self) -> Sequence[Any]:
        plan, folder, contents = self.plan, self.folder, self.folder.contents
        if plan.config.cycles == 1 and not plan.parts.behavior.frames and plan.config.until in ("evaluate", "report"):
            self._evaluation.play_ahead(self._evaluation.collected_frames)
        inputs = self.workers, plan.parts, plan.config, contents.collected, contents.first_purposes
        return train(*inputs, folder.checkpoint("train"), folder.shorter_training(), plan.path)

    def evaluate(self) -> Sequence[Any]:
        return self._evaluation.run()

    @cached_property
    def _evaluation(self) -> Evaluation:
        return Evaluation(self.workers, self.plan, self.folder)

    def report(self) -> Sequence[Any]:
        # Matplotlib takes half a second to load.
        from .stages.report import Report

        contents = self.folder.contents
        made = contents.collected, contents.purposes, contents.options, contents.training
        measured = contents.read("metrics.json"), contents.read("evaluation.npz")
        return [Report(self.workers, self.plan, *made, *measured).render()]
