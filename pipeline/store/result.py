"""A stored run, as users see it."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from ...models.agent.agent import Agent
from ...models.errors import InputError
from ...models.features.maps import Features
from ...models.options import Eigenoptions
from ...models.purposes.base import Purposes
from ...models.transitions import Transitions
from ..rollout.trace import Trace
from .contents import Contents
from .manifest import read_manifest
from .upgrades import settings_as_stored

if TYPE_CHECKING:
    from ..parts.assembly import Parts

DENSE_ENTRIES = 2**28
Network = Callable[[int, int], Any]


class Result:
    """Each part is read when it is first used. With `cycles > 1` they are those of the last cycle."""

    def __init__(self, path: Path, parts: Parts | None = None, network: Network | None = None) -> None:
        self.path, self._network = path.absolute(), network
        self.manifest = read_manifest(path)
        self.config: dict[str, Any] = settings_as_stored(path, self.manifest)
        self.contents = Contents(self.path, self.manifest, parts)

    @cached_property
    def transitions(self) -> Transitions:
        """What T was built from, one game after another."""
        contents = self.contents
        if contents.has_cycled:
            return Trace.join([contents.collected, contents.training.experience]).sort_by_game().transitions
        return contents.collected.transitions

    @cached_property
    def difference_rows(self) -> np.ndarray | sparse.csr_array:
        """T. It stays sparse where a dense one would have over 2²⁸ entries."""
        if self.purposes.rows is None:
            raise InputError("This run's purposes are functions, so it has no T.")
        rows = self.purposes.rows[:]
        # Wide enough that a user's T.T @ T does not overflow.
        rows = rows.astype(np.int32) if rows.dtype == np.int8 else rows
        return rows.toarray() if np.prod(rows.shape) <= DENSE_ENTRIES else rows

    @property
    def features(self) -> Features:
        return self.purposes.features

    @property
    def purposes(self) -> Purposes:
        return self.contents.purposes

    @cached_property
    def options(self) -> Eigenoptions:
        if self._network is None:
            return self.contents.options
        from ..behaviors.own_network import with_network

        return with_network(self.contents.options, self._network)

    @cached_property
    def agent(self) -> Agent:
        if (strategy := self.contents.read("evaluation.npz").strategy) is None:
            raise InputError(f"{self.path} holds no agent. experiment=downstream stores one, from release 0.3.0 on.")
        return Agent(strategy)

    @property
    def metrics(self) -> dict[str, Any]:
        return self.contents.read("metrics.json")

    def __repr__(self) -> str:
        return f"Result({str(self.path)!r})"

    def __deepcopy__(self, _: dict) -> Result:
        return self

    def __reduce__(self) -> tuple:
        return Result, (self.path, None, self._network)


def load_run(path: str | os.PathLike[str] | Result, network: Network | None = None) -> Result:
    """Opens a run folder. Nothing in it is executed or imported; `network` is the class of its `behavior.network`."""
    if isinstance(path, Result):
        return Result(path.path, network=network) if network else path
    return Result(Path(path).expanduser(), network=network)
