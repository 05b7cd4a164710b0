"""The cell: the unit in which coverage is counted. For evaluation only."""

import dataclasses
import enum
import hashlib
import numbers
import pickle
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ...models.errors import InputError
from ..envs.base import World
from ..envs.survey import found_position
from ..rollout.trace import Trace
from .user_code import Inherited, UserCode


class Cell:
    """The environment's own: an annotated position, a state, or a box in a grid."""

    def __init__(self, world: World) -> None:
        self.world, self.name = world, str(world.cell_name)

    def of(self, trace: Trace) -> np.ndarray:
        """A number for each state's cell. `NO_CELL` earns no coverage."""
        return self.world.cells(trace.states, trace.notes["cell"])

    def timeline(self, trace: Trace) -> np.ndarray:
        return trace.timeline(self.of(trace))

    def rooms(self, cells: np.ndarray) -> np.ndarray | None:
        return self.world.rooms(cells)

    def fingerprints(self) -> dict[str, str]:
        return {}


def cell_of(name: str | None, world: World, inherited: Inherited) -> Cell:
    if name is not None:
        return UserCell(UserCode("evaluate.cell", name, inherited), world)
    return Cell(world) if world.cell_name else FoundCell(world)


class FoundCell(Cell):
    """The player's position, as it is found in RAM from a short, separate play that all runs share."""

    def __init__(self, world: World) -> None:
        self.world, self.name = world, "found position"

    def of(self, trace: Trace) -> np.ndarray:
        return found_position(self.world).cell(trace.states)


class UserCell(Cell):
    def __init__(self, code: UserCode, world: World) -> None:
        self.world, self.name, self._code = world, code.name, code
        self._function: Callable[[Any], Hashable] = code.load()
        self._numbers: dict[Hashable, int] = {}
        self._number(world.example)

    def of(self, trace: Trace) -> np.ndarray:
        return np.fromiter(map(self._number, trace.states), np.int64, len(trace))

    def rooms(self, cells: np.ndarray) -> np.ndarray | None:
        return None

    def fingerprints(self) -> dict[str, str]:
        return self._code.fingerprints()

    def _number(self, state: np.ndarray) -> int:
        try:
            cell = self._function(self.world.original(state))
            if (number := self._numbers.get(cell)) is None:
                key = hashlib.blake2b(repr(_plain(cell)).encode(), digest_size=8).digest()
                number = self._numbers[cell] = int.from_bytes(key) >> 1
        except Exception as error:
            raise InputError(
                f"evaluate.cell={self.name} must turn one observation into something hashable, such as a tuple "
                f"({type(error).__name__}: {error})."
            ) from error
        return number


def _plain(value: Any) -> Any:
    """The same for equal values, in every process: a run that goes on must number its cells as before."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, numbers.Real):
        return int(value) if value % 1 == 0 else float(value)  # pyright: ignore[reportArgumentType]
    if isinstance(value, str | bytes | enum.Enum | None):
        return value
    if dataclasses.is_dataclass(value):
        return [_plain(getattr(value, field.name)) for field in dataclasses.fields(value) if field.compare]
    if isinstance(value, frozenset):
        return sorted(repr(_plain(item)) for item in value)
    return tuple(map(_plain, value)) if isinstance(value, tuple) else pickle.dumps(value)
