"""Runs that each released format wrote still open, whole. `as_released.json` is what they gave at the time."""

import json
from pathlib import Path

import numpy as np
import pytest

from eigenoptions.pipeline import load_run
from eigenoptions.pipeline.store import files
from eigenoptions.pipeline.store.manifest import FORMAT

STORED = Path(__file__).with_name("stored_runs")
RUNS = sorted(path.parent for path in STORED.glob("*/*/manifest.json"))


def observe(result):
    transitions, options = result.transitions, result.options
    seen = {
        "steps": len(transitions.action),
        "change": float(np.abs(transitions.next_obs.astype(float) - transitions.obs).sum()),
        "features": float(np.abs(result.features(transitions.obs[:20])).sum()),
        "cells": result.metrics["coverage"]["eigenoptions"]["cells"],
    }
    if result.purposes.vectors is None:
        seen["potentials"] = result.purposes.potentials(transitions.obs[:1])[0].tolist()
    else:
        seen["rewards"] = np.linalg.norm(result.difference_rows @ result.purposes.vectors.T, axis=0).tolist()
    if result.manifest["format"] > 1 and "downstream" in result.metrics:
        result.agent.reset(seed=0)
        seen["agent"] = [result.agent.act(obs, 0, {"lives": 0}) for obs in transitions.obs[:20]]
    if result.config["behavior"]["kind"] == "lookahead":
        return seen | {"weights": float(np.abs(options.vectors).sum())}
    obs = transitions.obs[:: len(transitions.action) // 10]
    return seen | {"actions": options.act(obs, 1).tolist(), "ends": options.terminates(obs, 1).tolist()}


def test_the_present_format_has_stored_runs():
    assert {run.parent.name for run in RUNS} == {f"format_{number}" for number in range(1, FORMAT + 1)}


@pytest.mark.parametrize("path", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_run_opens(path):
    expected = json.loads((path.parent / "as_released.json").read_text())[path.name]
    assert observe(load_run(path)) == {key: pytest.approx(value, rel=1e-5) for key, value in expected.items()}
    assert files.read(path / "training.npz").purposes.count == files.read(path / "purposes.npz").count
    assert len(files.read(path / "evaluation.npz").episodes) == len(load_run(path).metrics["options"])
