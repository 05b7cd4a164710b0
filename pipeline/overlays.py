"""Stored settings as a layer between our defaults and the user's keys: those of `start_from`, or of a file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser

from ..models.errors import require
from .config import OVERLAYS
from .store.manifest import read_manifest
from .store.upgrades import read_settings, stored_config, upgraded

GROUPS = ("env", "behavior", "features")
# They belong to a command, not to the run that it made.
NOT_INHERITED = ("run_dir", "start_from", "until", "workers", "device", "objective", "checkpoint_seconds")


def with_stored_runs(arguments: Sequence[str]) -> list[str]:
    """The arguments, with `start_from=a,b` turned into a choice among those runs' settings."""
    given = _given(arguments)
    if given.get("start_from", "null") == "null":
        return list(arguments)
    require("experiment" not in given, "start_from takes that run's settings, so it cannot go with experiment=.")
    [override] = OverridesParser.create().parse_overrides([f"start_from={given['start_from']}"])
    values = override.sweep_string_iterator() if override.is_sweep_override() else [override.get_value_element_as_str()]
    names = []
    for number, value in enumerate(values):
        folder = Path(value.strip("'\"")).expanduser()
        settings = stored_config(folder, read_manifest(folder)).model_dump(mode="json", exclude=set(NOT_INHERITED))
        kind = settings["env"]["kind"]
        require(given.get("env", kind) == kind, f"{folder} has env={kind}, and start_from cannot change that.")
        names.append(_register(f"run{number}", _literal(settings | {"start_from": str(folder)}), given))
    return _choosing(names, [item for item in arguments if not item.lstrip("+").startswith("start_from=")])


def with_settings_file(path: Path, arguments: Sequence[str]) -> list[str]:
    """For a file of plain settings, such as a run's config.yaml. The new run gets a folder of its own."""
    settings, given = read_settings(path), _given(arguments)
    require(not {"experiment", "start_from"} & given.keys(), f"{path} cannot go with experiment= or start_from=.")
    require(
        "defaults" not in settings,
        f"{path} has a defaults list. Save it as experiment/mine.yaml in that folder, with "
        "'# @package _global_' as its first line, and run experiment=mine.",
    )
    if {"seed", "cycles", "env", "explore", "evaluate"} <= settings.keys():
        settings = {key: value for key, value in upgraded(settings).items() if key not in NOT_INHERITED}
    return _choosing([_register("file", settings, given)], arguments)


def _given(arguments: Sequence[str]) -> dict[str, str]:
    return dict(item.lstrip("+").split("=", 1) for item in arguments if "=" in item)


def _choosing(names: list[str], arguments: Sequence[str]) -> list[str]:
    # Hydra wants all overrides in one piece, so this one goes beside another, or last.
    place = next((i for i, item in enumerate(arguments) if "=" in item and item[0] != "-"), len(arguments))
    return [*arguments[:place], f"+{OVERLAYS}={','.join(names)}", *arguments[place:]]


def _register(name: str, settings: dict[str, Any], given: dict[str, str]) -> str:
    kinds = {group: settings[group]["kind"] for group in GROUPS if "kind" in (settings.get(group) or {})}
    replaced = [group for group, kind in kinds.items() if given.get(group, kind) != kind]
    node = {key: value for key, value in settings.items() if key not in replaced}
    defaults = ["_self_", *({f"override /{group}": kind} for group, kind in kinds.items())]
    ConfigStore.instance().store(name, {**node, "defaults": defaults}, group=OVERLAYS, package="_global_")
    return name


def _literal(value: Any) -> Any:
    """Text in a stored run is never an interpolation."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_literal, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
