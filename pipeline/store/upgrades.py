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
# A key under a kind, such as "dqn:behavior.network", is only for sections of that kind.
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
    "explore.greed": 0,
    "explore.stops": [],
    "evaluate.cell": None,
    "evaluate.downstream.episodes": 3,
    "evaluate.downstream.controls": ["epsilon_greedy", "ez_greedy"],
    "report.format": "png",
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
    values = {key: value for key, value in earlier_defaults(flat).items() if key not in flat}
    if "explore.stops" not in flat and isinstance(patience := flat.get("explore.patience"), int):
        # Format 1 counted the step of the highest value too.
        values["explore.patience"] = max(patience - 1, 1)
    return with_values(settings, values)


def earlier_defaults(flat: dict[str, Any]) -> dict[str, Any]:
    """Those of `FORMAT_1_DEFAULTS` that apply to these settings."""
    entries = ((*name.rpartition(":"), value) for name, value in FORMAT_1_DEFAULTS.items())
    return {key: value for kind, _, key, value in entries if kind in ("", flat.get(f"{key.split('.')[0]}.kind"))}


def config_was_edited(folder: Path, manifest: dict[str, Any]) -> bool:
    """For format 1, whose only copy of the settings is that file."""
    settings, previous = read_settings(folder / CONFIG), manifest["environment"]["checksum"]
    for stage, keys in _FORMAT_1_INPUTS.items():
        previous = digest(previous, {key: settings.get(key) for key in keys})
        if manifest["stages"].get(stage, {}).get("input_hash", previous) != previous:
            return True
    return False
