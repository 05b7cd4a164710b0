"""The door through which a user's class or function enters."""

import pkgutil
from dataclasses import dataclass, field
from typing import Any

import hydra.utils

from ...models.errors import InputError, require
from ..config import targets_in
from ..fingerprint import fingerprint

TARGET = "_target_"


@dataclass(frozen=True)
class Inherited:
    """What `start_from` took from a run's files and the command did not repeat. None of it is ever imported."""

    keys: frozenset[str] = frozenset()
    fingerprints: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class UserCode:
    key: str  # the setting that names it
    name: str
    inherited: Inherited
    arguments: dict[str, Any] = field(default_factory=dict)
    choices: str = ""  # what else the setting may be

    @staticmethod
    def of_section(section: str, settings: dict[str, Any] | None, inherited: Inherited) -> UserCode:
        """From a section that has a `_target_`, and its arguments."""
        arguments = dict(settings or {})
        return UserCode(f"{section}.{TARGET}", str(arguments.pop(TARGET, None)), inherited, arguments)

    @property
    def is_withheld(self) -> bool:
        return self.key in self.inherited.keys

    def load(self) -> Any:
        require(not self.is_withheld, withheld_message(self.key, self.name))
        try:
            code = _resolve(self.name)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            choices = f"is not one of {self.choices}, and " if self.choices else ""
            raise InputError(f"{self.key}={self.name} {choices}cannot be imported ({reason}).") from error
        require(callable(code), f"{self.key}={self.name} must name a class or a function.")
        return code

    def build(self, *positional: Any, needs: str = "__call__") -> Any:
        """An instance, which has the method that it `needs`."""
        code = self.load()
        try:
            # Hydra builds arguments that name classes themselves.
            nested = self.key.endswith(TARGET) and targets_in(self.arguments)
            arguments = hydra.utils.instantiate(self.arguments, _convert_="all") if nested else self.arguments
            built = code(*positional, **arguments)
        except Exception as error:
            cause = error.__cause__ or error
            raise InputError(f"Cannot build {self.key}={self.name}: {type(cause).__name__}: {cause}") from error
        require(callable(getattr(built, needs, None)), f"{self.key}={self.name} has no method {needs}.")
        return built

    def fingerprints(self) -> dict[str, str]:
        """For the inputs of the stage that runs the code."""
        label = self.key if self.key != "evaluate.baselines" else f"{self.key}.{self.name}"
        if self.is_withheld:
            value = self.inherited.fingerprints.get(label)
        else:
            nested = targets_in(self.arguments) if self.key.endswith(TARGET) else []
            code = [UserCode(self.key, name, self.inherited).load() for name in (self.name, *nested)]
            value = fingerprint(code, self.arguments)
        return {label: value} if value else {}


def withheld_message(key: str, name: str) -> str:
    return f"The run of start_from names {name}, but a stored run never imports code. Give {key} in the command too."


def _resolve(name: str) -> Any:
    # With a colon, a fault inside the module is reported as such.
    try:
        return pkgutil.resolve_name(name)
    except AttributeError:
        return pkgutil.resolve_name(name if ":" in name else ":".join(name.rsplit(".", 1)))
