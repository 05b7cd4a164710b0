"""Discover: φ, the matrix T, and its singular vectors."""

from dataclasses import replace

import hydra.utils
import numpy as np
from hydra.errors import InstantiationException

from ...conf.schema import CellFeatures, Config, CustomFeatures, FeaturesConfig
from ...models.cells import find_cells
from ...models.differences import covariance, difference_rows, distinct_sources
from ...models.errors import InputError
from ...models.features import Features, Tabular, UserFeatures
from ...models.spectrum import feature_purposes, graph_purposes
from ...models.transitions import Transitions
from ..artifacts import Discovery
from ..envs.base import World


def discover(
    transitions: Transitions, world: World, settings: Config, rng: np.random.Generator, beyond_rank: bool = False
) -> Discovery:
    """`beyond_rank` lets a control draw as many random directions as `as_published` has vectors."""
    config, row_limit = settings.purposes, settings.collect.rows
    if config.ignore_bytes:
        transitions = Transitions(transitions.states.copy(), transitions.steps)
        transitions.states[:, list(config.ignore_bytes)] = 0
    features = fit_features(settings.features, world.features, transitions)
    states = transitions.states
    # A sample of a graph's edges would cut it into pieces.
    sources = distinct_sources(transitions, features, None if isinstance(features, Tabular) else row_limit, rng)
    if not len(sources):
        raise InputError("The features never changed, so T has rank 0. Collect more frames.")
    rows, normalized = difference_rows(states, sources, features), config.laplacian == "normalized"
    if isinstance(features, Tabular):
        return Discovery(features, rows, graph_purposes(rows, config.count, config.select, rng, normalized))
    spread = covariance(states[np.append(sources, sources + 1)], features) if normalized else None
    purposes = feature_purposes(rows, config.count, config.select, rng, spread, beyond_rank)
    return Discovery(features, rows, purposes)


def fit_features(config: FeaturesConfig, native: Features, transitions: Transitions) -> Features:
    if isinstance(config, CellFeatures):
        return find_cells(transitions, config.width, config.context)
    if isinstance(config, CustomFeatures):
        return user_features(config)
    return native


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
