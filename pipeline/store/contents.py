"""The artifacts in a run folder. Each file is checked and read when it is first needed."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...conf.schema import Config
from ...models.errors import require
from ...models.objectives import Objective
from ...models.options import Eigenoptions
from ...models.purposes.base import Purposes
from ...models.transitions import Transitions
from ..artifacts import Training
from ..fingerprint import file_checksum
from ..rollout.trace import Trace
from . import files
from .manifest import STAGE_FILES, is_finished
from .upgrades import stored_config

if TYPE_CHECKING:
    from ..parts.assembly import Parts


class Contents:
    """With the `parts` of a command, what the files cannot hold of the user's code is put back."""

    def __init__(self, path: Path, manifest: dict[str, Any], parts: Parts | None = None) -> None:
        self.path, self.manifest, self._parts = path, manifest, parts
        self.in_memory: dict[str, Any] = {}

    @cached_property
    def config(self) -> Config:
        return stored_config(self.path, self.manifest)

    @property
    def collected(self) -> Trace:
        return self.read("transitions.npz")

    @cached_property
    def first_purposes(self) -> Purposes:
        return self._revived(self.read("purposes.npz"))

    @property
    def training(self) -> Training:
        return self.read("training.npz")

    @property
    def has_cycled(self) -> bool:
        return self.config.cycles != 1 and is_finished(self.manifest, "train")

    @cached_property
    def purposes(self) -> Purposes:
        """Those of the last cycle."""
        return self._revived(self.training.purposes) if self.has_cycled else self.first_purposes

    @cached_property
    def options(self) -> Eigenoptions:
        stored = self.read("options.safetensors")
        return self._parts.behavior.revive(stored, lambda: self.purposes, self._play) if self._parts else stored

    @cached_property
    def objective(self) -> Objective:
        if self.training.objective is not None:
            return self.training.objective
        from ..behaviors.earlier import earlier_objective

        return earlier_objective(self.config.behavior.model_dump(), self.purposes, self.options, self._play)

    def read(self, name: str) -> Any:
        if name not in self.in_memory:
            path, [stage] = self.path / name, [stage for stage, names in STAGE_FILES.items() if name in names]
            require(
                is_finished(self.manifest, stage),
                f"{self.path} stopped before the {stage} stage. Run it again with until={stage}.",
            )
            require(
                file_checksum(path) == self.manifest["stages"][stage]["files"][name],
                f"{path} is {'changed or damaged' if path.exists() else 'missing'}. The run's own command rebuilds "
                f"it if it comes out the same, and start_from={self.path} makes a new run. The other files stay.",
            )
            self.in_memory[name] = files.read(path)
        return self.in_memory[name]

    def _play(self) -> Transitions:
        """In the order in which the cycle stored it."""
        return (
            Trace.join([self.collected, self.training.experience]) if self.has_cycled else self.collected
        ).transitions

    def _revived(self, purposes: Purposes) -> Purposes:
        purposes = replace(purposes, hidden=list(self.config.purposes.ignore_bytes))
        return self._parts.discoverer.revive(purposes, self._play) if self._parts else purposes
