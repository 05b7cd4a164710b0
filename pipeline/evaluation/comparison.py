"""Coverage across runs: each setting's methods in units of its own baseline, and who beats whom."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ...models.statistics import (
    Scores,
    in_units,
    interquartile_mean,
    probability_of_improvement,
    ratio_of_interquartile_means,
    ratio_verdict,
    with_interval,
)
from ..store.search import RunSummary
from .grouping import group_runs, like_frames

OURS = "eigenoptions"
UNITS = ("ez_greedy", "random")  # the first that a setting has
MEASURES = ("pace", "cells", "frozen cells")  # the first that the runs have leads
PAIRED_SETTINGS = 8

Row = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    """One measure of the runs that repeat one setting."""

    label: str
    values: dict[str, dict[str, np.ndarray]]  # by method and task, one for each run
    frames: dict[str, float]  # by task
    frames_not_played: int

    @property
    def tasks(self) -> list[str]:
        return list(self.frames)

    @property
    def baseline(self) -> str | None:
        """The method whose mean is the unit. One that covered nothing cannot be."""
        usable = [method for method, tasks in self.values.items() if all(runs.any() for runs in tasks.values())]
        return next((method for method in (*UNITS, *self.values) if method in usable and method != OURS), None)

    def raw(self, method: str, tasks: Sequence[str]) -> Scores:
        return [self.values[method][task] for task in tasks]


class Comparison:
    def __init__(self, runs: Sequence[RunSummary]) -> None:
        self.groups = group_runs(runs)
        self.tasks = sorted({task for tasks in self.groups.values() for task in tasks})
        self._settings = {measure: list(self._measured(measure)) for measure in MEASURES}
        self.measures = [measure for measure in MEASURES if self._settings[measure]]
        self._any_not_played = any(run.frames_not_played for run in runs)

    def aggregate_rows(self, measure: str) -> list[Row]:
        rows = []
        for setting in self._settings[measure]:
            for method in sorted(setting.values):
                scores = self._scores(measure, setting, method)
                value, low, high = _estimate(interquartile_mean, scores)
                row = {"settings": setting.label, "method": method, "tasks": len(scores), "runs": sum(map(len, scores))}
                row |= {"IQM": value, "low": low, "high": high, "unit": setting.baseline or OURS}
                rows.append(row | self._not_played(setting))
        return rows

    def improvement_rows(self, measure: str) -> list[Row]:
        """Eigenoptions against each baseline of the same runs, and among the best settings."""
        settings, rows = self._settings[measure], []
        for setting in settings:
            for method in sorted(setting.values.keys() - {OURS}):
                samples = self._scores(measure, setting, OURS), self._scores(measure, setting, method)
                rows.append(_contest(setting.label, method, samples) | self._not_played(setting))
        best = sorted(settings, key=lambda setting: -float(interquartile_mean(self._scores(measure, setting, OURS))))
        for first, second in combinations(best[:PAIRED_SETTINGS], 2):
            if row := _between_settings(first, second):
                rows.append(row | self._not_played(first, second))
        return rows

    def task_rows(self) -> list[Row]:
        rows, measures = [], dict.fromkeys(["cells", "rooms", *self.measures])
        for label, tasks in self.groups.items():
            for method in sorted(_methods(tasks)):
                for task, runs in tasks.items():
                    results = [run.coverage[method] for run in runs]
                    row = {"settings": label, "method": method, "task": task, "runs": len(runs)}
                    row["frames"] = int(np.median([result.frames for result in results]))
                    for measure in measures:
                        values = [result.measures[measure] for result in results if measure in result.measures]
                        for suffix, statistic in (("", np.median), (" min", min), (" max", max)):
                            row[measure + suffix] = float(statistic(values)) if values else None
                    rows.append(row)
        return rows

    def _measured(self, measure: str) -> Iterator[Setting]:
        for label, tasks in self.groups.items():
            having = {
                task: [run for run in runs if all(measure in result.measures for result in run.coverage.values())]
                for task, runs in tasks.items()
            }
            if having := {task: runs for task, runs in having.items() if runs}:
                values = {
                    method: {
                        task: np.array([run.coverage[method].measures[measure] for run in runs])
                        for task, runs in having.items()
                    }
                    for method in _methods(having)
                }
                frames = {task: float(np.mean([run.frames for run in runs])) for task, runs in having.items()}
                not_played = max(run.frames_not_played for runs in having.values() for run in runs)
                yield Setting(label, values, frames, not_played)

    def _scores(self, measure: str, setting: Setting, method: str) -> Scores:
        """Tasks differ in size, so each is measured in units of a baseline's mean in the same runs."""
        raw = setting.raw(method, setting.tasks)
        if baseline := setting.baseline:
            return in_units(raw, setting.raw(baseline, setting.tasks))
        # Its own mean would make every such setting score 1, so all with like frames share theirs.
        units = []
        for task, frames in setting.frames.items():
            peers = [other for other in self._settings[measure] if like_frames(frames, other.frames.get(task, -1))]
            units.append(np.concatenate([other.values[OURS][task] for other in peers]))
        return in_units(raw, [unit if unit.any() else np.ones(1) for unit in units])

    def _not_played(self, *settings: Setting) -> Row:
        return {"frames not played": max(each.frames_not_played for each in settings)} if self._any_not_played else {}


def _between_settings(first: Setting, second: Setting) -> Row | None:
    """On the tasks that both have: each in units of its own runs of one baseline, or else directly at like frames."""
    tasks = [task for task in first.tasks if task in second.frames]
    if tasks and (baseline := first.baseline) and baseline in second.values:
        samples = [setting.raw(method, tasks) for setting in (first, second) for method in (OURS, baseline)]
        return _contest(first.label, second.label, samples, lambda a, b, c, d: (in_units(a, b), in_units(c, d)))
    if tasks := [task for task in tasks if like_frames(first.frames[task], second.frames[task])]:
        ours, theirs = first.raw(OURS, tasks), second.raw(OURS, tasks)
        units = [np.append(*pair) for pair in zip(ours, theirs, strict=True)]
        return _contest(first.label, second.label, (in_units(ours, units), in_units(theirs, units)))
    return None


def _contest(
    label: str, rival: str, samples: Sequence[Scores], sides: Callable[..., tuple[Scores, ...]] = lambda *pair: pair
) -> Row:
    """`sides` makes the two sides' scores from the samples, so that the bootstrap also resamples their units."""
    chance, low, high = _estimate(lambda *drawn: probability_of_improvement(*sides(*drawn)), *samples)
    ratio, least, most = _estimate(lambda *drawn: ratio_of_interquartile_means(*sides(*drawn)), *samples)
    row = {"settings": label, "over": rival, "probability": chance, "low": low, "high": high}
    return row | {"ratio": ratio, "ratio low": least, "ratio high": most, "verdict": ratio_verdict(least, most)}


def _estimate(statistic: Callable[..., np.ndarray], *samples: Scores) -> tuple[float | None, ...]:
    return with_interval(statistic, *samples, rng=np.random.default_rng(0))


def _methods(tasks: dict[str, list[RunSummary]]) -> list[str]:
    """Those that every run has, in a fixed order."""
    return sorted(set.intersection(*(set(run.coverage) for runs in tasks.values() for run in runs)))
