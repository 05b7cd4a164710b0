"""Discovery: from transitions to purposes, by one of our methods or by a user's."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ...conf.schema import PurposesConfig
from ...models import arrays
from ...models.errors import InputError, require
from ...models.features.maps import Features, RamBits, Tabular
from ...models.purposes.base import PurposeMethod, Purposes
from ...models.purposes.differences import fingerprints, stack_rows
from ...models.purposes.frontier import visits_of
from ...models.purposes.neural import NeuralLaplacian, NeuralPotentials
from ...models.purposes.spectrum import Selection
from ...models.purposes.successor import Successor
from ...models.purposes.svd import SingularVectors
from ...models.transitions import Transitions
from ...models.user_function import UserFunction
from ..seeds import draw_seed, seeded_globals
from .features import FeatureMap
from .user_code import Inherited, UserCode

SELECT, VECTORS = "purposes.select", "purposes.vectors"
SUCCESSORS = {"successor": Successor, "neural": NeuralLaplacian}
RAM_BITS = 1024


@dataclass(frozen=True)
class Discoverer:
    features: FeatureMap
    method: Method
    config: PurposesConfig
    rows: int | None  # the most rows of T

    def discover(
        self, transitions: Transitions, rng: np.random.Generator, previous: Purposes | None = None
    ) -> Purposes:
        """`previous` are the last cycle's purposes."""
        hidden = list(self.config.ignore_bytes)
        transitions = transitions.without_bytes(hidden)
        features = self.features.fit(transitions, previous and previous.features, rng)
        purposes = self.method.find(transitions, features, self.config.count, rng)
        if purposes.vectors is not None and purposes.rows is None:
            purposes = replace(purposes, rows=stack_rows(transitions, features, self.rows, rng)[0])
        if hidden and purposes.vectors is not None and isinstance(features, RamBits):
            purposes = replace(purposes, vectors=purposes.vectors * ~np.isin(np.arange(RAM_BITS) // 8, hidden))
        return replace(purposes, hidden=hidden)

    def revive(self, stored: Purposes, play: Callable[[], Transitions]) -> Purposes:
        """Purposes from a run's files, with the user's code that those lack. `play` is the run's, in order."""
        purposes = replace(stored, features=self.features.revive(stored.features))
        return self.method.revive(purposes, lambda: play().without_bytes(stored.hidden))

    def control(self, count: int) -> Discoverer:
        """The same, with random directions in place of the method's purposes."""
        method = Spectral(
            replace(self.method.nearest_spectral(self.config, self.rows), select="random", beyond_rank=True)
        )
        return replace(self, method=method, config=self.config.model_copy(update={"count": count}))

    def on_counts(self) -> Discoverer:
        """The same, with one purpose that knows nothing but visits."""
        assert self.config.rarity is not None
        return replace(self, method=Counts(self.config.rarity), config=self.config.model_copy(update={"count": 1}))

    def row_keys(self, transitions: Transitions, rng: np.random.Generator) -> np.ndarray:
        """A number for the row of T that each transition gives, and 0 for a row of zeros."""
        transitions = transitions.without_bytes(self.config.ignore_bytes)
        return fingerprints(transitions, self.features.fit(transitions, None, rng))

    @property
    def most_purposes(self) -> int | None:
        return self.config.count or self.config.at_most or self.features.width

    def fingerprints(self) -> dict[str, str]:
        return self.method.fingerprints()


def discoverer(
    config: PurposesConfig, features: FeatureMap, rows: int | None, inherited: Inherited, own: Any = None
) -> Discoverer:
    """`own` is a method that the caller has built."""
    method: Method
    if own is not None:
        method = Fitted(lambda: own, SELECT, config.at_most)
    elif config.vectors is not None:
        method = GivenVectors(Path(config.vectors).expanduser(), config.count, features, inherited)
    elif config.select in get_args(Selection):
        _check_spectral(config, features)
        method = Spectral(singular_vectors(config, rows))
    elif config.select in SUCCESSORS:
        try:
            built = SUCCESSORS[config.select](**config.kwargs)
        except TypeError as error:
            raise InputError(f"purposes.kwargs={config.kwargs} do not suit {config.select}: {error}.") from error
        method = Fitted(lambda: built, config.select, config.at_most)
    else:
        choices = ", ".join([*get_args(Selection), *SUCCESSORS])
        method = UserMethod(UserCode(SELECT, config.select, inherited, config.kwargs, choices), config.at_most)
    return Discoverer(features, method, config, rows)


def singular_vectors(config: PurposesConfig, rows: int | None) -> SingularVectors:
    select: Any = config.select
    return SingularVectors(
        select, config.laplacian == "normalized", rows, config.at_most, config.rarity, steered=config.steered
    )


def _check_spectral(config: PurposesConfig, features: FeatureMap) -> None:
    require(
        not features.ram_bits or (config.count or 0) <= RAM_BITS,
        f"purposes.count={config.count} is more than the rank of T, which is at most {RAM_BITS}.",
    )
    require(
        config.select != "as_published" or features.ram_bits, "purposes.select=as_published needs Atari's RAM bits."
    )
    require(
        config.rarity is None
        or (features.one_hot and config.count and (config.signs, config.laplacian) == ("positive", "normalized")),
        "purposes.rarity needs one-hot features, a count, purposes.signs=positive and the normalized Laplacian.",
    )


class Method(ABC):
    @abstractmethod
    def find(
        self, transitions: Transitions, features: Features, count: int | None, rng: np.random.Generator
    ) -> Purposes: ...

    def revive(self, stored: Purposes, play: Callable[[], Transitions]) -> Purposes:
        function = stored.function
        if isinstance(function, NeuralPotentials):
            # Its inputs are φ, which may be the user's.
            inputs = replace(function.inputs, encoding=stored.features)
            return replace(stored, function=replace(function, inputs=inputs))
        return stored

    def nearest_spectral(self, config: PurposesConfig, rows: int | None) -> SingularVectors:
        """The settings with which the control draws its directions."""
        return SingularVectors(normalized=config.laplacian == "normalized", rows=rows)

    def fingerprints(self) -> dict[str, str]:
        return {}


@dataclass(frozen=True)
class Spectral(Method):
    method: SingularVectors

    def find(
        self, transitions: Transitions, features: Features, count: int | None, rng: np.random.Generator
    ) -> Purposes:
        return self.method.fit(transitions, features, count, rng)

    def nearest_spectral(self, config: PurposesConfig, rows: int | None) -> SingularVectors:
        return self.method


@dataclass(frozen=True)
class Counts(Method):
    rarity: float

    def find(
        self, transitions: Transitions, features: Features, count: int | None, rng: np.random.Generator
    ) -> Purposes:
        assert isinstance(features, Tabular)
        vector = visits_of(transitions, features) ** -self.rarity
        return Purposes(features, 1, vector[None] / vector.max())


class Fitted(Method):
    """Any class with `fit(transitions, features, count, rng)`."""

    def __init__(self, build: Callable[[], PurposeMethod], name: str, at_most: int | None) -> None:
        self._build, self._name, self._at_most = build, name, at_most
        self._latest: UserFunction | None = None

    def find(
        self, transitions: Transitions, features: Features, count: int | None, rng: np.random.Generator
    ) -> Purposes:
        # From a generator of its own, so that every method gets the same sample of rows.
        purposes = self._fit(transitions, features, count, draw_seed(rng.spawn(1)[0]))
        require(
            count in (None, purposes.count),
            f"{self._name} gave {purposes.count} purposes, but purposes.count is {count}.",
        )
        return purposes

    def _fit(self, transitions: Transitions, features: Features, count: int | None, seed: int) -> Purposes:
        width = _width(features, transitions)
        count = count or min(self._at_most or width, width)
        with seeded_globals(seed):
            own = Transitions(transitions.states.copy(), transitions.steps.copy())
            found = self._build().fit(own, features, count, np.random.default_rng(seed))
        if isinstance(found, Purposes):
            if found.function is None:
                return found
            found = found.function
        if isinstance(found, NeuralPotentials):
            return Purposes(features, count, function=found)
        if not callable(found):
            require(found is not None, f"The fit of {self._name} must return vectors or a function, not None.")
            vectors = checked_vectors(found, width, f"The vectors of {self._name}")
            return Purposes(features, len(vectors), vectors)
        self._latest = function = UserFunction.fitted(SELECT, seed, transitions.states, found)
        shape = np.shape(function.sample)  # pyright: ignore[reportCallIssue, reportArgumentType]
        require(len(shape) <= 2, f"The function of {self._name} must give [n, count], but gave {list(shape)}.")
        return Purposes(features, int(np.prod(shape[1:])), function=function)

    def revive(self, stored: Purposes, play: Callable[[], Transitions]) -> Purposes:
        function = stored.function
        if not isinstance(function, UserFunction) or function.function:
            return super().revive(stored, play)
        if self._latest is None or self._latest.seed != function.seed:
            self._fit(play().first(function.states), stored.features, stored.count, function.seed)
        assert self._latest is not None
        function.require_same(self._latest)
        return replace(stored, function=self._latest)


class UserMethod(Fitted):
    def __init__(self, code: UserCode, at_most: int | None) -> None:
        super().__init__(lambda: code.build(needs="fit"), code.name, at_most)
        self._code = code
        if not code.is_withheld:
            code.load()
            with seeded_globals(0):
                code.build(needs="fit")

    def fingerprints(self) -> dict[str, str]:
        return self._code.fingerprints()


class GivenVectors(Method):
    def __init__(self, path: Path, count: int | None, features: FeatureMap, inherited: Inherited) -> None:
        self._path, self._count, self._width = path, count, features.width
        self._stored = inherited.fingerprints.get(VECTORS) if VECTORS in inherited.keys and not path.exists() else None

    @cached_property
    def _vectors(self) -> np.ndarray:
        name = f"{VECTORS}={self._path}"
        try:
            loaded = np.load(self._path, allow_pickle=False)
        except (OSError, ValueError, EOFError) as error:
            reason = getattr(error, "strerror", None) or "it is not an array of numbers that numpy.save wrote"
            raise InputError(f"Cannot read {name}: {reason}.") from error
        require(isinstance(loaded, np.ndarray), f"{name} holds several arrays. Save one with numpy.save.")
        vectors = checked_vectors(loaded, self._width, name)
        require(
            self._count in (None, len(vectors)),
            f"{name} has {len(vectors)} vectors, which are used as given, but purposes.count is {self._count}.",
        )
        return vectors

    def find(
        self, transitions: Transitions, features: Features, count: int | None, rng: np.random.Generator
    ) -> Purposes:
        vectors = checked_vectors(self._vectors, _width(features, transitions), f"{VECTORS}={self._path}")
        return Purposes(features, len(vectors), vectors)

    def fingerprints(self) -> dict[str, str]:
        return {VECTORS: self._stored or hashlib.sha256(self._vectors.tobytes()).hexdigest()}


def checked_vectors(values: Any, width: int | None, name: str) -> np.ndarray:
    values = values.detach().cpu() if hasattr(values, "detach") else values
    vectors = np.ascontiguousarray(np.atleast_2d(arrays.finite(values, name)), np.float64)
    turned = " Transpose it." if vectors.shape[0] == width else ""
    require(
        vectors.ndim == 2 and vectors.size and width in (None, vectors.shape[1]),
        f"{name} must be [count, {width or 'features'}], but the shape is {list(np.shape(values))}.{turned}",
    )
    return vectors


def _width(features: Features, transitions: Transitions) -> int:
    return features.size if isinstance(features, Tabular) else features(transitions.states[:1]).shape[1]
