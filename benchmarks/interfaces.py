"""The wrapper, sweeps and comparisons, as users call them."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from timing import Row, seconds, side_by_side

from eigenoptions.pipeline import OptionsWrapper, run

WRAPPER_STEPS = 5000
RUNS = 1000


def wrapper() -> Iterator[Row]:
    for game, name in ("freeway", "Freeway"), ("montezuma_revenge", "MontezumaRevenge"):
        # The run behind the table of option quality, which is reused if it is there.
        folder = f"runs/results/option_quality/{game}_default_11"
        result = run([f"env.game={game}", "seed=11", "until=train", f"run_dir={folder}"])
        make = partial(gymnasium.make, f"ale_py:ALE/{name}-v5")
        wrapped, actions = OptionsWrapper(make(), result), make().action_space.n
        rates = {
            "eigenoptions, options only": _step_rate(wrapped, actions, wrapped.action_space.n),
            "eigenoptions, primitive actions only": _step_rate(wrapped, 0, actions),
            "bare environment": _step_rate(make(), 0, actions),
        }
        yield from side_by_side(f"wrapper, {game}", "steps/s", rates)


def sweep() -> Iterator[Row]:
    jobs = "collect.rows=10k", "until=discover", "games=4", "seed=range(8)"
    cores, times = sorted(os.sched_getaffinity(0)), {}
    for who, count in ("two cores", 2), ("one core", 1):
        with tempfile.TemporaryDirectory() as folder:
            arguments = "-m", "launch=joblib", *jobs, f"run_dir={folder}"
            times[who] = seconds(partial(_command, "eigenoptions", *arguments, cores=cores[:count]))
    yield from side_by_side("sweep of eight jobs", "s", times)


def comparison() -> Iterator[Row]:
    """Ten games, ten settings and ten seeds, as relabelled copies of one run."""
    with tempfile.TemporaryDirectory() as folder:
        source = run(["env=maze", "until=evaluate", f"run_dir={folder}/source"])
        for index in range(RUNS):
            (copy := Path(folder, "runs", str(index))).mkdir(parents=True)
            shutil.copy(source.path / "metrics.json", copy)
            source.manifest["stages"]["evaluate"]["input_hash"] = str(index)
            source.manifest["environment"]["name"] = f"task {index % 10}"
            (copy / "manifest.json").write_text(json.dumps(source.manifest))
            (copy / "config.yaml").write_text(json.dumps(source.config | {"games": index // 100, "seed": index}))
        time = seconds(partial(_command, "eigenoptions-compare", f"{folder}/runs"))
    yield {"task": f"compare {RUNS:,} runs", "who": "whole command", "value": time, "unit": "s"}


def _step_rate(env: gymnasium.Env, first: int, end: int) -> float:
    """Primitive steps in a second, for random actions from `first` to before `end`."""
    rng, steps = np.random.default_rng(0), 0

    def play() -> None:
        nonlocal steps
        while steps < WRAPPER_STEPS:
            *_, terminated, truncated, info = env.step(int(rng.integers(first, end)))
            steps += info.get("length", 1)
            if terminated or truncated:
                env.reset()

    env.reset(seed=0)
    time = seconds(play)
    return steps / time


def _command(name: str, *arguments: str, cores: list[int] | None = None) -> None:
    pin = partial(os.sched_setaffinity, 0, cores) if cores else None
    subprocess.run([Path(sys.executable).with_name(name), *arguments], check=True, capture_output=True, preexec_fn=pin)
