"""Hydra's flags for a config of the user's own."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from ...conf.schema import Config
from ...models.errors import require
from ..config import flatten, parse
from ..overlays import with_settings_file, with_stored_runs
from ..store.upgrades import read_settings


@dataclass(frozen=True)
class OwnConfig:
    folder: Path | None  # that holds groups, such as experiment/mine.yaml
    file: Path | None  # of plain settings, such as a run's config.yaml
    arguments: list[str]  # without the flags

    @staticmethod
    def of(arguments: Sequence[str]) -> OwnConfig:
        parser = argparse.ArgumentParser("eigenoptions", add_help=False, allow_abbrev=False)
        parser.add_argument("--config-dir", "-cd", "--config-path", "-cp", type=Path, dest="folder")
        parser.add_argument("--config-name", "-cn", dest="name")
        parser.add_argument("--cfg", "-c")
        flags, rest = parser.parse_known_args(arguments)
        rest += ["--cfg", flags.cfg] if flags.cfg else []
        folder = flags.folder and flags.folder.expanduser().absolute()
        require(not folder or folder.is_dir(), f"There is no folder {folder} of configs.")
        file = (folder or Path()) / f"{(flags.name or 'config').removesuffix('.yaml')}.yaml"
        named = flags.name or (folder and file.is_file())
        require(not named or file.is_file(), f"There is no config {file}.")
        return OwnConfig(folder, file if named else None, rest)

    def for_hydra(self) -> list[str]:
        return with_settings_file(self.file, self.arguments) if self.file else with_stored_runs(self.arguments)

    def parse(self, composed: DictConfig) -> Config:
        """Inside a job of Hydra's."""
        hydra = HydraConfig.get()
        return parse(composed, [*hydra.overrides.task, *self._keys_set(hydra.runtime.choices)])

    def _keys_set(self, choices: Mapping[str, str | None]) -> list[str]:
        """By the user's files among the groups that Hydra chose."""
        keys = []
        for group, name in choices.items():
            if self.folder and (path := self.folder / group / f"{name}.yaml").is_file():
                is_global = "@package _global_" in path.read_text("utf-8")
                keys += flatten(read_settings(path), "" if is_global else f"{group}.")
        return keys
