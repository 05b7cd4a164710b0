"""Coverage across runs, grouped by the settings that differ."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ...models.statistics import interquartile_mean, probability_of_improvement, with_interval
from ..naming import NOT_IDENTITY
from ..store.search import RunSummary

OURS = "eigenoptions"
# Runs that differ only in these are repetitions of one setting.
REPEATED_OVER = ("seed", "env.game", "env.layout", "env.id", *NOT_IDENTITY)
PAIRED_GROUPS = 8

Key = tuple[str, str]  # settings and method


class Comparison:
    def __init__(self, runs: Sequence[RunSummary]) -> None:
        keys = dict.fromkeys(key for run in runs for key in run.settings if key not in REPEATED_OVER)
        varying = [key for key in keys if len({repr(run.settings.get(key)) for run in runs}) > 1]
        self.coverage: dict[Key, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            label = " ".join(f"{key}={run.settings[key]}" for key in varying if key in run.settings) or "all runs"
            for method, summary in run.coverage.items():
                self.coverage[label, method][run.task].append(summary)
        self.coverage = dict(sorted(self.coverage.items()))

        # Games differ in size, so cells are measured in units of one method's mean on the same game.
        shared = set.intersection(*(set(run.coverage) for run in runs))
        self.unit = next(method for method in ("ez_greedy", "random", OURS) if method in shared)
        of_unit = defaultdict(list)
        for run in runs:
            of_unit[run.task].append(run.coverage[self.unit]["cells"])
        self._units = {task: np.mean(cells) for task, cells in of_unit.items()}

    @property
    def tasks(self) -> list[str]:
        return sorted(self._units)

    def aggregate_rows(self) -> list[dict[str, Any]]:
        rows = []
        for (label, method), tasks in self.coverage.items():
            scores = self._scores((label, method), list(tasks))
            value, low, high = with_interval(interquartile_mean, scores, rng=np.random.default_rng(0))
            counts = {"tasks": len(tasks), "runs": sum(map(len, scores))}
            rows.append({"settings": label, "method": method, **counts, "IQM": value, "low": low, "high": high})
        return rows

    def improvement_rows(self) -> list[dict[str, Any]]:
        """Eigenoptions against each baseline of the same runs, and among the best settings."""
        ours = [key for key in self.coverage if key[1] == OURS]
        ours.sort(key=lambda key: -float(interquartile_mean(self._scores(key, list(self.coverage[key])))))
        pairs = [((key[0], OURS), key) for key in self.coverage if key[1] != OURS]
        rows = []
        for first, second in [*pairs, *combinations(ours[:PAIRED_GROUPS], 2)]:
            if tasks := sorted(self.coverage[first].keys() & self.coverage[second].keys()):
                samples = self._scores(first, tasks), self._scores(second, tasks)
                value, low, high = with_interval(probability_of_improvement, *samples, rng=np.random.default_rng(0))
                rival = second[1] if second[1] != OURS else second[0]
                rows.append({"settings": first[0], "over": rival, "probability": value, "low": low, "high": high})
        return rows

    def task_rows(self) -> list[dict[str, Any]]:
        rows = []
        for (label, method), tasks in self.coverage.items():
            for task, summaries in sorted(tasks.items()):
                row = {"settings": label, "method": method, "task": task, "runs": len(summaries)}
                row["frames"] = int(np.median([summary["frames"] for summary in summaries]))
                for measure in ("cells", "rooms"):
                    values = [summary[measure] for summary in summaries if measure in summary]
                    for suffix, statistic in (("", np.median), (" min", np.min), (" max", np.max)):
                        row[measure + suffix] = float(statistic(values)) if values else None
                rows.append(row)
        return rows

    def _scores(self, key: Key, tasks: list[str]) -> list[np.ndarray]:
        return [np.array([run["cells"] for run in self.coverage[key][task]]) / self._units[task] for task in tasks]
