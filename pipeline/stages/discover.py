"""Discover: φ, the matrix T, and its singular vectors."""

from dataclasses import replace

import hydra.utils
import numpy as np
from hydra.errors import InstantiationException

from ...conf.schema import CellFeatures, Config, CustomFeatures, FeaturesConfig, ProtoValueFeatures, PurposesConfig
from ...models.errors import InputError
from ...models.features.maps import Features, Tabular, UserFeatures
from ...models.purposes.differences import covariance, difference_rows, distinct_edges, distinct_sources
from ...models.purposes.frontier import eigenvectors_needed, frontier_purposes
from ...models.purposes.spectrum import feature_purposes, graph_purposes
from ...models.ram.cells import Cells
from ...models.transitions import NO_ACTION, Transitions
from ..artifacts import Discovery
from ..envs.base import World


def discover(
    transitions: Transitions,
    world: World,
    settings: Config,
    rng: np.random.Generator,
    *,
    previous: Features | None = None,
    beyond_rank: bool = False,
) -> Discovery:
    """`previous` is the last cycle's φ.

    `beyond_rank` lets a control draw as many random directions as `as_published` has vectors.
    """
    config = settings.purposes
    if isinstance(settings.features, CellFeatures):
        cells, state = _find_cells(settings.features, previous, transitions, config.ignore_bytes)
        return _discover_on_graph(transitions, cells, state, config, rng)
    transitions = transitions.without_bytes(config.ignore_bytes)
    features = _fit_features(settings.features, previous or world.features, transitions.states, rng)
    if isinstance(features, Tabular):
        return _discover_on_graph(transitions, features, features.index(transitions.states), config, rng)
    states, sources = transitions.states, distinct_sources(transitions, features, settings.collect.rows, rng)
    _require_change(len(sources))
    rows = difference_rows(states, sources, features)
    normalized = config.laplacian == "normalized"
    spread = covariance(states[np.append(sources, sources + 1)], features) if normalized else None
    purposes = feature_purposes(rows, config.count, config.select, rng, spread, config.at_most, beyond_rank)
    return Discovery(features, rows, purposes)


def _discover_on_graph(
    transitions: Transitions, features: Tabular, state: np.ndarray, config: PurposesConfig, rng: np.random.Generator
) -> Discovery:
    """T has every edge that was seen, since a sample of them would cut the graph into pieces."""
    acted = transitions.steps["action"][:-1] != NO_ACTION
    rows = distinct_edges(state[:-1][acted], state[1:][acted], features.size)
    _require_change(rows.nnz)
    normalized = config.laplacian == "normalized"
    if config.rarity is None or config.count is None:
        purposes = graph_purposes(rows, config.count, config.select, rng, normalized, config.at_most)
        return Discovery(features, rows, purposes)
    eigenpurposes = graph_purposes(rows, eigenvectors_needed(config.count), config.select, rng, normalized)
    if isinstance(features, Cells):
        from ...models.ram.cell_counts import familiarity

        visits = familiarity(features, transitions.states, state)
    else:
        visits = np.bincount(state, minlength=features.size)
    degrees = np.bincount(rows.indices, minlength=features.size)
    return Discovery(features, rows, frontier_purposes(eigenpurposes, degrees, visits, config.count, config.rarity))


def _require_change(entries: int) -> None:
    if not entries:
        raise InputError("The features never changed, so T has rank 0. Collect more frames.")


def _find_cells(
    config: CellFeatures, previous: Features | None, transitions: Transitions, hidden: tuple[int, ...]
) -> tuple[Cells, np.ndarray]:
    """The cells, and the cell of each state."""
    # These load Numba, which takes half a second.
    from ...models.ram.cell_counts import cells_in
    from ...models.ram.roles import ADDRESSES, context_bytes, coordinate_bytes

    # Coordinates are found once, in random play: later actions depend on the state, and so on everything.
    found = previous.coordinates if isinstance(previous, Cells) else coordinate_bytes(transitions.without_bytes(hidden))
    _require_change(len(np.setdiff1d(found, hidden)))
    places, place = cells_in(transitions.states, Cells.unseen(found, config.width))
    if not config.context:
        return places, place
    room, progress = context_bytes(transitions, found, place, np.setdiff1d(ADDRESSES, hidden))
    return cells_in(transitions.states, places, room=room, context=progress)


def _fit_features(config: FeaturesConfig, previous: Features, states: np.ndarray, rng: np.random.Generator) -> Features:
    if isinstance(config, ProtoValueFeatures):
        from ...models.proto_values import ProtoValueFunctions, fit_basis

        graph = ProtoValueFunctions(config.functions + 1, "random_walk", config.graph, config.neighbors, config.radius)
        return fit_basis(rng.permutation(np.unique(states, axis=0))[: config.samples], graph)
    return user_features(config) if isinstance(config, CustomFeatures) else previous


def user_features(config: CustomFeatures) -> UserFeatures:
    try:
        return UserFeatures(hydra.utils.instantiate(config.model_extra, _convert_="all"))
    except InstantiationException as error:
        raise InputError(f"Cannot build features._target_: {error.__cause__ or error}") from error


def with_user_features(discovery: Discovery, config: Config) -> Discovery:
    """A stored discovery lacks the user's feature map; the present command names it again."""
    features = discovery.features
    if isinstance(config.features, CustomFeatures) and isinstance(features, UserFeatures) and not features.function:
        return replace(discovery, features=user_features(config.features))
    return discovery
