"""`manifest.json`: what a run folder holds, and what made it."""

import json
import shutil
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ...models.errors import InputError

FORMAT = 6
MANIFEST = "manifest.json"

STAGE_FILES = {
    "collect": ("transitions.npz",),
    "discover": ("purposes.npz",),
    "train": ("options.safetensors", "training.npz"),
    "evaluate": ("metrics.json", "evaluation.npz"),
    "report": ("report.html",),
}

_PACKAGES = ("eigenoptions", "ale-py", "gymnasium", "hydra-core", "numpy", "scipy", "scikit-learn", "torch")


def new_manifest(environment: dict[str, Any]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "versions": {package: metadata.version(package) for package in _PACKAGES},
        "commit": _commit(),
        "environment": environment,
        "stages": {},
    }


@cache
def release() -> str:
    return metadata.version("eigenoptions")


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version = int(manifest["format"])
        for stage in manifest["stages"].values() if version <= FORMAT else ():
            stage.setdefault("release", manifest["versions"]["eigenoptions"])
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}.") from None
    except ValueError, KeyError, TypeError, AttributeError:
        raise InputError(f"{folder / MANIFEST} is damaged, or not a run's manifest.") from None
    if version > FORMAT:
        raise InputError(
            f"{folder} has format version {version}, and this eigenoptions reads up to {FORMAT}. Upgrade it."
        )
    return manifest


def is_finished(manifest: dict[str, Any], stage: str) -> bool:
    return "files" in manifest["stages"].get(stage, {})


def _commit() -> str | None:
    """The commit of this code, if it runs from a checkout or was installed from a git URL."""
    root = Path(__file__).parents[2]
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=40"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    origin = json.loads(metadata.distribution("eigenoptions").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
