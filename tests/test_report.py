import base64
import csv
import io
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from conftest import QUICK_EVALUATION
from PIL import Image

from eigenoptions.models.transitions import NO_ACTION, STEP
from eigenoptions.pipeline.envs.annotations import ANNOTATIONS
from eigenoptions.pipeline.envs.atari import Atari
from eigenoptions.pipeline.evaluation.probes import Start
from eigenoptions.pipeline.report.clips import film
from eigenoptions.pipeline.report.portraits import ends_alike, portrait
from eigenoptions.pipeline.report.scenes import SCREEN, Scene
from eigenoptions.pipeline.report.verdict import Verdict
from eigenoptions.pipeline.rollout.trace import NOTE, Trace
from eigenoptions.pipeline.rollout.workers import GameRack

# A state is x, y and the room.
SCENE = Scene(lambda trace: trace.states[:, :2].astype(float), SCREEN, np.array([12, 12]), "pixels", jump=40)
ACTIONS = "UP", "FIRE"


def runs(*ways, deaths=()):
    """A run along each way, which alternates its actions. `deaths` are (run, step)."""
    parts = []
    for index, way in enumerate(ways):
        steps = np.zeros(len(way), STEP)
        steps["game"], steps["action"] = index, [*np.arange(len(way) - 1) % 2, NO_ACTION]
        steps["life_lost"][[step for run, step in deaths if run == index]] = True
        parts.append(Trace(np.array(way, int), steps, np.zeros(len(way), NOTE)))
    return Trace.join(parts)


def line(start, end, steps=40):
    return np.linspace(start, end, steps + 1).round()


def describe(trace, scene=SCENE, terminates=1.0, whole_episode=False):
    return portrait(trace, {"terminates": terminates}, scene, ACTIONS, whole_episode)


def test_a_description_gives_direction_end_length_and_deaths():
    ways = [line((100 + shift, 90), (140, 30)) for shift in (-10, 0, 0, 10)]
    assert describe(runs(*ways, deaths=[(0, 39)])).sentence == (
        "Goes up and right (60 and 40 pixels), ends at the top right (x 140, y 30) after 40 steps, "
        "loses a life in 25% of runs."
    )


def test_being_put_back_is_no_travel():
    crossing = np.concatenate([line((50, 190), (50, 20)), line((50, 190), (50, 180), 5)])
    assert (
        describe(runs(crossing, crossing), terminates=0).sentence
        == "Goes far up (180 pixels), is stopped after 46 steps."
    )
    there_and_dragged_back = np.concatenate([line((20, 99), (60, 99)), line((60, 99), (0, 99))])
    assert describe(runs(there_and_dragged_back, deaths=[(0, 40)])).kind == "goes right"
    falls = runs(np.concatenate([line((80, 50), (80, 110), 9)] * 3), deaths=[(0, 9), (0, 19)])
    assert describe(falls, whole_episode=True).sentence == (
        "Goes down (60 pixels), finishes at the middle (x 80, y 110), loses 2 lives."
    )


@pytest.mark.parametrize(
    ("ways", "kind"),
    [
        ([[(5, 5)], [(9, 9)]], "never starts"),
        ([line((x, 50), (x + 3, 50)) for x in (10, 60, 110)], "stays where it is"),
        ([line((80, 100), end) for end in [(20, 100), (140, 100), (80, 20), (80, 180)]], "moves in no one direction"),
        ([line(start, (80, 100)) for start in [(20, 100), (140, 100), (80, 20), (80, 180)]], "ends at the middle"),
    ],
)
def test_options_without_a_direction_are_told_apart(ways, kind):
    assert describe(runs(*ways)).kind == kind


def test_rooms_tell_ends_apart():
    scene = replace(SCENE, room=2)
    stays, leaves = (runs(*[line((80, 100, 1), (10, 100, room), 9)] * 3) for room in (1, 4))
    assert "the left of room 4" in describe(leaves, scene).sentence
    assert "changes room in 100% of runs" in describe(leaves, scene).sentence
    assert "sees 4 rooms" in describe(leaves[:10], scene, whole_episode=True).sentence
    assert ends_alike(describe(stays, scene), describe(stays, scene), scene)
    assert not ends_alike(describe(stays, scene), describe(leaves, scene), scene)


def test_without_a_position_the_actions_describe_an_option():
    assert (
        describe(runs([(0, 0), (1, 1)]), None).sentence
        == "Takes the action UP in 100% of its steps, ends after 1 step."
    )


def metrics(**paces):
    def view(values):
        return {"frames": 1000, "cells": 0, "cells_by_seed": [2 * pace for pace in values]}

    frozen = {name: view(values) | {"pace": 0, "pace_by_seed": values} for name, values in paces.items()}
    return {
        "coverage": {name: view([10, 30] if name == "eigenoptions" else [5, 5]) for name in paces},
        "frozen_coverage": frozen,
    }


def test_the_verdict_names_every_baseline_and_quotes_the_strongest():
    measured = metrics(eigenoptions=[20, 20], random=[10, 10], ez_greedy=[40, 40], random_directions=[19, 21])
    assert Verdict(measured, cycles=1).sentence == (
        "The options explore better than random play, neither clearly better nor worse than random directions, and "
        "worse than εz-greedy: 0.50 times the pace of εz-greedy (95% interval 0.50 to 0.50)."
    )


def test_a_cycle_is_judged_by_its_whole_run_which_has_no_interval():
    sentence = Verdict(metrics(eigenoptions=[1, 1], ez_greedy=[9, 9]), cycles=5).sentence
    assert sentence == "The options see 4.00 times as many cells as εz-greedy, in one run with no interval."


def test_an_older_run_without_pace_is_judged_by_its_frozen_cells():
    measured = metrics(eigenoptions=[30, 30], random=[10, 10])
    for summary in measured["frozen_coverage"].values():
        del summary["pace"], summary["pace_by_seed"]
    assert "3.00 times the cells of random play" in Verdict(measured, cycles=1).sentence
    assert Verdict(metrics(eigenoptions=[1, 2]), cycles=1).sentence == "No baseline was run, so there is no verdict."


def test_a_clip_shows_the_games_own_pictures():
    world = Atari("freeway", frame_skip=4, sticky=0, episode_frames=1000)
    start, game, screens = Start(0, 0, [1, 1]), world.make_game(), []
    start.enter(game)
    for _ in range(5):
        game.step(1)
        screens.append(game.screen())
    clip, still = film(GameRack(world), (start, [1] * 5, 3))
    assert np.array_equal(still, screens[2])
    with Image.open(io.BytesIO(clip)) as gif:
        gif.seek(4)
        assert np.abs(np.array(gif.convert("RGB"), int) - screens[4]).max() < 16


def read_page(result):
    page = (result.path / "report.html").read_text("utf-8")
    cards = re.findall(r'<article id="option-(\d+)">(.*?)</article>', page, re.DOTALL)
    return page, {int(option): card for option, card in cards}


def test_the_page_opens_with_the_verdict_and_has_a_card_for_each_option(freeway):
    page, cards = read_page(freeway)
    weakest = min(each["pace"]["ratio"] for each in freeway.metrics["comparisons"].values())
    assert f"{weakest:.2f} times the pace" in page[: page.index("<img")]
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert sorted(cards) == [0, 1, 2, 3]
    for row in freeway.metrics["options"]:
        card, vector = cards[row["option"]], freeway.purposes.vectors[row["purpose"]]
        heaviest = max(range(128), key=lambda byte: np.linalg.norm(vector[8 * byte : 8 * byte + 8]))
        listed = re.findall(r"byte (\d+)(?:: <b>(.*?)</b>)?", card)
        assert listed[0][0] == str(heaviest)
        assert all(name == ANNOTATIONS["freeway"].names.get(int(byte), "") for byte, name in listed)
        pictures = [base64.b64decode(data) for data in re.findall(r'base64,([^"]*)', card)]
        assert [Image.open(io.BytesIO(data)).format for data in pictures] == ["PNG"] * (row["starts"] > 0) + ["GIF"]


def test_purposes_that_are_a_function_get_cards_and_vector_files(run_here, tmp_path, monkeypatch):
    (tmp_path / "corner.py").write_text(
        "class Method:\n"
        "    def fit(self, transitions, features, count, rng):\n"
        "        return lambda obs: (obs // 10 + obs % 10)[:, None].astype(float)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    maze = "env=maze", "env.layout=open_10x10", "evaluate.studies=[]", "evaluate.baselines=[random]"
    own = "purposes.select=corner.Method", "purposes.count=1", "name='<b>$x$'", "report.format=pdf"
    result = run_here(*maze, *QUICK_EVALUATION, "evaluate.starts=6", "evaluate.horizon=30", *own)
    page, cards = read_page(result)
    assert "<b>$" not in page and "<b>$x$ on open_10x10" in unescape(page)
    assert "400 frames that this run did not play" in page
    assert "ends at the bottom right (x 10, y 10)" in cards[0] and "ends at the top left (x 1, y 1)" in cards[1]

    figures = result.path / "figures"
    for picture in figures.glob("*.png"):
        assert picture.with_suffix(".pdf").read_bytes().startswith(b"%PDF")

    def table(name):
        return list(csv.DictReader((figures / name).read_text("utf-8").splitlines()))

    bars = {row["series"]: float(row["value"]) for row in table("verdict.csv") if row["kind"] == "bar"}
    assert bars == pytest.approx({name: each["pace"] for name, each in result.metrics["frozen_coverage"].items()})
    assert {(row["x"], row["y"]) for row in table("option_0.csv") if row["series"] == "end"} == {("10.0", "10.0")}
