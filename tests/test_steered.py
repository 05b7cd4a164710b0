"""The default method on Atari: purposes among the steered bytes, and an explorer that drops what stalls."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from random import Random

import numpy as np
import pytest
import torch
from scipy import linalg

from eigenoptions.models.dqn.inputs import fit_inputs
from eigenoptions.models.dqn.replay import Replay, sample_steps
from eigenoptions.models.features.maps import Observation, RamBits
from eigenoptions.models.objectives import ScaledPurposes
from eigenoptions.models.options import Choice
from eigenoptions.models.purposes.base import Purposes
from eigenoptions.models.purposes.steered import steered_bytes
from eigenoptions.models.purposes.svd import SingularVectors
from eigenoptions.models.transitions import NO_ACTION, NO_OPTION, STEP, Transitions
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.rollout.loop import Seat, rollout
from eigenoptions.pipeline.rollout.stalls import option_explorer

X, CLOCK, NOISE = 5, 9, 20
WIDTH, STEPS = 150, 6000
STEERED = SingularVectors(normalized=True, steered=True)


@pytest.fixture(scope="module")
def walk():
    """A player who leaves the screen at one side and comes back at the other, beside a slow clock and noise."""
    rng = np.random.default_rng(0)
    actions = np.repeat(rng.integers(3, size=STEPS // 4), 4)
    states, steps = np.zeros((STEPS + 1, 128), np.uint8), np.zeros(STEPS + 1, STEP)
    states[1:, X] = np.cumsum(3 * (actions - 1) + rng.integers(2, size=STEPS) * (actions - 1)) % WIDTH
    states[:, CLOCK], states[:, NOISE : NOISE + 3] = np.arange(STEPS + 1) // 29, rng.integers(256, size=(STEPS + 1, 3))
    steps["action"], steps["option"], steps["life_lost"][50::500] = [*actions, NO_ACTION], NO_OPTION, True
    return Transitions(states, steps)


def fit(method, walk, count):
    return method.fit(walk, RamBits(), count, np.random.default_rng(0))


def breaks(walk):
    return (np.abs(np.diff(walk.states[:, X].astype(int))) > WIDTH / 2) | walk.life_lost


def test_the_smoothest_steered_purpose_is_the_position_and_the_plain_one_is_the_clock(walk):
    for method, byte in (STEERED, X), (replace(STEERED, steered=False), CLOCK):
        potential = fit(method, walk, 1).potentials(walk.states)[:, 0]
        assert abs(np.corrcoef(potential, walk.states[:, byte])[0, 1]) > 0.9


def test_steered_purposes_solve_the_normalized_problem_on_their_part_of_t(walk):
    purposes, kept = fit(STEERED, walk, 3), ~breaks(walk)
    before, after = ((ram[kept, X, None].astype(int) >> np.arange(8)) & 1 for ram in (walk.obs, walk.next_obs))
    rows = after - before
    values = linalg.eigvalsh(rows.T @ rows / (2 * len(rows)), np.cov(np.vstack([before, after]).T, bias=True))
    assert purposes.rank == 8 and purposes.rows.shape == (STEPS, 1024)
    assert purposes.eigenvalues == pytest.approx(values[:3])
    rewards = np.diff(purposes.potentials(walk.states), axis=0)[kept]
    assert purposes.reward_sizes() == pytest.approx(np.sqrt((rewards**2).mean(axis=0)))


def test_random_directions_get_the_same_bytes(walk):
    control = fit(replace(STEERED, select="random", beyond_rank=True), walk, 3)
    assert set(np.flatnonzero(control.vectors.any(axis=0)) // 8) == {X}


def test_too_few_steered_bits_give_way_to_all_of_t(walk):
    purposes = fit(STEERED, walk, 9)
    assert purposes.steered is None
    assert np.array_equal(purposes.vectors, fit(replace(STEERED, steered=False), walk, 9).vectors)


def test_play_of_options_is_no_evidence_of_steering(walk):
    # This option acts on the clock's next step, which would then seem to obey it.
    steps = walk.steps.copy()
    steps["action"][1000:-1] = np.diff(walk.states[1000:, CLOCK]) > 0
    assert CLOCK in steered_bytes(Transitions(walk.states, steps.copy())).addresses
    steps["option"][1000:] = 0
    assert steered_bytes(Transitions(walk.states, steps)).addresses.tolist() == [X]


def test_jumps_and_lost_lives_stop_an_option_only_with_lives(walk):
    purposes, objective = fit(STEERED, walk, 1), ScaledPurposes(np.zeros(1, int), np.ones(1), lives=True)
    assert np.array_equal(objective.stops(purposes, walk, walk.sources), breaks(walk))
    assert not replace(objective, lives=False).stops(purposes, walk, walk.sources).any()


def test_a_free_jump_is_worth_nothing_and_does_not_stop_the_option(walk):
    purposes = fit(STEERED, walk, 1)
    objective = ScaledPurposes(np.zeros(1, int), np.ones(1), lives=True, free_jumps=True)
    replay = Replay(fit_inputs(RamBits(), walk.states, only_changing=True), torch.device("cpu"))
    replay.cover(walk.states)
    seen = []

    def rewards(inputs, rows):
        seen.append(rows[0, 0].numpy())
        return torch.full((1, 1, rows.shape[-1]), -5.0)

    stops, free = partial(objective.stops, purposes, walk), partial(purposes.jumps, walk.states)
    [batch] = sample_steps(walk, replay, rewards, 0.5, stops, (1, 2000), np.random.default_rng(0), free)
    jumped = (np.abs(np.diff(walk.states[:, X].astype(int))) > WIDTH / 2)[seen[0]]
    assert jumped.any() and np.array_equal(batch.reward[0], np.where(jumped, 0, -5))
    assert np.array_equal(batch.discount, 0.5 * ~walk.life_lost[seen[0]])


@dataclass
class Corridor:
    """Action 1 goes right, up to a wall. The other two do nothing."""

    wall: int
    place: int = 0
    terminated = truncated = life_lost = False

    @property
    def obs(self):
        return np.array([float(self.place)])

    def step(self, action):
        self.place = min(self.place + (action == 1), self.wall)


@dataclass
class GoRight:
    """One option, which ends itself at `goal`."""

    goal: int
    sign = np.ones(1)
    learned = True

    def __len__(self):
        return 1

    def choose_in(self, game, option, last_tried):
        return Choice(1, self.goal - game.place)


def explore(wall, goal, steps, **settings):
    """Whether the option acted in each step, and where the player got to."""
    config = compose([]).explore.model_copy(update={"epsilon": 0, "greed": 0, "option_steps": 10**6, **settings})
    scale = ScaledPurposes(np.zeros(1, int), np.full(1, 3.0))  # so that every third step finds a new place
    policy = option_explorer(GoRight(goal), 3, config, Purposes(Observation(), 1, np.ones((1, 1))), scale)
    game, seat = Corridor(wall), Seat()
    acted = [seat.option == 0 for _ in zip(range(steps), rollout(game, policy, seat, Random(0)), strict=False)]
    return acted, game.place


def test_an_option_is_dropped_when_it_has_stalled_at_a_wall():
    acted, _ = explore(wall=30, goal=99, steps=200, stall=7)
    lengths = [len(list(steps)) for option, steps in groupby(acted) if option]
    assert lengths[0] == 30 + 7 and set(lengths[1:-1]) == {7}
    assert all(explore(wall=30, goal=99, steps=200, stall=None)[0])


def test_a_held_action_goes_on_while_it_finds_new_places():
    acted, place = explore(wall=500, goal=6, steps=300, momentum=1, wander_steps=20, stall=7)
    assert sum(acted) == 6 and place == 300


@pytest.mark.parametrize("choice", ["experiment=plain", "experiment=paper_atari", "experiment=explore", "env=gym"])
def test_other_experiments_keep_the_plain_method(choice):
    config = compose([choice])
    assert not config.purposes.steered and config.explore.stall is None and config.explore.wander_steps == 15
    assert config.explore.greed == config.explore.momentum == 0 and config.evaluate.frames == 32_000
    assert config.collect.policy in (("ez_greedy",) if choice == "experiment=explore" else ("random", "paper_starts"))
