"""Finds the runs under some folders, and reads only their settings and metrics."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ...models.errors import InputError
from ..config import flatten
from .manifest import MANIFEST, is_finished, read_manifest


@dataclass(frozen=True)
class RunSummary:
    task: str  # the game, maze or environment
    settings: dict[str, Any]  # by dotted key
    coverage: dict[str, Any]


def find_runs(folders: Sequence[Path]) -> tuple[list[RunSummary], dict[Path, str]]:
    """The evaluated runs, each once even if it was copied; and the other runs, with why they are left out."""
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.")
    runs, left_out = {}, {}
    for path in sorted({manifest.parent.resolve() for folder in folders for manifest in folder.rglob(MANIFEST)}):
        try:
            manifest = read_manifest(path)
            if not is_finished(manifest, "evaluate"):
                raise InputError("unfinished")
            stage, metrics = manifest["stages"]["evaluate"], (path / "metrics.json").read_bytes()
            if hashlib.sha256(metrics).hexdigest() != stage["files"]["metrics.json"]:
                raise InputError("metrics.json is damaged")
            settings = flatten(yaml.load((path / "config.yaml").read_bytes(), yaml.CSafeLoader))
        except (InputError, OSError, yaml.YAMLError) as error:
            left_out[path] = str(error)
        else:
            summary = RunSummary(manifest["environment"]["name"], settings, json.loads(metrics)["coverage"])
            runs[stage["input_hash"]] = summary
    return list(runs.values()), left_out
