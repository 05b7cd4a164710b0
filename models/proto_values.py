"""Proto-value functions (Mahadevan, 2005) as scikit-learn estimators."""

from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .errors import InputError
from .features.nystrom import Neighborhoods, Operator, ProtoValueBasis, extend
from .purposes.graph import laplacian_eigenpairs
from .purposes.spectrum import with_fixed_sign

MAX_EDGES = 30_000_000


class ProtoValueFunctions(TransformerMixin, BaseEstimator):
    """The smoothest eigenvectors of a graph over states, as a basis for value functions.

    With `graph="precomputed"`, `fit` takes the adjacency matrix and `transform` its rows for new states. With
    `"knn"` or `"radius"` both take states as points.

    Fitted attributes: `embedding_` [states, n_components], and `eigenvalues_`, ascending. For the random walk
    D⁻¹A they are those of I − D⁻¹A.
    """

    def __init__(
        self,
        n_components: int = 20,
        operator: Operator = "combinatorial",
        graph: Literal["precomputed", "knn", "radius"] = "precomputed",
        n_neighbors: int = 10,
        radius: float = 1.0,
    ) -> None:
        self.n_components = n_components
        self.operator = operator
        self.graph = graph
        self.n_neighbors = n_neighbors
        self.radius = radius

    def fit(self, X: Any, y: None = None) -> Self:
        if self.operator not in ("combinatorial", "normalized", "random_walk"):
            raise InputError(f"operator={self.operator!r} is not combinatorial, normalized or random_walk.")
        if self.graph not in ("precomputed", "knn", "radius"):
            raise InputError(f"graph={self.graph!r} is not precomputed, knn or radius.")
        X = self._validated(X, reset=True)
        if not 1 <= self.n_components <= X.shape[0]:
            raise InputError(f"n_components={self.n_components} must be between 1 and the {X.shape[0]} states.")
        adjacency = self._adjacency(X)
        degrees = adjacency.sum(axis=1)
        if (degrees == adjacency.diagonal()).any():
            raise InputError(f"State {(degrees == adjacency.diagonal()).argmax()} has no edge to another state.")

        self.eigenvalues_, vectors = laplacian_eigenpairs(
            sparse.csr_array(sparse.diags_array(degrees) - adjacency),
            self.n_components,
            degrees=None if self.operator == "combinatorial" else degrees,
            keep_null=True,
            # Beyond two dimensions a graph's factors fill in, and its spectrum has wide gaps anyway.
            factorize=self.graph == "precomputed" or X.shape[1] <= 2,
        )
        vectors, root = with_fixed_sign(vectors).T, np.sqrt(degrees)[:, None]
        self.functions_ = vectors if self.operator == "combinatorial" else vectors / root
        self.embedding_ = vectors if self.operator == "normalized" else self.functions_
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The basis at any states, by Nyström extension."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        affinity = sparse.csr_array(X) if self.graph == "precomputed" else self.neighborhoods_.affinity(X)
        return extend(affinity, self.functions_, self.eigenvalues_, self.operator)

    def fit_transform(self, X: Any, y: None = None, **_: Any) -> np.ndarray:
        self.fit(X)
        return self.embedding_ if self.graph == "precomputed" else self.transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = self.graph == "precomputed"
        return tags

    def _validated(self, X: Any, reset: bool) -> Any:
        accepted = "csr" if self.graph == "precomputed" else False
        return validate_data(self, X, reset=reset, accept_sparse=accepted, dtype=float, ensure_min_samples=1 + reset)

    def _adjacency(self, X: Any) -> sparse.csr_array:
        if self.graph == "precomputed":
            adjacency = sparse.csr_array(X)
            if X.shape[0] != X.shape[1] or abs(adjacency - adjacency.T).max() > 1e-12 or adjacency.min() < 0:
                raise InputError("An adjacency matrix must be square, symmetric and non-negative.")
            return adjacency
        self.neighborhoods_ = Neighborhoods(X, self.n_neighbors, self.radius if self.graph == "radius" else None)
        edges = self.neighborhoods_.affinity(X[:: len(X) // 100 + 1]).sum(axis=1).mean() * len(X)
        if edges > MAX_EDGES:
            raise InputError(f"The graph would have about {edges:,.0f} edges, over the limit of {MAX_EDGES:,}.")
        return self.neighborhoods_.affinity()


class LeastSquaresValues(RegressorMixin, BaseEstimator):
    """Fits a value function on a basis, from the states where it is known.

    With fewer states than functions, `coef_` is the solution of minimum norm. With `keep=k`, only the k
    coefficients of the largest magnitude stay.
    """

    def __init__(self, keep: int | None = None) -> None:
        self.keep = keep

    def fit(self, X: Any, y: Any) -> Self:
        if self.keep is not None and self.keep < 1:
            raise InputError(f"keep={self.keep} must be at least 1.")
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.coef_ = np.linalg.lstsq(X, y)[0]
        self.coef_[np.argsort(-np.abs(self.coef_), kind="stable")[self.keep or len(self.coef_) :]] = 0
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_


def fit_basis(states: np.ndarray, estimator: ProtoValueFunctions) -> ProtoValueBasis:
    """A storable feature map from a random-walk estimator and distinct sampled states."""
    mean, deviation = states.mean(axis=0), states.std(axis=0)
    deviation[deviation == 0] = 1
    estimator.fit((states - mean) / deviation)
    # The first function is constant, so it is no direction to move in.
    functions = estimator.functions_[:, 1:] * np.sqrt(len(states))
    return ProtoValueBasis(mean, deviation, estimator.neighborhoods_, functions, estimator.eigenvalues_[1:])
