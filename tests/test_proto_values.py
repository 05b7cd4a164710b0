import numpy as np
import pytest
from scipy import linalg
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from eigenoptions.models.proto_values import LeastSquaresValues, ProtoValueFunctions
from eigenoptions.models.tabular.subgoals import adjacency, distances
from eigenoptions.pipeline.envs.maze import move_table

OPERATORS = ["combinatorial", "normalized", "random_walk"]


@pytest.fixture(scope="module")
def two_rooms():
    """An 8 × 8 grid with a wall in column 4 and a door in row 3, and V = 0.9 ** (distance to (0, 7))."""
    floor = np.ones((8, 8), bool)
    floor[:, 4], floor[3, 4] = False, True
    moves = move_table(floor)
    return adjacency(moves), 0.9 ** distances(moves, np.array([6]))[:, 0]


def test_reference_errors(two_rooms):
    graph, values = two_rooms
    estimator = ProtoValueFunctions(40)
    basis = estimator.fit_transform(graph)
    assert len(basis) == 57
    assert estimator.eigenvalues_[1] == pytest.approx(0.023988, abs=1e-6)
    fits = [LeastSquaresValues().fit(basis[:, :k], values).predict(basis[:, :k]) for k in (1, 2, 5, 10, 20, 40)]
    errors = np.linalg.norm(fits - values, axis=1) / np.linalg.norm(values)
    assert errors == pytest.approx([0.3757, 0.2297, 0.0881, 0.0419, 0.0118, 0.0030], abs=6e-5)


@pytest.mark.parametrize("operator", OPERATORS)
def test_functions_are_eigenvectors_and_nystrom_reproduces_them(two_rooms, operator):
    graph = two_rooms[0].toarray()
    degrees = graph.sum(axis=1)
    matrix = {
        "combinatorial": np.diag(degrees) - graph,
        "normalized": np.eye(57) - graph / np.sqrt(np.outer(degrees, degrees)),
        "random_walk": np.eye(57) - graph / degrees[:, None],
    }[operator]
    estimator = ProtoValueFunctions(8, operator)
    basis = estimator.fit_transform(graph)
    assert np.allclose(estimator.eigenvalues_, np.sort(linalg.eigvals(matrix).real)[:8])
    assert np.allclose(matrix @ basis, basis * estimator.eigenvalues_)
    assert np.allclose(estimator.transform(graph[5:20]), basis[5:20])


def test_keeping_the_largest_coefficients_beats_keeping_the_first(two_rooms):
    graph, values = two_rooms
    basis = ProtoValueFunctions(57).fit_transform(graph)
    squares = (basis.T @ values) ** 2
    error = np.sum((LeastSquaresValues(keep=6).fit(basis, values).predict(basis) - values) ** 2)
    assert error == pytest.approx(np.sort(squares)[:-6].sum())
    assert error < squares[6:].sum()


def test_few_known_states_give_the_minimum_norm_answer(two_rooms):
    graph, values = two_rooms
    basis, known = ProtoValueFunctions(20).fit_transform(graph), [0, 9, 30, 50]
    expected = basis[known].T @ np.linalg.solve(basis[known] @ basis[known].T, values[known])
    assert np.allclose(LeastSquaresValues().fit(basis[known], values[known]).coef_, expected)


@pytest.mark.parametrize("graph", ["knn", "radius"])
def test_sampled_circle_gives_sines_at_new_points(graph):
    def circle(angle):
        return np.column_stack([np.cos(angle), np.sin(angle)])

    sampled, new = np.linspace(0, 2 * np.pi, 600, endpoint=False), np.random.default_rng(0).uniform(0, 6, 50)
    model = make_pipeline(ProtoValueFunctions(5, "random_walk", graph, radius=0.06), LeastSquaresValues())
    assert np.allclose(model.fit(circle(sampled), np.sin(2 * sampled)).predict(circle(new)), np.sin(2 * new), atol=0.03)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [ProtoValueFunctions(2, graph="knn", n_neighbors=3), LeastSquaresValues()])
def test_scikit_learn_conventions(estimator):
    check_estimator(estimator)


def test_policy_iteration_learns_the_optimal_four_rooms_policy(run_here):
    study = run_here("experiment=proto_values", "until=evaluate").metrics["proto_values"]["policy_iteration"]
    optimal = dict(zip(study["functions"], study["optimal_share"], strict=True))
    assert optimal[8] < 1
    assert optimal[48] == optimal[104] == 1
