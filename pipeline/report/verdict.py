"""What a run's metrics say about the options against the baselines, in one sentence and in a table."""

from dataclasses import dataclass
from typing import Any

from ..evaluation.verdicts import ratio

OURS = "eigenoptions"
METHOD_NAMES = {
    "random": "random play",
    "ez_greedy": "εz-greedy",
    "random_directions": "random directions",
    "counts": "visit counts",
}
# Where each measure's values are in the metrics, and its title.
MEASURES = {
    "pace": ("frozen_coverage", "pace", "pace"),
    "frozen_cells": ("frozen_coverage", "cells", "cells, frozen"),
    "cells": ("coverage", "cells", "cells, whole run"),
}
RELATIONS = {"better": "better than", "level": "neither clearly better nor worse than", "worse": "worse than"}


@dataclass(frozen=True)
class Verdict:
    metrics: dict[str, Any]
    cycles: int | None

    @property
    def measures(self) -> list[str]:
        """Those that the run has. The first leads: a cycle is judged by all that it saw, one round by its pace."""
        present = [
            measure
            for measure, (view, key, _) in MEASURES.items()
            if key in self.metrics[view][OURS] and (view == "coverage" or self.metrics[view][OURS]["frames"])
        ]
        return sorted(present, key=lambda measure: self.cycles == 1 or measure != "cells")

    def values(self, measure: str) -> dict[str, list[float]]:
        """Each method's value for each evaluation seed."""
        view, key, _ = MEASURES[measure]
        return {method: summary[f"{key}_by_seed"] for method, summary in self.metrics[view].items()}

    def against(self, measure: str) -> dict[str, dict[str, Any]]:
        """The options' ratio to each baseline, with its interval and verdict."""
        if stored := self.metrics.get("comparisons"):
            return {baseline: by_measure[measure] for baseline, by_measure in stored.items()}
        # Runs of release 0.2.0 have none. The seeds of a whole run share one training, so it has no interval.
        values = self.values(measure)
        if measure == "cells":
            values = {method: [sum(seeds) / len(seeds)] for method, seeds in values.items()}
        return {method: ratio(values[OURS], seeds) for method, seeds in values.items() if method != OURS}

    @property
    def sentence(self) -> str:
        measure = self.measures[0]
        results = {method_name(name): each for name, each in self.against(measure).items() if each["ratio"] is not None}
        if not results:
            return f"No baseline {'saw a cell' if self.against(measure) else 'was run'}, so there is no verdict."
        strongest = min(results, key=lambda name: results[name]["ratio"])
        result, whose = results[strongest], f"{strongest}{', the strongest baseline' * (len(results) > 1)}"
        if result["verdict"] is None:
            amount = "have {} times the pace of" if measure == "pace" else "see {} times as many cells as"
            return f"The options {amount.format(format(result['ratio'], '.2f'))} {whose}, in one run with no interval."
        relations = [
            f"{relation} {_listed(names)}"
            for verdict, relation in RELATIONS.items()
            if (names := [name for name, each in results.items() if each["verdict"] == verdict])
        ]
        return (
            f"The options explore {_listed(relations, ', and ')}: {result['ratio']:.2f} times the "
            f"{'pace' if measure == 'pace' else 'cells'} of {strongest} (95% interval {_interval(result)})."
        )

    @property
    def caveat(self) -> str:
        frames = self.metrics.get("frames_not_played")
        text = "The options also learned from {:,} frames that this run did not play, and that no budget includes."
        return text.format(frames) if frames else ""

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "measure": MEASURES[measure][2],
                "against": method_name(baseline),
                "ratio": None if result["ratio"] is None else f"{result['ratio']:.2f}",
                "95% interval": None if result["low"] is None else _interval(result),
                "verdict": result["verdict"],
            }
            for measure in self.measures
            for baseline, result in self.against(measure).items()
        ]


def method_name(method: str) -> str:
    return METHOD_NAMES.get(method, method)


def _interval(result: dict[str, Any]) -> str:
    return f"{result['low']:.2f} to {result['high']:.2f}"


def _listed(names: list[str], last: str = " and ") -> str:
    return last.join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
