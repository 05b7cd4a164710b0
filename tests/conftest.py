import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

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


def executable(name):
    return str(Path(sys.executable).with_name(name))


def command(*arguments, cwd, name="eigenoptions"):
    return subprocess.run([executable(name), *map(str, arguments)], cwd=cwd, capture_output=True, text=True)


@pytest.fixture
def run_here(tmp_path, monkeypatch):
    """`run`, with its default folders inside the test's own."""
    monkeypatch.chdir(tmp_path)
    return lambda *overrides: run(list(overrides))


@pytest.fixture(scope="session")
def freeway(tmp_path_factory):
    return run([*TINY, f"run_dir={tmp_path_factory.mktemp('freeway')}"])


@pytest.fixture(scope="session")
def four_rooms(tmp_path_factory):
    return run(["env=maze", "purposes.count=64", "until=evaluate", f"run_dir={tmp_path_factory.mktemp('maze')}"])
