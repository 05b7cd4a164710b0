"""From Hydra's overrides to one checked `Config`, with a single line for whatever is wrong."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from ..conf.schema import Config
from ..models.errors import InputError

CONFIG_MODULE = "eigenoptions.conf"


def compose(overrides: Sequence[str]) -> Config:
    if isinstance(overrides, str):
        raise InputError(f"Overrides are a list of key=value strings, such as {overrides.split()}.")
    with hydra_errors(overrides):
        return parse(compose_unchecked(overrides))


def parse(composed: DictConfig) -> Config:
    settings = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = _dotted_key(problem["loc"], settings)
        if problem["type"] == "extra_forbidden":
            raise InputError(_unknown_key(key, [])) from None
        raise InputError(f"{key}={problem['input']}: {problem['msg'].lower()}.") from None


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


def compose_unchecked(overrides: Sequence[str]) -> DictConfig:
    # The caller may be a Hydra application itself.
    outer = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
            return hydra.compose("config", list(overrides))
    finally:
        GlobalHydra.instance().hydra = outer


def _unknown_key(key: str, overrides: Sequence[str]) -> str:
    groups = [item for item in overrides if re.fullmatch(r"(env|behavior|features|experiment)=\w+", item)]
    known = flatten(OmegaConf.to_container(compose_unchecked(groups)))  # pyright: ignore[reportArgumentType]
    near = [name for name in known if name.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
    hint = f"Did you mean {' or '.join(near)}?" if near else "eigenoptions --help lists the keys."
    return f"Unknown key {key!r}{' with ' if groups else ''}{' '.join(groups)}. {hint}"


def _dotted_key(location: tuple[int | str, ...], settings: Any) -> str:
    """Pydantic puts the `kind` of a section into an error's location; users do not type it."""
    section = settings.get(location[0])
    tagged = isinstance(section, dict) and location[1:2] == (section.get("kind"),)
    return ".".join(map(str, location[:1] + location[2:] if tagged else location))
