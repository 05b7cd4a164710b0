"""Refuses a run that cannot fit, from a rough sum of the sizes that grow with its settings."""

from itertools import pairwise

import psutil

from ..conf.schema import Config, CustomFeatures, DQNConfig, ProtoValueFeatures
from ..models.errors import InputError
from ..models.features.maps import OneHot
from ..models.transitions import STEP
from .envs.base import World
from .rollout.trace import NOTE

RAM_BITS = 1024
VISIT_BYTES = 50  # of a step in a coverage timeline, while it is sorted
BITS_ROW_BYTES = 600  # of a row of T on RAM bits, while it is stacked


def require_memory(config: Config, world: World) -> None:
    needs, available = memory_needed(config, world), psutil.virtual_memory().total
    if sum(needs.values()) > available:
        raise InputError(
            f"This run would need about {sum(needs.values()) / 2**30:,.1f} GiB, and the machine has "
            f"{available / 2**30:.1f}. Most is for {max(needs, key=needs.__getitem__)}."
        )


def memory_needed(config: Config, world: World) -> dict[str, int]:
    """Bytes, by what they hold."""
    behavior, evaluate, skip, actions = config.behavior, config.evaluate, world.frame_skip, len(world.action_names)
    states = world.features.size if isinstance(world.features, OneHot) else 0
    observation_bytes, inputs, features = _widths(config, world)
    # Resuming holds the play twice for a moment.
    step_bytes = 2 * (observation_bytes + STEP.itemsize + NOTE.itemsize)
    count = min(config.purposes.count or config.purposes.at_most or features, features)

    budget = config.collect.frames // skip
    # Collection ends early once it has its rows, which takes a few steps for each.
    first = 4 * states if config.collect.policy == "exhaustive" else min(budget, 4 * (config.collect.rows or budget))
    if config.cycles > 1:
        later = (config.explore.frames - config.collect.frames) // skip
    else:
        later = behavior.frames // skip if isinstance(behavior, DQNConfig) else 0
    stored = first + min(later, config.replay_steps or later)
    needs = {
        "the stored play: ask for fewer frames or rows, or set replay_steps": step_bytes * stored + VISIT_BYTES * later,
        "the purposes: lower purposes.count": 200 * count * states,
    }
    if not states and config.features.kind != "cells":
        row_bytes = BITS_ROW_BYTES if config.env.kind == "atari" and config.features.kind == "native" else 24 * features
        rows = min(config.collect.rows or stored, stored)
        needs[f"T and TᵀT on {features:,} features: use fewer, or fewer rows"] = row_bytes * rows + 32 * features**2
    if isinstance(behavior, DQNConfig):
        widths = [inputs, *behavior.hidden]
        trunk = sum(a * b for a, b in pairwise(widths)) + 4 * behavior.batch_size * sum(widths)
        heads = 2 * count * actions * (widths[-1] + behavior.batch_size)
        trunks = 1 if behavior.shared_trunk else 2 * count
        needs["the network: lower behavior.hidden, its batch_size or purposes.count"] = 32 * (trunk * trunks + heads)
    if config.until in ("evaluate", "report"):
        policies = min(2 * count, evaluate.detailed or 2 * count) + actions + 1
        # Most options end long before the horizon.
        runs = evaluate.starts * evaluate.horizon * (actions + 1) + policies * (evaluate.score_frames // skip)
        needs["evaluation: lower the sizes under evaluate"] = (
            step_bytes * (runs + evaluate.downstream.frames // skip)
            + VISIT_BYTES * evaluate.seeds * evaluate.frames // skip
        )
    return needs


def _widths(config: Config, world: World) -> tuple[int, int, int]:
    """The bytes of an observation, the network's inputs, and the features. A user's feature map is tried here."""
    if config.env.kind == "atari" and not isinstance(config.features, CustomFeatures):
        return RAM_BITS // 8, RAM_BITS, RAM_BITS
    game = world.make_game()
    game.reset(0)
    obs = game.obs[None]
    inputs = features = world.features(obs).shape[1] if not isinstance(world.features, OneHot) else world.features.size
    if isinstance(config.features, ProtoValueFeatures):
        features = config.features.functions
    if isinstance(config.features, CustomFeatures):
        from .stages.discover import user_features

        features = user_features(config.features)(obs).shape[1]
    return obs.nbytes, inputs, features
