"""Plans, rooms and trials, in toy games whose answers can be worked out by hand."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from eigenoptions.models.agent.agent import Agent, Strategy
from eigenoptions.models.agent.planner import Planner
from eigenoptions.models.agent.trials import Candidate, champion, contenders, shortlist
from eigenoptions.models.ram.cells import Cells
from eigenoptions.models.ram.rooms import room_byte
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions
from eigenoptions.pipeline.agent.episodes import EXPLORING_STEPS, Outing, play
from eigenoptions.pipeline.agent.rounds import Standing
from eigenoptions.pipeline.rollout.policies import EzGreedy
from eigenoptions.pipeline.rollout.workers import GameRack

REST, LEFT, RIGHT, LEAP = range(4)


class Corridor:
    """From 5, the key at 0 pays 100, and then the door at 9 pays 300. A leap goes 3 right, or ends the game."""

    def __init__(self, risk=0.5, rent=0):
        self.risk, self.rent, self.frames = risk, rent, 0

    def reset(self, seed):
        self.x, self.prizes, self.random = 5, [(0, 100), (9, 300)], Random(seed)
        self.terminated = self.truncated = self.life_lost = False

    @property
    def obs(self):
        return np.array([self.x] + 127 * [0], np.uint8)

    def step(self, action):
        self.x = min(max(self.x + (0, -1, 1, 3)[action], 0), 9)
        self.terminated = action == LEAP and self.random.random() < self.risk
        paid = not self.terminated and self.prizes and self.prizes[0][0] == self.x
        return self.prizes.pop(0)[1] if paid else -self.rent

    def make_game(self):
        return self

    def cell(self):
        return 0

    def close(self):
        pass


def planned(game, afterwards="drift"):
    """The best plan after random play."""
    random, states, steps, rewards = Random(0), [], [], []
    for episode in range(150):
        game.reset(episode)
        for action in random.choices(range(4), [5, 12, 10, 1], k=100):
            states.append(game.obs)
            rewards.append(game.step(action))
            steps.append((action, -1, 0, game.terminated, False, False))
            if game.terminated:
                break
        states.append(game.obs)
        rewards.append(0)
        steps.append((NO_ACTION, -1, 0, False, False, False))
    transitions = Transitions(np.array(states), np.array(steps, STEP))
    planner = Planner(transitions, np.array(rewards, np.float32), Cells.unseen(np.array([0]), 1), 4)
    return Strategy(planner.best_plan(), 4, afterwards)


def outcome(game, strategy, explorer=None, limit=5000):
    return play(GameRack(game), Outing(strategy, 0, limit, explorer))


@pytest.mark.parametrize(("risk", "to_the_door"), [(0.5, 9 * [RIGHT]), (0, 3 * [LEAP])])
def test_a_plan_takes_each_prize_once_in_order_by_the_shortest_safe_way(risk, to_the_door):
    game = Corridor(risk)
    trial = outcome(game, planned(game))
    assert trial.trace.transitions.action.tolist() == 5 * [LEFT] + to_the_door
    assert (trial.score, trial.complete) == (400, True)


def test_exploring_starts_where_the_plan_ends_and_is_no_part_of_its_score():
    game = Corridor(risk=0)
    strategy = planned(game)
    key_only = replace(strategy.guide, itinerary=strategy.guide.itinerary[:1], way=strategy.guide.way[:1])
    episode = outcome(game, replace(strategy, guide=key_only), EzGreedy(4))
    [key, door] = np.flatnonzero(episode.trace.notes["reward"])
    assert (key, episode.score) == (4, 100) and len(episode.trace.transitions) == door + 1 + EXPLORING_STEPS


def test_a_trial_pays_for_resting_and_knows_when_it_was_cut():
    game = Corridor(rent=1)
    trial = outcome(game, planned(game, "rest"), limit=50)
    assert trial.trace.transitions.action[14:].tolist() == 36 * [REST]
    assert (trial.score, trial.complete) == (400 - 48, False)


def test_an_agent_that_has_given_up_still_takes_its_prize_if_it_can():
    game = Corridor(risk=0)
    agent = Agent(planned(game), seed=0)
    game.reset(0)
    for _ in range(1500):  # held fast at the start
        agent.act(game.obs)
    assert agent.exhausted
    rewards = [0]
    for _ in range(1000):
        rewards.append(game.step(agent.act(game.obs, rewards[-1])))
    assert sum(rewards) == 400


def test_the_room_is_told_from_its_colour_its_entrance_a_score_and_a_clock():
    random, rows, x, room, entrance, score = Random(0), [], 40, 2, 0, 0
    for time in range(6000):
        if time % 60 == 0:
            heading = random.choice([-4, 4])
        x += heading
        if not 0 <= x < 80:
            side = 1 if x > 0 else -1
            x, room, entrance, score = x % 80, (room + side) % 5, (room + 1) % 3, score + 1
        rows.append([x, room % 3, entrance, score % 256, time % 256, room])
    states, steps = np.array(rows, np.uint8), np.zeros(len(rows), STEP)
    steps["action"][-1] = NO_ACTION
    assert room_byte(Transitions(states, steps), np.array([0])).tolist() == [5]
    assert room_byte(Transitions(states[:, [0, 3, 4]], steps), np.array([0])).tolist() == []
    # A speed that changes its sign is no door, although the heading changes with it.
    speed = np.where(np.arange(len(states)) % 50 < 25, 2, 254).astype(np.uint8)
    with_speed = Transitions(np.column_stack([states, speed, speed // 2]), steps)
    assert room_byte(with_speed, np.array([6, 0])).tolist() == [5]


def test_one_lucky_trial_earns_more_trials_but_not_the_title():
    scores = {"steady": [8, 12] * 8, "lucky": [11], "poor": [0], "new": []}
    candidates = [Candidate(*item) for item in scores.items()]
    assert champion(candidates) == "steady"
    assert {each.strategy for each in contenders(candidates, 3)} == {"lucky", "new"}


def test_later_poor_strategies_never_displace_the_best():
    candidates = [Candidate("best", [10, 10])]
    for _ in range(20):
        candidates = shortlist([*candidates, Candidate("poor", [1, 2])])
    assert champion(candidates) == "best" and len(candidates) == 5


def test_the_lead_follows_recent_trials_and_ties_go_to_the_plan():
    assert Standing(0, 1, rounds=1, trials=[(0, 0, 0), (0, 1, 0)]).leader(2) == 0
    assert Standing(0, 1, rounds=20, trials=[(0, 0, 900), (19, 0, 5), (16, 1, 6)]).leader(2) == 1
