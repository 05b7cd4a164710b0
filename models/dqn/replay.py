"""Batches for the DQN. The host draws row numbers; the states stay on the device that learns."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from ..features.discrete import Digits
from ..features.maps import OneHot, RamBits
from ..transitions import NO_ACTION, Transitions
from .inputs import NetworkInputs
from .learning import Batch

RETURN_STEPS = 5
LEAD_UP_STEPS = 150
INPUTS_IN_A_GROUP = 2**20


class DeviceRows:
    """A tensor that grows within memory reserved for `capacity` rows, and doubles that when it runs out."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._reserved, self.length = capacity, None, 0

    @property
    def tensor(self) -> Tensor:
        assert self._reserved is not None
        return self._reserved[: self.length]

    def extend(self, rows: Tensor, device: torch.device) -> None:
        end = self.length + len(rows)
        if self._reserved is None or end > len(self._reserved):
            size = max(end, self._capacity, 2 * self.length)
            reserved = torch.empty((size, *rows.shape[1:]), dtype=rows.dtype, device=device)
            if self.length:
                reserved[: self.length] = self.tensor
            self._reserved = reserved
        self._reserved[self.length : end].copy_(rows)
        self.length = end


class Replay:
    """The store's states on a device, with room for `capacity`. On the CPU they are the store's own memory."""

    def __init__(self, inputs: NetworkInputs, device: torch.device, capacity: int = 0) -> None:
        self.inputs, self.device, self.capacity = inputs, device, capacity
        self._columns = self.tensor(inputs.columns)
        self._standard = [self.tensor(array) for array in (inputs.mean, inputs.deviation) if array is not None]
        self._digits = self.tensor(inputs.encoding.columns) if isinstance(inputs.encoding, Digits) else None
        self._copied = DeviceRows(capacity)

    def forget(self) -> None:
        """The store's rows have moved."""
        self._copied.length = 0

    def cover(self, states: np.ndarray) -> None:
        """Catches up with a store that has grown."""
        if self.device.type == "cpu":
            self._states = torch.from_numpy(states)
        else:
            self._copied.extend(torch.from_numpy(states[self._copied.length :]), self.device)
            self._states = self._copied.tensor

    def tensor(self, array: np.ndarray) -> Tensor:
        dtype = np.float32 if array.dtype.kind == "f" else np.int64
        return torch.from_numpy(array.astype(dtype)).to(self.device)

    def groups(self, first: np.ndarray, later: np.ndarray, *others: np.ndarray) -> Iterator[tuple[Tensor, ...]]:
        """The network's inputs, the rows of both ends and the `others`, a few batches at a time to save calls."""
        size = max(1, INPUTS_IN_A_GROUP // (2 * first.shape[1] * len(self._columns)))
        parts = (self.tensor(array).split(size) for array in (np.stack([first, later], axis=1), *others))
        return ((self._encode(rows), rows, *rest) for rows, *rest in zip(*parts, strict=True))

    def _encode(self, rows: Tensor) -> Tensor:
        """What `NetworkInputs` gives for those states, [*rows.shape, inputs]."""
        states = self._states.index_select(0, rows.flatten()).view(*rows.shape, -1)
        if isinstance(self.inputs.encoding, OneHot):
            return (states == self._columns).view(torch.int8)
        if self._digits is not None:
            a, b, c, d, e = self._digits
            return (states // a % b // c % d == e).view(torch.int8)
        if isinstance(self.inputs.encoding, RamBits):
            # With the batch last, picking a byte copies a whole line of memory.
            picked = states.mT.contiguous().index_select(-2, self._columns // 8)
            return (picked & (1 << self._columns[:, None] % 8).byte()).clamp_(max=1).view(torch.int8).mT
        mean, deviation = self._standard
        return ((states - mean) / deviation).float()


def sample_steps(
    transitions: Transitions,
    replay: Replay,
    rewards: Callable[[Tensor, Tensor], Tensor],
    discount: float,
    stops: Callable[[np.ndarray], np.ndarray],
    shape: tuple[int, int],
    rng: np.random.Generator,
    free: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Iterator[Batch]:
    """Single steps, because longer returns over other options' actions would be biased.

    `shape` is the number of batches and their size. `stops` tells which of some steps end an option and never pay,
    and `free` which are worth 0.
    """
    sources = transitions.sources[rng.integers(len(transitions), size=shape)]
    steps = transitions.steps[sources]
    stopped = stops(sources)
    unpaid = free(sources) if free else np.zeros(shape, bool)
    limits = np.where(unpaid, 0, -np.inf), np.where(stopped | unpaid, 0, np.inf)
    details = steps["action"], *limits, float(discount) * ~(steps["terminated"] | stopped)
    for inputs, rows, action, floor, ceiling, discounts in replay.groups(sources, sources + 1, *details):
        paid = rewards(inputs, rows).clamp(floor[:, None], ceiling[:, None])
        yield from map(Batch, inputs, action, paid, discounts, strict=True)


def sample_returns(
    transitions: Transitions,
    replay: Replay,
    rewards: np.ndarray,
    discount: float,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """Returns of up to `RETURN_STEPS` steps on one stored reward for each state. A lost life ends them.

    Half of each batch is from the steps that led up to a reward, which are too few in a hard game.
    """
    steps = transitions.steps
    stops = steps["terminated"] | steps["life_lost"]
    last_steps = np.flatnonzero(stops | np.roll(steps["action"] == NO_ACTION, -1))
    first = transitions.sources[rng.integers(len(transitions), size=shape)]
    if len(paid := np.flatnonzero(rewards > 0)):
        before = (rng.choice(paid, shape) - rng.integers(LEAD_UP_STEPS, size=shape)).clip(0)
        first[:, ::2] = np.where(steps["action"][before] != NO_ACTION, before, first)[:, ::2]
    ages, length = np.arange(RETURN_STEPS), last_steps[np.searchsorted(last_steps, first)] + 1 - first
    length = length.clip(max=RETURN_STEPS)
    total = (rewards.take(first[..., None] + ages, mode="clip") * (ages < length[..., None])) @ discount**ages
    details = steps["action"][first], total[:, None], discount**length * ~stops[first + length - 1]
    for inputs, _, *rest in replay.groups(first, first + length, *details):
        yield from map(Batch, inputs, *rest, strict=True)
