"""Settings that cannot work together, found before any long work. What one part needs is checked by that part."""

from itertools import pairwise

from ..conf.schema import Config
from ..models.errors import require
from .config import flatten
from .envs.maze import Maze
from .identity import unread
from .memory import require_memory
from .parts.assembly import Parts
from .parts.behaviors import DQN_STATES, network_takes

DIFFUSION_STATES = 250_000
STUDY_STATES = 10_000


def check_settings(config: Config) -> None:
    values = flatten(config.model_dump(mode="json"))
    for key, reason in unread(config).items():
        # Null, zero and an empty list ask for nothing.
        asked = any(value not in (None, 0, []) for name, value in values.items() if f"{name}.".startswith(f"{key}."))
        require(not (asked and config.gives(key)), f"{key} would have no effect here: {reason}.")
    require(
        config.objective is None or config.until in ("evaluate", "report"),
        "objective is a metric, so it needs until=evaluate or until=report.",
    )


def check_parts(config: Config, parts: Parts) -> None:
    require(config.evaluate.score_frames >= parts.world.frame_skip, "evaluate.score_frames is less than one step.")
    if config.cycles != 1:
        _check_cycles(config, parts)
    if config.evaluate.studies:
        _check_studies(config, parts)
    if config.evaluate.downstream.frames:
        _check_downstream(config, parts)
    if config.device == "cuda":
        from .behaviors.device import choose_device

        choose_device(config.device)
    require_memory(config, parts)


def _check_cycles(config: Config, parts: Parts) -> None:
    purposes, explore, first = config.purposes, config.explore, config.collect.frames * parts.data.played
    require(purposes.count or purposes.vectors, "With cycles > 1, purposes.count must be a number.")
    require(
        not purposes.vectors or parts.discoverer.features.fixed,
        "purposes.vectors need features that stay the same, and these are fitted again in each cycle.",
    )
    require(
        config.collect.data or config.collect.policy != "exhaustive",
        "cycles > 1 explores from the start state; use collect.policy=random.",
    )
    require(
        explore.frames > first,
        f"explore.frames={explore.frames} must be more than collect.frames={first}, which it includes.",
    )
    ends = [(first, 1), *explore.stops, (explore.frames, config.cycles)]
    require(
        all(a[0] < b[0] and fewer_cycles(a[1], b[1]) for a, b in pairwise(ends)),
        "explore.stops must rise in frames and in cycles, and lie before the run's end.",
    )


def fewer_cycles(cycles: int | None, later: int | None) -> bool:
    """Cycles that are not counted follow the frames."""
    return cycles is None or later is None or cycles < later


def _check_studies(config: Config, parts: Parts) -> None:
    studies, world = set(config.evaluate.studies), parts.world
    require(
        isinstance(world, Maze) and parts.behavior.plans,
        "evaluate.studies need env=maze and behavior=value_iteration; set evaluate.studies=[] for others.",
    )
    assert isinstance(world, Maze)
    require(
        not {"q_learning", "proto_values"} & studies or world.layout.goal is not None,
        f"The q_learning and proto_values studies need a goal, and {world.name} has no G.",
    )
    require(
        "diffusion_time" not in studies or world.state_count <= DIFFUSION_STATES,
        f"Diffusion time is limited to {DIFFUSION_STATES:,} states; set evaluate.studies=[] for this maze.",
    )
    require(
        studies == {"diffusion_time"} or world.state_count <= STUDY_STATES,
        f"Studies other than diffusion_time are limited to {STUDY_STATES:,} states.",
    )


def _check_downstream(config: Config, parts: Parts) -> None:
    discovery = config.explore.frames if config.cycles != 1 else config.collect.frames + parts.behavior.frames
    require(
        parts.data.played,
        "evaluate.downstream learns from rewards, so its data must be played: use collect.policy=random.",
    )
    require(
        config.evaluate.downstream.frames > discovery,
        f"evaluate.downstream.frames must be more than the {discovery:,} that discovery may take.",
    )
    require(
        not parts.behavior.looks_ahead and network_takes(parts.world),
        f"evaluate.downstream needs options that act without look-ahead, and at most {DQN_STATES:,} states.",
    )
    require(
        config.replay_steps is None,
        "evaluate.downstream learns from all the play that it pays for; use replay_steps=null.",
    )
