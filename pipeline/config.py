"""From Hydra's overrides to one checked `Config`, with a single line for whatever is wrong."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException, MissingConfigException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from ..conf.schema import Config
from ..models.errors import InputError

CONFIG_MODULE = "eigenoptions.conf"
OVERLAYS = "stored_settings"  # the group under which Hydra gets the settings of an earlier run


def compose(overrides: Sequence[str]) -> Config:
    from .overlays import with_stored_runs

    if isinstance(overrides, str):
        raise InputError(f"Overrides are a list of key=value strings, such as {overrides.split()}.")
    with _own_hydra(), hydra_errors(overrides):
        return parse(compose_unchecked(with_stored_runs(overrides)), overrides)


def parse(composed: DictConfig, overrides: Sequence[str] = ()) -> Config:
    """`overrides` tell which keys the user set."""
    config = validate(OmegaConf.to_container(composed, resolve=True, throw_on_missing=True), overrides)
    config._given = frozenset(re.split("[=@]", item.lstrip("+~"))[0].strip() for item in overrides)
    return config


def validate(settings: Any, overrides: Sequence[str] = ()) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = _dotted_key(problem["loc"], settings)
        if problem["type"] == "extra_forbidden":
            raise InputError(_unknown_key(key, overrides)) from None
        if problem["type"] == "missing":
            raise InputError(f"The setting {key} is missing.") from None
        raise InputError(f"{key}={problem['input']}: {problem['msg'].lower()}.") from None


def changed(config: Config, values: dict[str, Any]) -> Config:
    """With other values under some dotted keys."""
    result = validate(with_values(config.model_dump(mode="json"), values))
    result._given = config._given
    return result


def with_values(settings: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    settings = deepcopy(settings)
    for key, value in values.items():
        *sections, name = key.split(".")
        place = settings
        for section in sections:
            place = place.setdefault(section, {})
        place[name] = value
    return settings


@contextmanager
def hydra_errors(overrides: Sequence[str]) -> Iterator[None]:
    """Hydra's messages run to many lines, and suggest `+key=`, which would hide a typo."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        text = str(error).strip()
        if isinstance(error, MissingConfigException) and error.options:
            group, _, name = str(error.missing_cfg_file).rpartition("/")
            raise InputError(f"There is no {group}={name}. Choose from: {', '.join(error.options)}.") from None
        if unknown := re.match(r"Could not override '([^']+)'", text):
            raise InputError(_unknown_key(unknown[1], overrides)) from None
        if override := getattr(error, "override", None):
            raise InputError(f"Cannot read {override!r}: write key=value, and quote unusual values.") from None
        raise InputError(" ".join(text.splitlines()[:3])) from None


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted keys."""
    flat = {}
    for key, value in settings.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def targets_in(value: Any) -> list[str]:
    """The classes that Hydra would import to build a value."""
    if isinstance(value, dict):
        return [str(item) for key, item in value.items() if key == "_target_"] + targets_in([*value.values()])
    return [name for item in value for name in targets_in(item)] if isinstance(value, list | tuple) else []


def compose_unchecked(overrides: Sequence[str], folders: Sequence[str] = ()) -> DictConfig:
    """`folders` hold the user's own groups."""
    search = [f"hydra.searchpath={[f'file://{folder}' for folder in folders]}"] if folders else []
    with _own_hydra(), hydra.initialize_config_module(CONFIG_MODULE):
        return hydra.compose("config", [*overrides, *search])


@contextmanager
def _own_hydra() -> Iterator[None]:
    """The caller may be a Hydra application itself. Hydra keeps its state in singletons, and cannot save them."""
    instances, resolvers, store = Singleton._instances, dict(BaseContainer._resolvers), ConfigStore.instance().repo
    outer = {kind: instances.pop(kind, None) for kind in (GlobalHydra, VersionBase, JobRuntime)}
    groups = set(store)
    try:
        yield
    finally:
        for kind, instance in outer.items():
            instances.pop(kind, None)
            if instance is not None:
                instances[kind] = instance
        BaseContainer._resolvers.clear()
        BaseContainer._resolvers.update(resolvers)
        for group in {OVERLAYS} - groups:
            store.pop(group, None)


def _unknown_key(key: str, overrides: Sequence[str]) -> str:
    groups = [item for item in overrides if re.fullmatch(r"(env|behavior|features|experiment)=\w+", item)]
    try:
        known = flatten(OmegaConf.to_container(compose_unchecked(groups)))  # pyright: ignore[reportArgumentType]
    except HydraException:  # a group of the user's own
        groups, known = [], flatten(OmegaConf.to_container(compose_unchecked([])))  # pyright: ignore[reportArgumentType]
    section = key.partition(".")[0]
    if key in known and groups:
        return (
            f"{' '.join(groups)} do not go together: one sets {key}, which {section}={known[f'{section}.kind']} lacks."
        )
    if key.rpartition(".")[0].endswith("kwargs"):
        return f"Unknown key {key!r}. Add an argument with a plus: +{key}=value."
    near = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
    hint = f"Did you mean {' or '.join(near)}?" if near and key not in near else "eigenoptions --help lists the keys."
    return f"Unknown key {key!r}{' with ' if groups else ''}{' '.join(groups)}. {hint}"


def _dotted_key(location: tuple[int | str, ...], settings: Any) -> str:
    """Pydantic puts the `kind` of a section into an error's location; users do not type it."""
    section = settings.get(location[0])
    tagged = isinstance(section, dict) and location[1:2] == (section.get("kind"),)
    return ".".join(map(str, location[:1] + location[2:] if tagged else location))
