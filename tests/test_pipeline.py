"""Whole runs through `run` and `load_run`."""

import re
from importlib import resources

import numpy as np
import pytest
from conftest import QUICK_EVALUATION, TINY, TINY_CYCLES, checksums
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from eigenoptions.models.errors import InputError
from eigenoptions.pipeline import load_run
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.atari import Atari, AtariGame
from eigenoptions.pipeline.evaluation.coverage import summarize
from eigenoptions.pipeline.parts.cells import Cell
from eigenoptions.pipeline.rollout.trace import VISIT

EXPLORE = ["explore.frames=12k", "collect.frames=6k", "cycles=4", "games=3", "workers=1"]
OVERLAYS = {
    "explore_dqn": ["workers=1", "collect.frames=4k", "explore.frames=6k", "behavior.updates=20"],
    "freeway_dqn": TINY,
    "explore": EXPLORE,
    "plain": TINY,
    "downstream": [
        *EXPLORE,
        *(f"evaluate.downstream.{item}" for item in ("frames=14k", "updates=24", "tests=1", "episodes=1")),
        "env.episode_frames=1000",
    ],
    "paper_atari": ["collect.rows=500", "purposes.at_most=3", "evaluate.detailed=2", "evaluate.screen_steps=5"],
    "maze_q_learning": ["env.layout=i_maze", "evaluate.trials=2", "evaluate.episodes=3"],
    "maze_tasks": ["env.layout=i_maze", "evaluate.trials=2", "evaluate.episodes=3", "evaluate.tasks=2"],
}
EXPERIMENTS = sorted(path.name[:-5] for path in (resources.files("eigenoptions.conf") / "experiment").iterdir())


def played(coverage):
    """The frames that each method really played, and those that it is said to have."""
    return {frames for method in coverage.values() for frames in (method["frames"], *method["frames_by_seed"])}


def test_plain_purposes_are_singular_vectors_of_all_of_t(run_here):
    result = run_here(*TINY, "experiment=plain", "until=discover")
    squares = np.linalg.svd(result.difference_rows.astype(float), compute_uv=False) ** 2
    assert 2 * result.purposes.eigenvalues == pytest.approx(np.sort(squares[squares > 1e-9])[:2])
    assert np.allclose(
        np.sum((result.difference_rows @ result.purposes.vectors.T) ** 2, axis=0), 2 * result.purposes.eigenvalues
    )


def test_the_documented_interface(freeway):
    result = load_run(freeway.path)
    transitions, rows = result.transitions, result.difference_rows
    assert transitions.obs.dtype == np.uint8 and transitions.obs.shape == (len(transitions.action), 128)
    assert rows.shape == (600, 1024) and len(np.unique(rows, axis=0)) == 600
    bit = np.arange(1024)
    before, after = ((ram[:, bit // 8].astype(int) >> bit % 8) & 1 for ram in (transitions.obs, transitions.next_obs))
    assert set(map(tuple, rows.tolist())) <= set(map(tuple, (after - before).tolist()))

    obs, option = transitions.obs[:40], np.arange(40) % 4
    singles = [result.options.choose(state, index) for state, index in zip(obs, option, strict=True)]
    assert result.options.act(obs, option).tolist() == [choice.action for choice in singles]
    assert result.options.terminates(obs, option).tolist() == [choice.value <= 0 for choice in singles]
    many = result.options.act(np.tile(obs, (60, 1)), np.tile(option, 60))
    assert many.tolist() == [choice.action for choice in singles] * 60 and len(result.options.act(obs[:0], 0)) == 0
    with pytest.raises(InputError, match="0 to 3"):
        result.options.act(obs, 4)


def test_baselines_get_every_frame_that_we_spent(freeway):
    whole, frozen = freeway.metrics["coverage"], freeway.metrics["frozen_coverage"]
    assert list(whole) == ["eigenoptions", "random", "ez_greedy", "random_directions"]
    assert played(whole) == {4 * len(freeway.transitions) + 600 + 400}
    assert played(frozen) == {400}
    collected = len(np.unique(freeway.transitions.next_obs[:, 14] // 4))
    assert collected <= min(whole["eigenoptions"]["cells_by_seed"]) <= 44


def test_returns_in_a_maze_are_what_the_policies_earn(four_rooms):
    # The smoothest non-trivial options run to their one terminal state from anywhere.
    for row in four_rooms.metrics["options"][2:6]:
        assert row["terminates"] == 1 and row["reaches_best"] == 1 and row["beats_baselines"]
    plus, minus = four_rooms.metrics["options"][2:4]
    assert plus["intrinsic_return"] + minus["intrinsic_return"] == pytest.approx(np.ptp(four_rooms.purposes.vectors[1]))
    assert plus["random_return"] == pytest.approx(-minus["random_return"])


def test_the_report_stands_alone_and_curves_reach_tensorboard(freeway):
    page = (freeway.path / "report.html").read_text("utf-8")
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert page.count("data:image/gif") == 4
    assert {"Coverage", "Spectrum", "RAM bytes", "Learning", "Heights"} <= set(re.findall("<h2>(.*)</h2>", page))
    events = EventAccumulator(str(freeway.path / "tensorboard")).Reload()
    assert events.Scalars("loss/option_3")[0].value > 0


def test_workers_do_not_change_the_result_and_seeds_do(freeway, run_here):
    stages = "collect", "discover", "train", "evaluate"
    assert checksums(run_here(*TINY, "workers=2", "until=evaluate"), *stages) == checksums(freeway, *stages)
    first, second = (run_here(*TINY, "env.sticky=0", f"seed={seed}", "until=collect") for seed in (0, 2**70))
    assert checksums(first, "collect") != checksums(second, "collect")


def test_baselines_that_are_played_during_training_count_what_they_would_afterwards(run_here, monkeypatch):
    monkeypatch.setattr("eigenoptions.pipeline.evaluation.coverage.ROUND_STEPS", 40)
    settings = *TINY, "behavior.frames=0", "until=evaluate"
    alone, ahead = (run_here(*settings, f"workers={count}", f"run_dir={count}") for count in (1, 2))
    assert checksums(ahead) == checksums(alone) and len(played(ahead.metrics["coverage"])) == 1


def test_planning_beside_the_workers_gives_what_one_process_does(run_here):
    runs = [run_here("experiment=explore", *EXPLORE, f"workers={n}", "until=train", f"run_dir={n}") for n in (1, 3)]
    assert checksums(runs[0], "train") == checksums(runs[1], "train")


def test_coverage_curves_count_first_visits_in_a_long_timeline():
    visits = np.zeros(200_000, VISIT)
    visits["cell"], visits["frames"] = np.arange(len(visits)) // 1000 % 150, 2
    curve = summarize(Cell(Atari("pong", 2, 0, 1)), [visits], 400_000)["curve"]
    assert curve["cells"] == [[min(frames // 2000, 150) for frames in curve["frames"]]]


@pytest.mark.parametrize("overrides", [TINY, ["experiment=explore", *EXPLORE]])
def test_discovery_reads_neither_reward_nor_annotations(run_here, monkeypatch, overrides):
    def options(folder):
        run_here(*overrides, "until=train", f"run_dir={folder}")
        return (load_run(folder).path / "options.safetensors").read_bytes()

    expected, step, rng = options("plain"), AtariGame.step, np.random.default_rng(0)
    monkeypatch.setattr(AtariGame, "step", lambda game, action: step(game, action) + rng.normal())
    monkeypatch.setattr(AtariGame, "cell", lambda game: rng.integers(99))
    assert options("scrambled") == expected


def test_ignored_bytes_carry_no_weight(run_here):
    vectors = run_here(*TINY, "purposes.ignore_bytes=[14,105]", "until=discover").purposes.vectors.reshape(2, 128, 8)
    assert not vectors[:, [14, 105]].any()


def test_a_frame_budget_ends_collection_with_a_message(run_here, caplog):
    result = run_here("workers=1", "games=2", "collect.frames=800", "until=discover")
    assert len(result.transitions) == 200
    assert f"{len(result.difference_rows)} of 25,000 distinct rows" in caplog.text
    with pytest.raises(InputError, match="before the train stage"):
        _ = result.options


@pytest.mark.parametrize("count", ["25k", "25K", "2.5e4", "25_000", "0.025M"])
def test_counts_as_people_type_them(count):
    assert compose([f"collect.rows={count}"]).collect.rows == 25_000


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_overlay_runs(run_here, experiment):
    result = run_here(f"experiment={experiment}", *QUICK_EVALUATION, *OVERLAYS.get(experiment, ["env.layout=i_maze"]))
    # A look-ahead step that would pass the budget is left out.
    assert np.ptp([*played(result.metrics["coverage"])]) <= 3 * (experiment == "paper_atari")
    assert set(result.config["evaluate"]["studies"]) <= set(result.metrics)
    assert (result.path / "figures" / "coverage.png").stat().st_size > 0


def test_a_game_without_annotations_and_a_dqn_in_cycles(run_here):
    result = run_here(*TINY_CYCLES, "env.game=kangaroo", "purposes.laplacian=normalized")
    assert len(result.transitions) == 3000
    assert played(result.metrics["coverage"]) == {12_000}
    assert result.metrics["coverage"]["random"]["cells"] > 1


def test_a_replay_cap_drops_old_play_but_not_its_coverage(run_here):
    result = run_here(*TINY_CYCLES, "env.game=ms_pacman", "replay_steps=700", "evaluate.baselines=[random]")
    transitions, coverage = result.transitions, result.metrics["coverage"]
    collected = run_here(*TINY_CYCLES, "env.game=ms_pacman", "until=collect").transitions
    assert len(collected) < len(transitions) <= len(collected) + 700
    assert played(coverage) == {12_000}
    assert coverage["eigenoptions"]["cells"] > len(np.unique(transitions.next_obs[:, [10, 16]] // 8, axis=0))
