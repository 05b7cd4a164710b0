"""The cycle's planner, in made-up corridors whose best play is known."""

from dataclasses import replace
from functools import partial
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from eigenoptions.models.options import TERMINATE
from eigenoptions.models.purposes.base import Purposes
from eigenoptions.models.ram.cell_counts import cells_in
from eigenoptions.models.ram.cells import Cells
from eigenoptions.models.ram.rooms import between_rooms
from eigenoptions.models.tabular.deaths import find_deaths
from eigenoptions.models.tabular.planning import count_model, value_iteration
from eigenoptions.models.tabular.reach import RELIABLE, within_reach
from eigenoptions.models.transitions import NO_ACTION, NO_OPTION, STEP, Transitions
from eigenoptions.pipeline.behaviors.place_planner import PlacePlanner
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.rollout.loop import Seat
from eigenoptions.pipeline.rollout.policies import FollowOption, OptionExplorer
from eigenoptions.pipeline.store.codec import from_arrays, to_arrays

X, Y, CLOCK, KEY, TIME = range(10, 15)
START, END = 40, 120
MOVES = 0, 4, -4


def ram(x, clock, key=0):
    state = np.zeros(128, np.uint8)
    state[[X, CLOCK, KEY]] = x, clock, key
    return state


def gate(state, action):
    """Three positions are deadly, except for 6 steps in every 32."""
    x, clock = min(max(int(state[X]) + MOVES[action], 0), END), (int(state[CLOCK]) + 4) % 256
    died = 80 <= x <= 88 and clock % 128 >= 24
    return ram(START if died else x, clock), died


def door(state, action):
    """The key lies at the left end, and the door is to the right of the start."""
    x = min(max(int(state[X]) + MOVES[action], 0), END if state[KEY] else 76)
    return ram(x, 0, state[KEY] or x == 0), False


def two_rooms(state, action):
    """KEY numbers the room. At some times it changes a step after the position does, which CLOCK then notes."""
    x, room, time = int(state[X]), int(state[KEY]), int(state[TIME]) + 1
    if state[CLOCK] == 1:
        after = ram(x, 0, 1 - room)
    elif (x + MOVES[action], room) in ((END + 4, 0), (-4, 1)):
        late = room == 1 and time % 3 == 0
        after = ram(END - x, late, room if late else 1 - room)
    else:
        after = ram(min(max(x + MOVES[action], 0), END), 0, room)
    after[TIME] = time % 256
    return after, False


def wandering(game, episodes, length):
    random, states, steps = Random(0), [], []
    for _ in range(episodes):
        state, action = ram(START, 4 * random.randrange(64)), 0
        for time in range(length):
            action = action if random.random() < 0.8 else random.randrange(3)
            states.append(state)
            state, died = game(state, action)
            steps.append((action, 0, 0, False, time == length - 1, died))
        states.append(state)
        steps.append((NO_ACTION, 0, 0, False, False, False))
    return Transitions(np.array(states), np.array(steps, STEP))


def option_to_the_end(play, *overrides, end=None, rooms=(), saved=False):
    cells, _ = cells_in(play.states, Cells.unseen(np.array([X, Y]), 8), room=np.array(rooms, int))
    goal = np.arange(cells.size) == cells.index_of(ram(END, 0) if end is None else end)
    planner = PlacePlanner(compose(["experiment=explore", *overrides]).behavior, "positive", 4)
    planner.load_knowledge({"motion": np.empty(0, np.int64)})
    (planner.finish if saved else planner.set_purposes)(Purposes(cells, 1, goal[None] * 1.0), play)
    return from_arrays(to_arrays(planner.options()))


def arrives(game, options, state):
    for _ in range(80):
        action = options.choose(state, 0).action
        assert action == options.act(state, 0)
        state, died = game(state, action)
        if died or state[X] == END:
            return not died
    return False


@pytest.mark.parametrize(("timing", "phases"), [("true", 32), ("false", 4)])
def test_an_option_waits_until_a_gate_is_open(timing, phases):
    options = option_to_the_end(wandering(gate, 100, 400), f"behavior.timing={timing}")
    assert sum(arrives(gate, options, ram(START, 4 * phase)) for phase in range(32)) == phases


@pytest.mark.parametrize("contexts", [True, False])
def test_an_option_fetches_the_key_before_it_goes_to_the_door(contexts):
    options = option_to_the_end(wandering(door, 60, 300), f"behavior.contexts={contexts}")
    assert arrives(door, options, ram(START, 0)) == contexts


def test_a_door_whose_room_byte_lags_is_no_shortcut():
    """Coming back from room 1, the player seems for a step to be at its far end."""
    play = wandering(two_rooms, 60, 600)
    options = option_to_the_end(play, "behavior.contexts=false", end=ram(END, 0, 1), rooms=[KEY])
    lagging = (play.states[:, CLOCK] == 1) & (play.steps["action"] != NO_ACTION)
    assert lagging.any() and between_rooms(play, options.features.lookups[0])[lagging].all()
    assert {int(options.act(ram(x, 0, 1), 0)) for x in range(0, END, 4)} == {1}


@pytest.mark.parametrize(
    ("passage", "between"),
    [
        ([(0, 1)], []),
        ([(END, 1), (0, 1)], [1]),
        ([(0, 0), (0, 0), (0, 1)], [1, 2]),
        ([(END, 1), (END, 0)], [1]),
        ([(0, 0)], []),
    ],
    ids=["at once", "room first", "position long before", "turning back", "no door"],
)
def test_the_states_inside_a_door(passage, between):
    states = np.array([ram(x, 0, room) for x, room in [(END, 0), *passage, *passage[-1:] * 3]])
    cells = replace(Cells.unseen(np.array([X, Y]), 8), room=np.array([KEY]))
    assert np.flatnonzero(between_rooms(Transitions(states, np.zeros(len(states), STEP)), cells)).tolist() == between


def test_a_saved_option_goes_round_a_move_that_worked_once():
    steady = wandering(lambda state, action: (ram(min(max(int(state[X]) + MOVES[action], 0), END), 0), False), 40, 20)
    lucky = Transitions.from_arrays([ram(START, 0)], [3], [ram(START + 16, 0)], [False], [True])
    play = Transitions(*map(np.concatenate, ([steady.states, lucky.states], [steady.steps, lucky.steps])))
    play.steps["option"] = NO_OPTION
    plan = partial(option_to_the_end, play, "behavior.discount=0.96", end=ram(START + 16, 0))
    exploring, saved = plan(), plan(saved=True)
    assert (exploring.act(ram(START, 0), 0), saved.act(ram(START, 0), 0)) == (3, 1)


def test_an_option_against_a_wall_ends_after_its_patience_for_users_and_for_the_explorer():
    options = option_to_the_end(wandering(door, 60, 300))
    config, wall = compose(["experiment=explore"]).explore, SimpleNamespace(obs=ram(100, 0, 1), life_lost=False)

    def actions(policy):
        seat, random, taken = Seat(), Random(1), []
        while (action := policy.act(wall, seat, random)) != TERMINATE and seat.option == 0:
            taken.append(action)
        return taken

    assert actions(FollowOption(options, 0, patience=config.patience)) == [1] * config.patience
    uncut = config.model_copy(update={"option_steps": 10**9})
    assert actions(OptionExplorer(options, 1000, uncut)) == [1] * config.patience


def test_a_place_that_was_never_seen_takes_its_neighbors_plan():
    options = option_to_the_end(wandering(door, 60, 300))
    assert options.act(ram(101, 0, 1), 0) == 1 and not options.terminates(ram(101, 0, 1), 0)
    assert options.terminates(ram(200, 0, 1), 0)


@pytest.mark.parametrize("counted_at", [1, 3, 4])
def test_a_death_is_the_same_whenever_the_counter_drops(counted_at):
    x = np.array([90, 94, 98, 98, 98, 40, 44])
    states, steps = np.array([ram(each, 0) for each in x]), np.zeros(len(x), STEP)
    found = find_deaths(Transitions(states, steps), np.array([X]), np.diff(x) != 0, np.arange(6) == counted_at)
    assert [np.flatnonzero(flags).tolist() for flags in found] == [[1], [2, 3, 4], [4]]


@pytest.mark.parametrize("only_the_end", [False, True])
def test_a_saved_goal_is_the_furthest_that_is_reliably_reached(only_the_end):
    """One in five steps along this chain is fatal."""
    state, nothing = np.repeat(np.arange(9), 5), np.zeros(45, int)
    model = count_model(state, nothing, state + 1, nothing > 0, np.arange(45) % 5 == 0, (10, 1))
    potentials = 2.0 ** np.arange(10)[:, None] * (np.arange(10)[:, None] >= 9 * only_the_end)
    goal = within_reach(potentials, np.array([0]), partial(value_iteration, model, discount=0.999))[:, 0]
    furthest = int(np.log(RELIABLE) / np.log(0.8))
    assert np.flatnonzero(goal).tolist() == list(range(furthest, 10))
