"""The successor representation and the neural Laplacian, against exact eigenvectors."""

import numpy as np
import pytest
import torch
from scipy import linalg

from eigenoptions.models.errors import InputError
from eigenoptions.models.features.maps import Observation, OneHot, RamBits
from eigenoptions.models.purposes.allo import constraint_errors
from eigenoptions.models.purposes.neural import NeuralLaplacian, NeuralPotentials
from eigenoptions.models.purposes.successor import Successor
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions
from eigenoptions.pipeline.envs.layouts import load_layout
from eigenoptions.pipeline.envs.maze import Maze
from eigenoptions.pipeline.parts.data import every_move
from eigenoptions.pipeline.store import codec


def stretches(states, length):
    steps = np.zeros(len(states), STEP)
    steps["action"][length - 1 :: length] = NO_ACTION
    return Transitions(np.asarray(states), steps)


def play(layout, data):
    """The maze's features, its transitions, and the successor matrix of uniform actions."""
    maze = Maze(layout, load_layout(layout), 1000)
    successors = np.linalg.inv(np.eye(len(maze.moves)) - 0.9 * np.eye(len(maze.moves))[maze.moves].mean(axis=1))
    if data == "every_move":
        return maze.features, every_move(maze).transitions, successors
    states = [0]
    for action in np.random.default_rng(0).integers(4, size=100_000):
        states.append(maze.moves[states[-1], action])
    return maze.features, stretches(states, len(states)), successors


def cosines(rows, successors):
    """With each of the leading eigenvectors after the constant one."""
    exact = np.linalg.eigh(successors).eigenvectors.T[::-1][1 : len(rows) + 1]
    return np.abs((rows * exact).sum(axis=1)) / np.linalg.norm(rows, axis=1)


def fit(method, transitions, features, count, seed=0):
    return method.fit(transitions, features, count, np.random.default_rng(seed))


@pytest.mark.parametrize(("data", "least"), [("every_move", 1 - 1e-9), ("walk", 0.98)])
@pytest.mark.parametrize("dense", [False, True])
def test_successor_finds_the_eigenvectors_of_the_successor_matrix(data, least, dense):
    features, transitions, successors = play("i_maze" if dense else "four_rooms", data)
    if dense:
        features, transitions = Observation(), Transitions(features(transitions.states), transitions.steps)
    assert cosines(fit(Successor(), transitions, features, 4), successors).min() > least


def test_successor_features_follow_the_direction_of_time():
    """Where s′ = As, the successor features are (I − γA)⁻¹s."""
    dynamics, starts = np.array([[0.9, 0.5], [0, 0.3]]), np.random.default_rng(0).standard_normal((50, 2))
    starts = np.vstack([starts, -starts])
    transitions = stretches(np.stack([starts, starts @ dynamics.T], axis=1).reshape(-1, 2), 2)
    exact = np.linalg.svd(starts @ np.linalg.inv(np.eye(2) - 0.8 * dynamics).T).Vh
    assert np.abs(fit(Successor(0.8), transitions, Observation(), 2)) == pytest.approx(np.abs(exact))


def test_successor_on_a_corridor_of_100_000_states_gives_cosines():
    state = np.arange(100_000)
    moves = np.column_stack([state, (state + 1).clip(max=state[-1]), state, (state - 1).clip(0)])
    vectors = fit(Successor(), stretches(moves.ravel(), 2), OneHot(len(state)), 2)
    exact = np.cos(np.pi * np.array([[1], [2]]) * (state + 0.5) / len(state)) * np.sqrt(2 / len(state))
    assert np.abs((vectors * exact).sum(axis=1)) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("data", ["every_move", "walk"])
def test_the_network_finds_the_eigenvectors_in_order(data):
    features, transitions, successors = play("i_maze", data)
    values = fit(NeuralLaplacian(updates=1200), transitions, features, 4)(np.arange(features.size))
    assert cosines(values.T, successors).min() > 0.98
    assert values.std(axis=0) == pytest.approx(1, abs=0.1)


def test_the_network_finds_the_rooms_from_coordinates():
    features, transitions, successors = play("four_rooms", "every_move")
    places = np.argwhere(load_layout("four_rooms").floor)
    function = fit(
        NeuralLaplacian(updates=1200), Transitions(places[transitions.states], transitions.steps), Observation(), 3
    )
    exact = np.linalg.eigh(successors).eigenvectors[:, -4:-1]
    assert np.cos(linalg.subspace_angles(function(places), exact)).min() > 0.98 and len(places) == features.size


def test_a_function_gives_way_only_to_smoother_ones():
    values = torch.tensor([[1.0, 2.0], [3.0, -1.0]], requires_grad=True)
    errors = constraint_errors(values)
    assert errors.tolist() == [[0, 0, 0], [2, 4, 0], [0.5, -0.5, 1.5]]
    assert torch.autograd.grad(errors[2, 1], values)[0].tolist() == [[0, 0.5], [0, 1.5]]


@pytest.mark.parametrize("method", [Successor(), NeuralLaplacian(updates=400)])
def test_on_ram_purposes_change_more_slowly_than_random_directions(freeway, method):
    transitions = freeway.transitions

    def roughness(values):
        return np.diff(values, axis=0)[transitions.sources].var(axis=0) / values.var(axis=0)

    found = fit(method, transitions, RamBits(), 3)
    values = found(transitions.states) if callable(found) else RamBits().potentials(transitions.states, found)
    random = RamBits().potentials(transitions.states, np.random.default_rng(0).standard_normal((20, 1024)))
    assert roughness(values).max() < roughness(random).min() / 2
    assert np.abs(np.corrcoef(values.T) - np.eye(3)).max() < 0.5


def test_the_network_depends_on_the_seed_alone_leaves_torch_as_it_was_and_is_stored(freeway, monkeypatch):
    monkeypatch.setitem(codec.KINDS, "neural_potentials", NeuralPotentials)
    monkeypatch.setitem(codec._NAMES, NeuralPotentials, "neural_potentials")
    arguments, obs = (NeuralLaplacian(updates=10), freeway.transitions, RamBits(), 2), freeway.transitions.obs
    threads, random_state = torch.get_num_threads(), torch.get_rng_state()
    first = fit(*arguments)
    try:
        torch.set_num_threads(2)
        with torch.no_grad():
            again = fit(*arguments)
        assert torch.get_num_threads() == 2 and torch.equal(torch.get_rng_state(), random_state)
    finally:
        torch.set_num_threads(threads)
    assert np.array_equal(codec.from_arrays(codec.to_arrays(again))(obs), first(obs))
    assert not np.allclose(fit(*arguments, seed=1)(obs), first(obs))


@pytest.mark.parametrize("method", [Successor(), NeuralLaplacian()])
def test_more_purposes_than_exist_are_refused(method):
    features, transitions, _ = play("i_maze", "every_move")
    with pytest.raises(InputError, match=r"\b18 "):
        fit(method, transitions, features, 19)
    with pytest.raises(InputError, match=r"\b0 "):
        fit(method, stretches(np.zeros((10, 128), np.uint8), 5), RamBits(), 1)
