"""What is counted, and when one result is called better than another."""

from itertools import groupby
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import MAZE, WALK
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eigenoptions.models.features.maps import OneHot
from eigenoptions.models.objectives import PlannedPotentials, ScaledPurposes
from eigenoptions.models.options import TabularOptions
from eigenoptions.models.purposes.base import Purposes
from eigenoptions.models.transitions import NO_OPTION
from eigenoptions.pipeline.envs.worlds import make_world
from eigenoptions.pipeline.evaluation.returns import share_arriving
from eigenoptions.pipeline.evaluation.verdicts import ratio, return_verdict
from eigenoptions.pipeline.rollout.loop import Seat
from eigenoptions.pipeline.rollout.policies import OptionExplorer, draw_option
from eigenoptions.pipeline.rollout.trace import Trace


def test_only_steps_that_were_walked_count(run_here):
    metrics = run_here(*MAZE, "env.layout=four_rooms", "env.episode_steps=1").metrics
    # From the corner, one step leads to two neighbours or stays.
    assert all(method["cells"] <= 3 for method in metrics["coverage"].values())
    assert {frames for method in metrics["coverage"].values() for frames in method["frames_by_seed"]} == {400}
    assert metrics["frames_not_played"] == 104 * 4


@pytest.mark.parametrize(
    ("own", "other", "verdict"),
    [
        (0.036 + 0.55 * np.resize([1, -1], 24), 0.001, "level"),
        (np.full(24, 74.0), 74.8, "level"),
        (2 + np.resize([1, -1], 24), 1, "better"),
        (2 + np.resize([1, -1], 24), 3, "worse"),
        (np.full(24, -1.0), -3, "worse"),  # staying put earns 0
    ],
)
def test_an_options_verdict_heeds_the_error(own, other, verdict):
    assert return_verdict(own, np.full((2, 24), other))[0] == verdict


@given(st.integers(0, 2**32), st.integers(2, 8))
def test_a_ratios_interval_is_welchs_on_relative_values(seed, count):
    first, second = np.random.default_rng(seed).uniform(50, 100, (2, count))
    found = ratio(first, second)
    interval = stats.ttest_ind(first / first.mean(), second / second.mean(), equal_var=False).confidence_interval()
    assert [found["low"], found["high"]] == pytest.approx(first.mean() / second.mean() * np.exp(interval))
    assert ratio(first[:1], second[:1])["verdict"] is None


def test_arriving_is_judged_on_what_was_optimized():
    # The purpose is highest in state 2, but that state is deadly, so the planner climbs to state 1.
    purposes, known = Purposes(OneHot(3), 1, np.array([[0.0, 1, 5]])), [np.arange(3)]
    runs = [[Trace(np.array([0, 1]), np.zeros(2), np.zeros(2))]]
    assert share_arriving(purposes, PlannedPotentials(OneHot(3), np.array([[0.0, 1, 0]])), known, runs) == [1]
    assert share_arriving(purposes, ScaledPurposes(np.zeros(1, int), np.ones(1)), known, runs) == [0]


def test_one_draw_starts_one_option(four_rooms):
    explore = four_rooms.contents.config.explore.model_copy(update={"momentum": 0.5, "wander_steps": 3})
    explorer, game = (
        OptionExplorer(four_rooms.options, 4, explore),
        make_world(four_rooms.contents.config.env).make_game(),
    )
    game.reset(0)
    seat, random = Seat(), Random(0)
    for _ in range(100):
        options = []
        while not options or explorer.is_busy(seat):
            game.step(explorer.act(game, seat, random))
            options.append(seat.option)
        assert [option for option, _ in groupby(options)][-2:] in ([NO_OPTION], [options[0], NO_OPTION])
        assert len(set(options)) <= 2


def test_a_users_cell_is_what_every_method_counts(run_here, own_module):
    own_module("def cell(state): return ('half', state > 9)")
    metrics = run_here(*WALK, "evaluate.cell=mine.cell").metrics
    assert metrics["cell"] == "mine.cell" and {method["cells"] for method in metrics["coverage"].values()} == {2}


@pytest.mark.parametrize(("greed", "shares"), [(0, [1 / 3] * 3), (1, [0, 0.25, 0.75]), (2, [0, 0.1, 0.9])])
def test_options_are_drawn_by_their_value(greed, shares):
    options = TabularOptions(np.arange(3), np.ones(3), OneHot(1), np.zeros((1, 3), int), np.array([[0.0, 1, 3]]), None)
    game, random = SimpleNamespace(obs=np.array(0)), Random(0)
    drawn = [draw_option(options, game, greed, random) for _ in range(3000)]
    assert np.bincount(drawn, minlength=3) / 3000 == pytest.approx(shares, abs=0.03)
