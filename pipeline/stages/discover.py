"""Discover: φ, the matrix T, and its singular vectors."""

from dataclasses import replace

import hydra.utils
import numpy as np
from hydra.errors import InstantiationException

from ...conf.schema import (
    CellFeatures,
    Config,
    CustomFeatures,
    FeaturesConfig,
    ProtoValueFeatures,
    PurposesConfig,
)
from ...models.cells import Cells
from ...models.differences import covariance, difference_rows, distinct_edges, distinct_sources
from ...models.errors import InputError
from ...models.features import Features, Tabular, UserFeatures
from ...models.frontier import eigenvectors_needed, frontier_purposes
from ...models.ram_roles import context_bytes, coordinate_bytes
from ...models.spectrum import feature_purposes, graph_purposes
from ...models.transitions import Transitions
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
    transitions = transitions.without_bytes(config.ignore_bytes)
    features = _fit_features(settings.features, previous or world.features, transitions, rng)
    if isinstance(features, Tabular):
        return _discover_on_graph(transitions, features, config, rng)
    states, sources = transitions.states, distinct_sources(transitions, features, settings.collect.rows, rng)
    _require_change(len(sources))
    rows = difference_rows(states, sources, features)
    normalized = config.laplacian == "normalized"
    spread = covariance(states[np.append(sources, sources + 1)], features) if normalized else None
    purposes = feature_purposes(rows, config.count, config.select, rng, spread, config.at_most, beyond_rank)
    return Discovery(features, rows, purposes)


def _discover_on_graph(
    transitions: Transitions, features: Tabular, config: PurposesConfig, rng: np.random.Generator
) -> Discovery:
    """T has every edge that was seen, since a sample of them would cut the graph into pieces."""
    state = features.index(transitions.states)
    rows = distinct_edges(state[transitions.sources], state[transitions.sources + 1], features.size)
    _require_change(rows.nnz)
    normalized = config.laplacian == "normalized"
    if config.rarity is None or config.count is None:
        purposes = graph_purposes(rows, config.count, config.select, rng, normalized, config.at_most)
        return Discovery(features, rows, purposes)
    eigenpurposes = graph_purposes(rows, eigenvectors_needed(config.count), config.select, rng, normalized)
    degrees, visits = (np.bincount(index, minlength=features.size) for index in (rows.indices, state))
    if isinstance(features, Cells):
        visits = features.familiarity(transitions.states, state)
    return Discovery(features, rows, frontier_purposes(eigenpurposes, degrees, visits, config.count, config.rarity))


def _require_change(entries: int) -> None:
    if not entries:
        raise InputError("The features never changed, so T has rank 0. Collect more frames.")


def _fit_features(
    config: FeaturesConfig, previous: Features, transitions: Transitions, rng: np.random.Generator
) -> Features:
    states = transitions.states
    if isinstance(config, CellFeatures):
        # Coordinates are found once, in random play: later actions depend on the state, and so on everything.
        coordinates = previous.coordinates if isinstance(previous, Cells) else coordinate_bytes(transitions)
        places = Cells.unseen(coordinates, config.width).seen_in(states)
        if not config.context:
            return places
        room, progress = context_bytes(transitions, coordinates, places.index(states))
        return places.seen_in(states, room=room, context=progress)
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
