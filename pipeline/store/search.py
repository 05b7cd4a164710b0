"""Finds the runs under some folders, and reads only their settings and metrics."""

import errno
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ...models.errors import InputError
from ..config import flatten
from ..naming import NOT_IDENTITY, digest
from .manifest import MANIFEST, is_finished, read_manifest

CONFIG, METRICS = "config.yaml", "metrics.json"
SECTIONS = ("env", "features", "collect", "purposes", "behavior", "explore", "evaluate")
# These say nothing about the method: they repeat it, label it, or name its task.
NOT_SETTINGS = {*NOT_IDENTITY, "seed", "name", "start_from", "report.format", "env.game", "env.layout", "env.id"}


@dataclass(frozen=True)
class Coverage:
    """One method's results in one run."""

    frames: int
    measures: dict[str, float]  # those that the run has of: cells, rooms, frozen cells, pace
    curve: tuple[np.ndarray, np.ndarray]  # frames, and whole-run cells by then


@dataclass(frozen=True)
class RunSummary:
    path: Path
    name: str | None  # the user's label for the settings
    seed: int
    environment: str  # the game, maze or environment, as the run calls it
    task: dict[str, Any]  # all that makes the environment and its cells what they are
    settings: dict[str, Any]  # by dotted key, with the release, the user's code and the kind of cell
    coverage: dict[str, Coverage]
    frames_not_played: int
    figure_format: str | None
    checksum: str  # of the metrics

    @property
    def frames(self) -> int:
        """Every method of a run has the same."""
        return self.coverage["eigenoptions"].frames


def identity(values: dict[str, Any]) -> str:
    """A key that a release did not have yet is the same as one that is null."""
    return digest({key: value for key, value in values.items() if value is not None})


def find_runs(folders: Sequence[Path]) -> tuple[list[RunSummary], dict[Path, str]]:
    """The evaluated runs, each once even if it was copied; and the other runs, with why they are left out."""
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.")
    runs: dict[tuple, RunSummary] = {}
    left_out: dict[Path, str] = {}

    def unreadable(error: OSError) -> None:
        left_out[Path(error.filename)] = str(error.strerror)

    for path in sorted(_run_folders(folders, unreadable)):
        try:
            run = _read_run(path)
            key = run.name, run.seed, run.frames, identity(run.task), identity(run.settings)
        except (InputError, OSError) as error:
            left_out[path] = str(error)
        except AttributeError, LookupError, TypeError, ValueError:
            left_out[path] = f"{MANIFEST} or {METRICS} is damaged"
        else:
            first = runs.setdefault(key, run)
            if first is not run:
                kind = "a copy of" if first.checksum == run.checksum else "other results from the settings and seed of"
                left_out[path] = f"{kind} {first.path}"
    return list(runs.values()), left_out


def _run_folders(folders: Sequence[Path], unreadable: Callable[[OSError], None]) -> Iterator[Path]:
    """Follows links, since people gather runs with them, but enters no folder twice."""
    seen = set()
    for folder in folders:
        for found, inner, files in os.walk(folder, onerror=unreadable, followlinks=True):
            if (path := Path(found).resolve()) in seen:
                inner.clear()
                continue
            seen.add(path)
            # A link to a parent would bring in runs that nobody asked for.
            inner[:] = [name for name in inner if not path.is_relative_to((path / name).resolve())]
            for name in files:
                if (path / name).is_symlink() and not (path / name).exists():
                    unreadable(OSError(errno.ENOENT, "a broken link", str(path / name)))
            if MANIFEST in files or {CONFIG, METRICS} <= set(files):
                yield path


def _read_run(path: Path) -> RunSummary:
    manifest = read_manifest(path)
    if not is_finished(manifest, "evaluate"):
        raise InputError("unfinished")
    content = (path / METRICS).read_bytes()
    checksum = hashlib.sha256(content).hexdigest()
    if checksum != manifest["stages"]["evaluate"]["files"][METRICS]:
        raise InputError(f"{METRICS} is damaged")
    config, metrics, environment = _read_config(path), json.loads(content), manifest["environment"]
    # config.yaml can be edited after the run, which is a way to relabel it but changes no result.
    recorded = flatten(manifest.get("settings") or {})
    config |= {key: value for key, value in recorded.items() if key not in ("name", "report.format")}

    releases = {
        stage.get("release") or manifest["versions"]["eigenoptions"]
        for name, stage in manifest["stages"].items()
        if name != "report"
    }
    settings = {key: value for key, value in config.items() if key not in NOT_SETTINGS}
    settings |= {f"{key}:code": str(code) for key, code in (manifest.get("code") or {}).items()}
    settings |= {"release": "+".join(sorted(releases)), "cell": metrics.get("cell")}
    task = {key: value for key, value in settings.items() if key.startswith(("env.", "evaluate.cell", "cell"))}
    task["checksum"] = environment["checksum"]
    # A maze's checksum is its whole layout, and its name is only where the file lay.
    task["name"] = None if config["env.kind"] == "maze" else environment["name"]
    return RunSummary(
        path,
        None if config.get("name") is None else str(config["name"]),
        config["seed"],
        str(environment["name"]),
        task,
        settings,
        {method: _coverage(metrics, method) for method in metrics["coverage"]},
        int(metrics.get("frames_not_played") or 0),
        config.get("report.format"),
        checksum,
    )


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = yaml.load((path / CONFIG).read_bytes(), yaml.CSafeLoader)
        # YAML also has dates, sets and bytes, which no run holds.
        config = json.loads(json.dumps(config))
        if isinstance(config["seed"], int) and config["env"]["kind"] and all(config[name] for name in SECTIONS):
            return flatten(config)
    except yaml.YAMLError, LookupError, TypeError, ValueError:
        pass
    raise InputError(f"{CONFIG} is empty or damaged")


def _coverage(metrics: dict[str, Any], method: str) -> Coverage:
    whole, frozen = metrics["coverage"][method], metrics.get("frozen_coverage", {}).get(method, {})
    measures = {"cells": whole["cells"], "rooms": whole.get("rooms")}
    if frozen.get("frames"):
        measures |= {"frozen cells": frozen["cells"], "pace": frozen.get("pace")}
    curve = np.array(whole["curve"]["frames"]), np.mean(whole["curve"]["cells"], axis=0)
    return Coverage(whole["frames"], {name: float(x) for name, x in measures.items() if x is not None}, curve)
