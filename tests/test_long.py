"""Checks that take minutes. Run them with `pytest -m long`."""

import os
import signal
import subprocess
from random import Random

import pytest
from conftest import TINY, executable

from eigenoptions.pipeline import load_run

pytestmark = pytest.mark.long

CYCLES = ["experiment=explore", "explore.frames=60k", "collect.frames=8k", "cycles=40", "env.sticky=0.25"]
CYCLES += ["evaluate.baselines=[]", "evaluate.frames=400", "evaluate.starts=1", "evaluate.horizon=5"]


@pytest.mark.parametrize(
    ("overrides", "kills", "longest"),
    [([*CYCLES, "evaluate.score_frames=40"], 35, 6), ([*TINY, "behavior.updates=3000"], 15, 12)],
    ids=["cycles", "dqn"],
)
def test_kills_at_random_moments_lose_nothing(run_here, tmp_path, overrides, kills, longest):
    def finished(folder):
        stages = load_run(folder).manifest["stages"] if (folder / "config.yaml").exists() else {}
        return {name: stage["files"] for name, stage in stages.items() if "files" in stage}

    arguments = [*overrides, "workers=2", "checkpoint_seconds=0", "until=evaluate"]
    expected, random, attempt, kept = finished(run_here(*arguments).path), Random(0), 0, {}
    while kills or kept:
        folder = tmp_path / str(attempt)
        command = [executable("eigenoptions"), *arguments, f"run_dir={folder}"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True)
        try:
            process.wait(random.uniform(0.2, longest) if kills else 300)
        except subprocess.TimeoutExpired:
            kills -= 1
            # A terminal sends Ctrl-C to the whole group.
            send, number = [(os.kill, signal.SIGKILL), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)][kills % 3]
            send(process.pid, number)
        else:
            assert process.returncode == 0, process.stdout.read().decode()
        # The pipe closes only when every process that inherited it has ended.
        process.communicate(timeout=60)
        assert kept.items() <= finished(folder).items() <= expected.items()
        kept = finished(folder)
        if kept == expected:
            attempt, kept = attempt + 1, {}
    assert attempt
