"""The manual's examples run as they are written."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def names_after(example):
    exec(example, names := {})
    return names


@pytest.fixture
def stored_run(freeway, tmp_path, monkeypatch):
    shutil.copytree(freeway.path, tmp_path / "runs" / "mine")
    monkeypatch.chdir(tmp_path)


def test_reading_a_run(stored_run):
    names = names_after(examples("options.md")[0])
    assert names["rows"].shape == (600, 1024) and names["actions"].shape == names["ended"].shape == (10,)


def test_a_stable_baselines_agent_trains_through_the_wrapper(stored_run):
    agent = names_after(examples("options.md")[1])["agent"]
    assert agent.num_timesteps == 100 and agent.replay_buffer.actions.max() >= 3


def test_the_estimators():
    assert names_after(examples("environments.md")[0])["estimate"] == pytest.approx([1], abs=0.1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
