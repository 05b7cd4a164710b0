"""A stored run's settings, in today's keys. `codec` upgrades its arrays."""

from pathlib import Path
from typing import Any

import yaml

from ...conf.schema import Config
from ...models.errors import InputError
from ..config import flatten, validate, with_values
from ..naming import digest

CONFIG = "config.yaml"

# What a run of format 1 did, for each key that is new since then or has another default.
# A key under a kind, such as "dqn:behavior.network", is only for runs with a section of that kind.
FORMAT_1_DEFAULTS: dict[str, Any] = {
    "name": None,
    "start_from": None,
    "collect.data": None,
    "purposes.kwargs": {},
    "purposes.vectors": None,
    "dqn:behavior.network": None,
    "lookahead:behavior.origin": None,
    "collect.policy": "random",
    "purposes.laplacian": "combinatorial",
    "purposes.steered": False,
    "dqn:behavior.lives": False,
    "dqn:behavior.free_jumps": False,
    "explore.wander_steps": 15,
    "explore.momentum": 0,
    "explore.stall": None,
    "explore.stops": [],
    "evaluate.cell": None,
    "evaluate.downstream.episodes": 3,
    "evaluate.downstream.controls": ["epsilon_greedy", "ez_greedy"],
    "report.format": "png",
}
# The same for the keys that are new since format 2.
NEW_SINCE_FORMAT_2: dict[str, Any] = {
    "explore.greed": 0,
    "explore.cycle_frames": 16000,
    "cells:features.progress": True,
    "value_iteration:behavior.contexts": True,
    "value_iteration:behavior.timing": True,
}
# What the default run or an experiment had in place of today's default, by the last format that had it.
FORMER_DEFAULTS: dict[int, list[tuple[str, Any]]] = {
    2: [
        ("behavior.hidden", [256, 256]),
        ("behavior.updates", 6000),
        ("behavior.frames", 100_000),
        ("evaluate.frames", 32_000),
        ("evaluate.starts", 24),
        ("evaluate.horizon", 200),
        ("evaluate.score_frames", 9000),
        ("cycles", 80),
        ("cycles", 9),
        ("env.sticky", 0),
        ("purposes.count", 7),
        ("behavior.tolerance", 1e-4),
        ("explore.option_steps", 400),
        ("explore.patience", 23),
        ("explore.patience", 24),
    ],
    3: [("evaluate.downstream.updates", 12_000)],
    4: [("evaluate.frames", 24_000), ("cells:collect.policy", "random")],
    5: [("cells:explore.greed", 8), ("cells:explore.greed", 2), ("cells:explore.momentum", 0.5)],
}
_FORMAT_1_INPUTS = {
    "collect": ("seed", "games", "env", "collect"),
    "discover": ("features", "purposes"),
    "train": ("behavior", "cycles", "replay_steps", "explore"),
    "evaluate": ("evaluate",),
}


def read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError:
        settings = None
    if not isinstance(settings, dict):
        raise InputError(f"{path} is empty or damaged.")
    return settings


def settings_as_stored(folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    return manifest.get("settings") or read_settings(folder / CONFIG)


def stored_config(folder: Path, manifest: dict[str, Any]) -> Config:
    settings = settings_as_stored(folder, manifest)
    try:
        return validate(upgraded(settings))
    except InputError as error:
        raise InputError(f"The settings of {folder} are damaged. {error}") from None


def upgraded(settings: dict[str, Any]) -> dict[str, Any]:
    flat = flatten(settings)
    values = {key: value for key, value in _applying(flat, _new_keys(1)) if key not in flat}
    if "explore.stops" not in flat and isinstance(patience := flat.get("explore.patience"), int):
        # Format 1 counted the step of the highest value too.
        values["explore.patience"] = max(patience - 1, 1)
    settings = with_values(settings, values)
    if flat.get("behavior.kind") == "value_iteration":
        settings["behavior"].pop("routes", None)
    if "explore.give_up" in flat:
        del settings["explore"]["give_up"]
    return settings


def earlier_defaults(flat: dict[str, Any], first_format: int) -> list[tuple[str, Any]]:
    """What a run of that format may have had in place of today's defaults, for the keys of these settings."""
    former = [pair for last, pairs in FORMER_DEFAULTS.items() if first_format <= last for pair in pairs]
    return _applying(flat, former + _new_keys(first_format))


def _new_keys(first_format: int) -> list[tuple[str, Any]]:
    since = {1: FORMAT_1_DEFAULTS, 2: NEW_SINCE_FORMAT_2}
    return [pair for last, values in since.items() if first_format <= last for pair in values.items()]


def _applying(flat: dict[str, Any], defaults: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    kinds = ["", *(flat.get(f"{section}.kind") for section in ("features", "behavior"))]
    entries = ((*name.rpartition(":"), value) for name, value in defaults)
    return [(key, value) for kind, _, key, value in entries if kind in kinds]


def config_was_edited(folder: Path, manifest: dict[str, Any]) -> bool:
    """For format 1, whose only copy of the settings is that file."""
    settings, previous = read_settings(folder / CONFIG), manifest["environment"]["checksum"]
    for stage, keys in _FORMAT_1_INPUTS.items():
        previous = digest(previous, {key: settings.get(key) for key in keys})
        if manifest["stages"].get(stage, {}).get("input_hash", previous) != previous:
            return True
    return False
