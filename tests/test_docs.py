"""The manual's examples run as they are written."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import gymnasium
import pytest
from conftest import QUICK_EVALUATION, TINY, command

from eigenoptions.pipeline import load_run
from eigenoptions.pipeline.config import compose, flatten

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    lines = [part for line in "".join(blocks).replace("\\\n", "").splitlines() for part in line.split("&&")]
    words = [shlex.split(line.replace(".venv/bin/", ""), comments=True) for line in lines]
    return [each for each in words if each[0].startswith("eigenoptions")]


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


def test_options_work_with_stable_baselines_atari_preprocessing(stored_run):
    agent = names_after(examples("options.md")[2])["agent"]
    assert agent.observation_space.shape == (4, 84, 84) and agent.action_space.n == 5 and agent.num_timesteps == 16


def test_an_agent_learns_from_an_intrinsic_reward(stored_run):
    assert names_after(examples("options.md")[3])["agent"].replay_buffer.rewards[:100].std() > 0


DOORS = {
    section.partition("\n")[0]: dict(re.findall(r"```(python|sh)\n(.*?)```", section, re.DOTALL))
    for section in (ROOT / "docs" / "extending.md").read_text("utf-8").split("\n## ")
    if "```python" in section
}
SWEEP = "Your purposes"


def made_small(line):
    small = ["workers=1", "games=2", "until=evaluate", *QUICK_EVALUATION]
    small += ["collect.rows=200"] * ("env=maze" not in line) + ["collect.frames=2k"] * ("Corridor" in line)
    learning = ["behavior.updates=10", "behavior.frames=80", *["behavior.hidden=[8]"] * ("network" not in line)]
    return [*shlex.split(line)[1:], *small, *learning * ("behavior=" not in line)]


@pytest.mark.parametrize("door", [door for door in DOORS if door != SWEEP])
def test_each_door_opens_as_printed(door, run_here, own_module, monkeypatch):
    blocks = DOORS[door]
    assert len(blocks["python"].splitlines()) < 20
    own_module(blocks["python"])
    with monkeypatch.context() as patched:
        patched.setattr(gymnasium.envs.registration, "registry", dict(gymnasium.registry))
        runpy.run_path("mine.py")
    for line in blocks.get("sh", "").splitlines():
        result = load_run(run_here(*made_small(line)).path)
        assert result.manifest["code"] and len(result.metrics["options"]) == 2 * result.purposes.count
        if door not in ("Your learner", "Your network"):
            own_module("raise SystemExit('a stored run imported this')")
            assert result.options.act(result.transitions.obs[:5], 1).shape == (5,)


@pytest.mark.parametrize("size", [{"pong,breakout,": "", "0,1,2": "0"}, pytest.param({}, marks=pytest.mark.long)])
def test_a_new_method_is_swept_against_ours_and_compared(tmp_path, size):
    (tmp_path / "mine.py").write_text(DOORS[SWEEP]["python"])
    sweep, compare = DOORS[SWEEP]["sh"].splitlines()
    for whole, part in size.items():
        sweep = sweep.replace(whole, part)
    done = command(*made_small(sweep), "purposes.count=1", cwd=tmp_path)
    assert done.stdout.count("finished:") == (2 if size else 18), done.stderr
    done = command(*compare.split()[1:], cwd=tmp_path, name="eigenoptions-compare")
    assert "mine.Principal" in done.stdout and "smoothest" in done.stdout
    figures = list((tmp_path / "runs/idea/comparison").rglob("*.pdf"))
    assert figures and all(path.read_bytes()[:4] == b"%PDF" and path.with_suffix(".csv").exists() for path in figures)


def test_the_tutorial_runs_as_printed(tmp_path):
    (tmp_path / "mine.py").write_text(examples("tutorial.md")[0])
    for name, *arguments in commands(ROOT / "docs" / "tutorial.md"):
        arguments = [SMALLER.get(argument, argument) for argument in arguments]
        if name == "eigenoptions":
            arguments += ["until=evaluate", *(["workers=1"] if "start_from" in arguments[0] else TINY)]
        done = command(*arguments, cwd=tmp_path, name=name)
        assert done.returncode == 0, done.stderr
    assert "busy" in done.stdout and load_run(tmp_path / "runs/busy").purposes.vectors.sum() == 2


LEAST = "workers=1 games=2 evaluate.seeds=1 evaluate.frames=80 evaluate.starts=1 evaluate.horizon=4"
LEAST += " evaluate.score_frames=20 evaluate.baselines=[ez_greedy] until=evaluate"
NETWORK = "behavior.hidden=[8] behavior.updates=4 behavior.frames=0"
FIRST_PLAY = "collect.frames=2k explore.frames=3k purposes.count=2"
AGENT = (
    "env.episode_frames=400 evaluate.downstream.updates=8 evaluate.downstream.tests=1 evaluate.downstream.episodes=1"
)
SIZES = {  # by the first text that a command has
    "start_from": "until=evaluate workers=1",
    "--config-name": "",
    "experiment=downstream": f"{LEAST} {FIRST_PLAY} {AGENT} evaluate.downstream.controls=[]",
    "experiment=explore": f"{LEAST} {FIRST_PLAY}",
    "env=maze": LEAST,
    "value_iteration": f"{LEAST} collect.frames=400",
    "proto_values": f"{LEAST} {NETWORK} collect.frames=400 collect.rows=null",
    "env=gym": f"{LEAST} {NETWORK} collect.frames=400",
    "report.format": f"{LEAST} {NETWORK} collect.rows=100 purposes.count=1 until=report",
    "": f"{LEAST} {NETWORK} collect.rows=100 purposes.count=1",
}
SMALLER = {"=2M": "=3k", "=3M": "=4k", "=10M": "=4k", "seed=0,1,2": "seed=0", "n_trials=20": "n_trials=2"}


def at_least_size(arguments):
    line = shlex.join(arguments)
    for whole, part in SMALLER.items():
        line = line.replace(whole, part)
    arguments = shlex.split(line)
    sizes = dict(item.split("=", 1) for item in next(SIZES[text] for text in SIZES if text in line).split())
    given = {item.partition("=")[0] for item in arguments}
    return [*arguments, *(f"{key}={value}" for key, value in sizes.items() if key not in given)]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) and page.name not in ("tutorial.md", "extending.md")],
    ids=lambda page: page.name,
)
def test_the_commands_of_a_page_run_in_order(page, freeway, tmp_path, run_here):
    if page.name == "options.md":
        shutil.copytree(freeway.path, "runs/mine")
    if page.name == "runs.md":
        run_here(*at_least_size(["experiment=explore", "run_dir=runs/long", "until=train"]))
        (own := tmp_path / "mine" / "experiment").mkdir(parents=True)
        (own / "fast.yaml").write_text("# @package _global_\npurposes:\n  count: 1\n")
    for name, *arguments in commands(page):
        arguments = at_least_size(arguments) if name == "eigenoptions" else arguments
        if name == "eigenoptions" and not arguments[0].startswith("-"):
            result = run_here(*arguments)
            assert list(result.manifest["stages"])[-1] == result.config["until"]
        else:
            done = command(*arguments, cwd=tmp_path, name=name)
            assert done.returncode == 0 and done.stdout, done.stderr


def test_the_estimators():
    assert names_after(examples("environments.md")[0])["estimate"] == pytest.approx([1], abs=0.1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current_and_explains_every_key():
    page = runpy.run_path(str(ROOT / "docs" / "keys.py"))["page"]()
    assert page == (ROOT / "docs" / "keys.md").read_text("utf-8"), "run python docs/keys.py"
    explained = set(re.findall(r"^\| `([\w.]+)` \|.*\w.? \|$", page, re.MULTILINE))
    assert {key for key in flatten(compose([]).model_dump()) if not key.endswith("kind")} <= explained
