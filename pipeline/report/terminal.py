"""The few lines that a finished run prints."""

from typing import Any

import numpy as np
from tabulate import tabulate

from ..store.manifest import is_finished
from ..store.result import Result
from .verdict import Verdict


def spread(summary: dict[str, Any], name: str) -> str:
    """The mean, and the standard deviation over evaluation seeds."""
    values = summary.get(f"{name}_by_seed", [])
    if len(values) < 2:
        return f"{round(values[0], 1):,}" if values else ""
    return f"{np.mean(values):,.1f} ± {np.std(values, ddof=1):.1f}"


def coverage_table(metrics: dict[str, Any]) -> list[dict[str, str]]:
    rows = []
    for method, whole in metrics["coverage"].items():
        frozen = metrics["frozen_coverage"][method]
        row = {"method": method, f"cells, whole run ({whole['frames']:,} frames)": spread(whole, "cells")}
        if "rooms" in whole:
            row["rooms"] = spread(whole, "rooms")
        if frozen["frames"]:
            row[f"cells, frozen ({frozen['frames']:,} frames)"] = spread(frozen, "cells")
        if "pace" in frozen:
            row["pace"] = spread(frozen, "pace")
        rows.append(row)
    return rows


def downstream_table(metrics: dict[str, Any]) -> list[dict[str, Any]]:
    agents = metrics.get("downstream", {}).items()
    return [{"exploration": name, f"score after {agent['frames']:,} frames": agent["score"]} for name, agent in agents]


def options_sentence(metrics: dict[str, Any]) -> str:
    options = metrics["options"]
    return (
        f"{sum(row['beats_baselines'] for row in options)} of {len(options)} options gain more of their purpose "
        f"than random play and every constant action. Best game score: {metrics['scores']['eigenoptions']:g}."
    )


def summary(result: Result) -> str:
    lines = []
    if is_finished(result.manifest, "evaluate"):
        metrics = result.metrics
        verdict = Verdict(metrics, result.contents.config.cycles)
        lines += [tabulate(coverage_table(metrics), "keys", disable_numparse=True), ""]
        lines += filter(None, [verdict.sentence, verdict.caveat, options_sentence(metrics)])
        if "downstream" in metrics:
            lines += ["", tabulate(downstream_table(metrics), "keys"), ""]
    finished = is_finished(result.manifest, "report")
    return "\n".join([*lines, f"Report: {result.path / 'report.html'}" if finished else f"Run: {result.path}"])
