"""Mazes, against reference values computed independently of this project, and against plain solvers."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import ndimage

from eigenoptions.models.options import TERMINATE
from eigenoptions.models.purposes.differences import distinct_edges
from eigenoptions.models.purposes.spectrum import graph_purposes
from eigenoptions.models.tabular import diffusion
from eigenoptions.models.tabular.planning import count_model, value_iteration
from eigenoptions.models.tabular.q_learning import learning_curves
from eigenoptions.models.tabular.subgoals import adjacency, doorway_policies
from eigenoptions.pipeline.envs.layouts import load_layout
from eigenoptions.pipeline.envs.maze import move_table

REFERENCE = {
    "four_rooms": (104, [0.022903, 0.027156, 0.056157, 0.284739], [0.007007, 0.008495, 0.017414, 0.093982], 620.77),
    "open_10x10": (100, [0.097887, 0.097887, 0.195774, 0.381966], [0.028598, 0.028598, 0.060307, 0.110477], 271.97),
    "i_maze": (19, [0.027729, 0.114747, 0.267949, 0.490046], [0.015390, 0.063120, 0.145913, 0.264408], 246.22),
}


@st.composite
def mazes(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    parts = ndimage.label(rng.random(rng.integers(2, 8, size=2)) < 0.75)[0]
    floor = parts == 1 + np.bincount(parts.ravel(), minlength=2)[1:].argmax()
    assume(floor.sum() >= 3)
    return floor


def eigenoptions(moves, discount, normalized=True):
    state, action = np.indices(moves.shape).reshape(2, -1)
    rows = distinct_edges(state, moves.ravel(), len(moves))
    vectors = graph_purposes(rows, None, "smoothest", np.random.default_rng(0), normalized).vectors
    potentials, never = np.hstack([vectors.T, -vectors.T]), np.zeros(len(state), bool)
    model = count_model(state, action, moves.ravel(), never, never, moves.shape)
    actions, values = value_iteration(model, potentials, discount)
    return rows, potentials, np.where(values > 0, actions, TERMINATE), values


@pytest.mark.parametrize("layout", REFERENCE)
def test_spectra_and_diffusion_time(run_here, layout):
    states, combinatorial, normalized, diffusion_time = REFERENCE[layout]
    result = run_here("env=maze", f"env.layout={layout}", "purposes.count=5", "until=evaluate")
    assert result.purposes.vectors.shape == (5, states)
    assert result.purposes.eigenvalues == pytest.approx([0, *normalized], abs=1e-6)
    assert result.metrics["diffusion_time"]["primitive"] == pytest.approx(diffusion_time, abs=0.01)
    result = run_here("env=maze", f"env.layout={layout}", "purposes.laplacian=combinatorial", "until=discover")
    assert result.purposes.eigenvalues[:4] == pytest.approx(combinatorial, abs=1e-6)


def test_four_rooms_diffusion_curve(four_rooms):
    curve = four_rooms.metrics["diffusion_time"]["eigenoptions"]
    steps = dict(zip(curve["options"], curve["steps"], strict=True))
    expected = {2: 1954.8, 4: 37197.3, 8: 6202.4, 16: 425.9, 32: 208.4, 64: 209.2}
    assert {count: steps[count] for count in expected} == pytest.approx(expected, abs=0.06)
    assert 260.5 < steps[128] < 270.5


def test_four_rooms_terminal_cells(run_here):
    study = run_here("experiment=maze_discount", "until=evaluate").metrics["discount"]
    short, long = study["0.9"]["terminal_cells"], study["0.999"]["terminal_cells"]
    assert sorted(short[2:4]) == [[[2, 10]], [[10, 2]]]
    assert sorted(short[4:6]) == [[[2, 2]], [[10, 10]]]
    assert sorted(short[6:8]) == [[[2, 2], [10, 10]], [[2, 10], [10, 2]]]
    assert sorted(long[6:8]) == [[[10, 2]], [[10, 10]]]


def test_the_sign_with_fewer_terminal_states(run_here):
    both = run_here("env=maze", "until=train").options
    fewer = run_here("env=maze", "until=train", "purposes.signs=fewer_terminal").options

    def terminal(options):
        return np.array([options.terminates(np.arange(104), option).sum() for option in range(len(options))])

    assert np.array_equal(terminal(fewer), terminal(both).reshape(-1, 2).min(axis=1))


def test_sampled_purposes_approach_the_exact_ones(run_here):
    study = run_here("experiment=maze_sampling", "env.layout=i_maze", "until=evaluate").metrics["sampling"]
    assert np.median(study["degrees"][0]) > 5
    assert max(study["degrees"][-1]) < 1e-4


@given(mazes())
def test_t_transpose_t_is_twice_the_laplacian(floor):
    cells = np.argwhere(floor)
    neighbours = np.abs(cells[:, None] - cells).sum(axis=2) == 1
    rows = eigenoptions(move_table(floor), 0.9)[0].toarray().astype(int)
    assert np.array_equal(rows.T @ rows, 2 * (np.diag(neighbours.sum(axis=1)) - neighbours))


@given(mazes(), st.sampled_from([0, 0.5, 0.9, 0.999]), st.booleans())
def test_every_option_is_optimal_and_terminates(floor, discount, normalized):
    moves = move_table(floor)
    _, potentials, policies, values = eigenoptions(moves, discount, normalized)
    q = potentials[moves] - potentials[:, None] + discount * values[moves]
    assert np.allclose(values, q.max(axis=1).clip(0), atol=1e-8)
    for policy in policies.T:
        state = np.arange(len(moves))
        for _ in moves:
            state = np.where(policy[state] == TERMINATE, state, moves[state, policy[state]])
        assert (policy[state] == TERMINATE).all()


@given(mazes())
def test_primitive_diffusion_time_follows_from_effective_resistance(floor):
    moves = move_table(floor)
    states, graph = len(moves), adjacency(moves).toarray()
    expected = 4 * states * np.trace(np.linalg.pinv(np.diag(graph.sum(axis=1)) - graph, rtol=1e-10)) / (states - 1)
    assert diffusion.hitting_times(moves, moves[:, :0], [0], np.arange(states)).mean() == pytest.approx(expected)


def test_sparse_and_dense_hitting_times_agree(monkeypatch):
    moves = move_table(load_layout("four_rooms").floor)
    arguments = moves, eigenoptions(moves, 0.9)[2], [0, 4, 9], np.array([0, 50, 103])
    dense = diffusion.hitting_times(*arguments)
    monkeypatch.setattr(diffusion, "DENSE_STATES", 0)
    assert np.allclose(diffusion.hitting_times(*arguments), dense)


@pytest.mark.parametrize("length", [140, 400])
def test_times_too_long_to_compute_are_infinite(length):
    # An option that always runs back to the left end makes the right end exponentially far.
    moves, back = move_table(np.ones((1, length), bool)), np.array([TERMINATE] + [3] * (length - 1))
    times = diffusion.hitting_times(moves, back[:, None], [1], np.array([0, length - 1]))
    assert np.isfinite(times).tolist() == [[True, False]]


def test_large_mazes_estimate_diffusion_time(run_here, tmp_path):
    side = 33
    (tmp_path / "open.txt").write_text("\n".join(["." * side] * side))
    study = run_here("env=maze", "env.layout=open.txt", "until=evaluate").metrics["diffusion_time"]
    line = 2 - 2 * np.cos(np.pi * np.arange(side) / side)
    exact = 4 * side**2 * (1 / (line[:, None] + line).ravel()[1:]).sum() / (side**2 - 1)
    error = study["eigenoptions"]["standard_error"][0]
    assert not study["exact"] and 0 < error < 0.1 * exact
    assert abs(study["primitive"] - exact) < 3 * error


def test_doorway_options_end_in_the_four_doorways():
    floor = load_layout("four_rooms").floor
    moves, ends = move_table(floor), set()
    for policy in doorway_policies(move_table(floor)).T:
        for state in np.flatnonzero(policy != TERMINATE):
            while policy[state] != TERMINATE:
                state = moves[state, policy[state]]
            ends.add(tuple(np.argwhere(floor)[state]))
    assert ends == {(3, 6), (6, 2), (7, 9), (10, 6)}


def test_q_learning_backs_up_one_state_an_episode_along_an_option():
    # Nearly every choice is the option that runs to the goal, so the start's value is positive from episode 39.
    moves, right = move_table(np.ones((1, 40), bool)), np.array([1] * 39 + [TERMINATE])
    reached = learning_curves(moves, np.tile(right[:, None], 5000), 0, 39, 20, 45, np.random.default_rng(0))
    assert reached[:, 39:].all()
    assert reached[:, :5].mean() < 0.05


def test_a_maze_passes_check_env():
    check_env(gymnasium.make("eigenoptions/Maze-v0", layout="i_maze").unwrapped)
