"""Wall time and peak memory of commands, from start to exit, with their worker processes."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from timing import Row

from eigenoptions.pipeline import load_run


def main_job() -> Iterator[Row]:
    yield from _measure("eigenoptions --help", ["--help"])
    yield from _measure("the default run", [])


def mazes() -> Iterator[Row]:
    only_curve = ["experiment=maze_diffusion", "evaluate.frames=0", "evaluate.starts=1", "until=evaluate"]
    yield from _measure("four rooms, diffusion curves to 128 options", only_curve, stages=True)
    yield from _measure("four rooms, Q-learning figure", ["experiment=maze_q_learning"])
    with tempfile.TemporaryDirectory() as folder:
        side = range(300)
        wall = [["X" if 150 in (r, c) and 75 not in (r % 150, c % 150) else "." for c in side] for r in side]
        (layout := Path(folder, "large.txt")).write_text("\n".join(map("".join, wall)))
        yield from _measure("16 options on 300 × 300 cells", ["env=maze", f"env.layout={layout}"])


def proto_values() -> Iterator[Row]:
    for name in "MountainCar-v0", "Acrobot-v1":
        arguments = ["env=gym", f"env.id={name}", "features=proto_values", "collect.rows=null", "until=discover"]
        yield from _measure(f"purposes from 50,000 samples of {name}", arguments)


def _measure(task: str, arguments: list[str], stages: bool = False) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("eigenoptions"), *arguments, f"run_dir={folder}"]
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
            time.sleep(0.05)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        yield {"task": task, "who": "whole command", "value": time.perf_counter() - started, "unit": "s"}
        yield {"task": task, "who": "peak memory", "value": peak / 2**30, "unit": "GiB"}
        if stages:
            value = sum(stage["seconds"] for stage in load_run(folder).manifest["stages"].values())
            yield {"task": task, "who": "its stages, without starting Python", "value": value, "unit": "s"}
