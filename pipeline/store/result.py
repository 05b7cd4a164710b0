"""A stored run, as users see it."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ...models.errors import InputError
from ...models.features.maps import Features
from ...models.options import Eigenoptions
from ...models.purposes.spectrum import Eigenpurposes
from ...models.transitions import Transitions
from ..artifacts import Discovery
from ..rollout.trace import Trace
from . import files
from .manifest import STAGE_FILES, is_finished, read_manifest

DENSE_ENTRIES = 2**28


class Result:
    """Each part is read when it is first used. With `cycles > 1` they are those of the last cycle."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.manifest = read_manifest(path)
        self.config: dict[str, Any] = files.read(path / "config.yaml")
        for stage, names in STAGE_FILES.items():
            stored = self.manifest["stages"].get(stage, {}).get("files")
            for name in names if stored and stage != "report" else ():
                if files.checksum(path / name) != stored[name]:
                    raise InputError(f"{path / name} is missing or damaged. Repeat the run's command to rebuild it.")

    @cached_property
    def transitions(self) -> Transitions:
        """What T was built from, one game after another."""
        trace = self._read("collect", "transitions.npz")
        if self._has_cycled:
            trace = Trace.join([trace, self._read("train", "training.npz").experience]).sort_by_game()
        return trace.transitions

    @cached_property
    def difference_rows(self) -> np.ndarray | sparse.csr_array:
        """T. It stays sparse where a dense one would have over 2²⁸ entries."""
        rows = self._discovery.rows
        # Wide enough that a user's T.T @ T does not overflow.
        rows = rows.astype(np.int32) if rows.dtype == np.int8 else rows
        return rows.toarray() if np.prod(rows.shape) <= DENSE_ENTRIES else rows

    @property
    def features(self) -> Features:
        return self._discovery.features

    @property
    def purposes(self) -> Eigenpurposes:
        return self._discovery.purposes

    @cached_property
    def options(self) -> Eigenoptions:
        return self._read("train", "options.safetensors")

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return self._read("evaluate", "metrics.json")

    def __repr__(self) -> str:
        return f"Result({str(self.path)!r})"

    @cached_property
    def _discovery(self) -> Discovery:
        if self._has_cycled:
            return self._read("train", "training.npz").discovery
        return self._read("discover", "purposes.npz")

    @property
    def _has_cycled(self) -> bool:
        return self.config["cycles"] > 1 and is_finished(self.manifest, "train")

    def _read(self, stage: str, name: str) -> Any:
        if not is_finished(self.manifest, stage):
            raise InputError(f"{self.path} stopped before the {stage} stage. Run it again with until={stage}.")
        return files.read(self.path / name)


def load_run(path: str | os.PathLike[str]) -> Result:
    """Opens a run folder. Nothing in it is executed or imported."""
    return Result(Path(path).expanduser())
