"""What a RAM byte does to the picture: a nudge writes another value into it, and the game draws what follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

LEAST_SHIFT = 3  # pixels
ON_THE_LINE = 5  # pixels
LEAST_SPREAD = 8  # pixels: the deviation of places that a byte must explain before it is said to follow them


class Line(NamedTuple):
    """A thing is drawn at offset + scale · value."""

    offset: float
    scale: float
    share: float  # of the moments that bear it out


@dataclass(frozen=True)
class Nudges:
    """The nudges of one byte, one at each of n moments."""

    values: np.ndarray  # [n, 2]: the byte while the game was drawn, without the nudge and with it
    places: np.ndarray  # [n, 2, 2]: the column and row of what moved, for each of those values
    changed: np.ndarray  # [n, rows, columns]: the pixels that the nudge changed

    @staticmethod
    def from_pictures(values: np.ndarray, plain: Sequence[np.ndarray], nudged: Sequence[np.ndarray]) -> Nudges:
        """Each picture is a few frames of palette numbers, since many games draw a thing only in some frames."""
        pairs = list(zip(plain, nudged, strict=True))
        changed = np.array([(before != after).any(axis=0) for before, after in pairs])
        return Nudges(values, np.array([_places(*pair) for pair in pairs]), changed)

    @cached_property
    def moved(self) -> np.ndarray:
        """Whether each nudge moved something along x, and along y, [n, 2]."""
        shift = np.abs(self.places[:, 1] - self.places[:, 0])
        return (shift >= LEAST_SHIFT) & (shift > 2 * shift[:, ::-1])

    def placing(self, axis: int) -> Line:
        """Where the nudges put the thing that they move. A speed moves a thing too, but to no one place."""
        moved = self.moved[:, axis]
        offset, scale, share = _line(self.values[moved].ravel(), self.places[moved, :, axis].ravel())
        return Line(offset, scale, share * moved.mean())

    def following(self, other: Nudges, axis: int) -> Line:
        """How this byte, left alone, tells the place of the thing that the other byte moves."""
        moved = other.moved.any(axis=1)
        pixels = other.places[moved, 0, axis]
        if moved.sum() < 6 or pixels.std() < LEAST_SPREAD:
            return Line(0, 0, 0)
        offset, scale, share = _line(self.values[moved, 0], pixels)
        standing = np.mean(np.abs(pixels - np.median(pixels)) <= ON_THE_LINE)  # which any byte explains
        return Line(offset, scale, max(share - standing, 0) / max(1 - standing, 0.3))

    def overlap(self, other: Nudges) -> float:
        """About 0.5 if both bytes move the same thing, for both take it from where it was. Else about 0."""
        both, ours, theirs = (
            np.count_nonzero(mask, axis=(1, 2)) for mask in (self.changed & other.changed, self.changed, other.changed)
        )
        return float(np.mean(both / np.sqrt(np.maximum(ours * theirs, 1))))


def _line(values: np.ndarray, pixels: np.ndarray) -> Line:
    """From medians (Theil and Sen), which ignore the nudges that moved something else."""
    apart = values.astype(int)[:, None] - values
    if not apart.any():
        return Line(0, 0, 0)
    scale = float(np.median((pixels[:, None] - pixels)[apart > 0] / apart[apart > 0]))
    offset = float(np.median(pixels - scale * values))
    return Line(offset, scale, float(np.mean(np.abs(offset + scale * values - pixels) <= ON_THE_LINE)) * bool(scale))


def _places(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the colours of the thing that moved were lost, and where they were gained, [2, 2]."""
    differs = np.flatnonzero(before != after)
    points = np.unravel_index(differs, before.shape)[:0:-1]
    colours = before.ravel()[differs], after.ravel()[differs]
    counts = [np.bincount(side, minlength=256) for side in colours]
    # The background moves the opposite way, but only a tiny share of it.
    weights = np.minimum(*counts) ** 2 / np.maximum(np.bincount(before.ravel()[::7], minlength=256), 1)
    weights /= max(weights.sum(), 1e-9)
    return np.array(
        [
            [weights @ (np.bincount(side, along, 256) / np.maximum(count, 1)) for along in points]
            for side, count in zip(colours, counts, strict=True)
        ]
    )
