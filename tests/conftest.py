import importlib
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from eigenoptions.models.objectives import ScaledPurposes
from eigenoptions.models.purposes.base import Purposes
from eigenoptions.pipeline import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")

QUICK_EVALUATION = [
    "evaluate.seeds=2",
    "evaluate.frames=400",
    "evaluate.starts=2",
    "evaluate.horizon=10",
    "evaluate.score_frames=80",
]
TINY = [
    "workers=1",
    "games=3",
    "collect.rows=600",
    "purposes.count=2",
    "behavior.hidden=[16]",
    "behavior.updates=30",
    "behavior.frames=600",
    *QUICK_EVALUATION,
]


TINY_CYCLES = [
    *(item for item in TINY if not item.startswith("behavior.frames")),
    "explore.frames=12k",
    "collect.frames=6k",
    "cycles=4",
]

MAZE = ["env=maze", "env.layout=i_maze", "purposes.count=2", "evaluate.studies=[]", "until=evaluate", *QUICK_EVALUATION]
WALK = [*MAZE, "collect.policy=random", "collect.frames=2k", "games=2"]


def rewards_for(features, directions, step_cost, replay):
    from eigenoptions.models.dqn.rewards import intrinsic_rewards

    objective = ScaledPurposes(np.arange(len(directions)), np.ones(len(directions)), step_cost)
    return intrinsic_rewards(Purposes(features, len(directions), directions), objective, replay)


def checksums(result, *stages):
    return {name: stage["files"] for name, stage in result.manifest["stages"].items() if name in (stages or [name])}


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file() and path.name != ".lock"}


def executable(name):
    return str(Path(sys.executable).with_name(name))


def command(*arguments, cwd, name="eigenoptions"):
    return subprocess.run([executable(name), *map(str, arguments)], cwd=cwd, capture_output=True, text=True)


@pytest.fixture
def run_here(tmp_path, monkeypatch):
    """`run`, with its default folders inside the test's own."""
    monkeypatch.chdir(tmp_path)
    return lambda *overrides: run(list(overrides))


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    """Writes a module of the user's, as a new process would find it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    names = set()

    def forget():
        for name in names:
            sys.modules.pop(name, None)

    def write(source, name="mine"):
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(source))
        names.add(name)
        forget()
        importlib.invalidate_caches()

    yield write
    forget()


@pytest.fixture(scope="session")
def freeway(tmp_path_factory):
    return run([*TINY, f"run_dir={tmp_path_factory.mktemp('freeway')}"])


@pytest.fixture(scope="session")
def four_rooms(tmp_path_factory):
    return run(["env=maze", "purposes.count=64", "until=evaluate", f"run_dir={tmp_path_factory.mktemp('maze')}"])
