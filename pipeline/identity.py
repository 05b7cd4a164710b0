"""What makes two runs the same: the settings that their stages read, and the user's code that they run."""

from typing import Any, get_args

from ..conf.schema import Config, Stage
from ..models.purposes.spectrum import Selection
from .config import flatten
from .naming import digest

SPECTRAL = get_args(Selection)
READ_FIRST_BY = {
    "collect": ("seed", "games", "env", "collect"),
    "discover": ("features", "purposes"),
    "train": ("behavior", "cycles", "replay_steps", "explore"),
    "evaluate": ("evaluate",),
    "report": ("report", "name"),
}


def stage_hashes(config: Config, checksum: str, code: dict[str, str]) -> dict[str, str]:
    """Each covers what its stage reads, and the hash before it. `code` has fingerprints, by their setting."""
    inputs = settings_read(config) | {f"{key}.code": value for key, value in code.items()}
    early = {
        # Rows of T are counted while collecting, and forgotten play leaves only its cells.
        "collect": ("features", "purposes.ignore_bytes")
        if inputs.get("collect.rows") and not config.collect.data
        else (),
        "train": ("evaluate.cell",) if inputs.get("replay_steps") else (),
    }
    hashes, previous = {}, checksum
    for stage in get_args(Stage):
        read = {key: value for key, value in inputs.items() if _under(key, READ_FIRST_BY[stage] + early.get(stage, ()))}
        hashes[stage] = previous = digest(previous, read)
    return hashes


def settings_read(config: Config) -> dict[str, Any]:
    ignored = tuple(unread(config))
    return {key: value for key, value in flatten(config.model_dump(mode="json")).items() if not _under(key, ignored)}


def unread(config: Config) -> dict[str, str]:
    """The keys that have no effect with these settings, and why."""
    flat, purposes, studies = flatten(config.model_dump()), config.purposes, set(config.evaluate.studies)
    downstream = [key for key in flat if key.startswith("evaluate.downstream.") and not key.endswith(".frames")]
    rules = [
        (["explore.frames", "explore.stops"], config.cycles == 1, "it is the budget of cycles > 1"),
        (["explore.cycle_frames"], config.cycles, "it is for cycles=null"),
        (
            ["behavior.contexts", "behavior.timing"],
            config.behavior.kind == "value_iteration" and not flat["behavior.motion"],
            "it is for behavior.motion=true",
        ),
        (
            ["features.progress"],
            config.features.kind == "cells" and not flat["features.context"],
            "it is for features.context=true",
        ),
        (
            ["behavior.frames"],
            config.cycles != 1 and config.behavior.kind == "dqn",
            "with cycles > 1, the budget is explore.frames",
        ),
        (["collect.policy", "collect.frames"], config.collect.data, "collect.data takes the place of playing"),
        (
            ["collect.rows", "collect.frames"],
            config.collect.policy == "exhaustive" and not config.collect.data,
            "collect.policy=exhaustive takes every move once; collect.policy=random plays",
        ),
        (["purposes.at_most"], purposes.count, "it limits purposes.count=all"),
        (
            ["purposes.select", "purposes.kwargs", "purposes.at_most", "purposes.rarity"],
            purposes.vectors,
            "purposes.vectors are used as given",
        ),
        (["purposes.kwargs"], purposes.select in SPECTRAL, f"purposes.select={purposes.select} takes no arguments"),
        (
            ["purposes.steered"],
            (config.env.kind, config.features.kind) != ("atari", "native")
            or purposes.vectors
            or purposes.select not in ("smoothest", "largest", "random"),
            "it is for singular vectors of Atari's RAM bits",
        ),
        (
            ["behavior.free_jumps"],
            config.behavior.kind == "dqn" and not (flat["behavior.free_jumps"] and purposes.steered),
            "only steered purposes have jumps",
        ),
        (["explore.stall"], config.behavior.kind not in ("dqn", "custom"), "it is for learned options"),
        (["purposes.rarity"], purposes.select not in SPECTRAL, "it reshapes singular vectors only"),
        (
            ["features.neighbors"],
            config.features.kind == "proto_values" and flat["features.graph"] != "knn",
            "it is for features.graph=knn",
        ),
        (
            ["features.radius"],
            config.features.kind == "proto_values" and flat["features.graph"] != "radius",
            "it is for features.graph=radius",
        ),
        (
            ["behavior.hidden", "behavior.shared_trunk"],
            config.behavior.kind == "dqn" and flat["behavior.network"],
            "behavior.network takes the place of our layers",
        ),
        (
            ["replay_steps"],
            config.cycles == 1 and not (config.behavior.kind == "dqn" and flat["behavior.frames"]),
            "nothing is played while these options are made",
        ),
        (downstream, not config.evaluate.downstream.frames, "evaluate.downstream.frames is 0"),
        (["evaluate.screen_steps"], not config.evaluate.detailed, "options are screened only with evaluate.detailed"),
        (
            ["evaluate.episodes", "evaluate.trials"],
            not studies & {"q_learning", "q_learning_tasks"},
            "it is for the Q-learning studies",
        ),
        (["evaluate.tasks"], "q_learning_tasks" not in studies, "it is for the study q_learning_tasks"),
    ]
    return {key: reason for keys, applies, reason in reversed(rules) if applies for key in keys}


def _under(key: str, parents: tuple[str, ...]) -> bool:
    return any(f"{key}.".startswith(f"{parent}.") for parent in parents)
