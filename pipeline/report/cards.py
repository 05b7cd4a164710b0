"""A card for each option: its description, its map, its clip, and the bytes that its purpose weighs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...models.features.maps import RamBits
from ...models.purposes.base import Purposes
from ..artifacts import Footage
from ..evaluation.probes import Start
from ..progress import progress
from ..rollout.workers import Workers
from . import screens
from .clips import film
from .html import Card, Group
from .portraits import NEVER_STARTS, STAYS, WANDERS, Journey, Portrait, ends_alike, portrait
from .scenes import Scene
from .style import data_url

MOST_CARDS = 32
SHOWN_BYTES = 4
LAST_KINDS = WANDERS, STAYS, NEVER_STARTS
VERDICTS = {
    "better": "beats simple policies on its purpose",
    "level": "level with a simple policy on its purpose",
    "worse": "behind a simple policy on its purpose",
}


@dataclass(frozen=True)
class Cards:
    workers: Workers
    rows: Sequence[dict[str, Any]]  # of the options in the metrics
    footage: Footage
    purposes: Purposes
    scene: Scene | None
    whole_episode: bool  # show each option's episode from reset, not its runs from the held-out states
    save: Callable[[str, Figure], str]  # given a name and a figure, gives the address of its picture

    def groups(self) -> list[Group]:
        """The largest first, and last the options that go nowhere."""
        kinds: dict[str, list[Card]] = {}
        for index, (each, (clip, screen)) in enumerate(zip(self._portraits, self._films(), strict=True)):
            kinds.setdefault(each.kind, []).append(self._card(index, clip, screen))
        order = sorted(kinds, key=lambda kind: LAST_KINDS.index(kind) if kind in LAST_KINDS else -len(kinds[kind]))
        return [Group(kind[0].upper() + kind[1:], kinds[kind]) for kind in order]

    @cached_property
    def _portraits(self) -> list[Portrait]:
        traces = self.footage.episodes if self.whole_episode else self.footage.runs
        return [
            portrait(trace, row, self.scene, self.workers.world.action_names, self.whole_episode)
            for trace, row in zip(traces, self.rows[:MOST_CARDS], strict=False)
        ]

    def _films(self) -> list[tuple[bytes | None, np.ndarray | None]]:
        if not self.workers.world.has_ram:
            return [(None, None)] * len(self._portraits)
        tasks = [self._replay(each.typical) for each in self._portraits]
        return list(progress("clips", len(tasks), "clips", self.workers.map(film, tasks)))

    def _replay(self, journey: Journey | None) -> tuple[Start, list[int], int]:
        starts = self.footage.starts
        if journey is None:  # one picture of a state in which it has ended
            return Start(self.footage.start_seed, 0, starts[0].tolist()), [0], 0
        route = starts[journey.start].tolist() if journey.start < len(starts) else []
        # The map's screen is from the middle of the stay in the last room, away from a death or a doorway.
        stay = journey.steps[journey.rooms == journey.rooms[-1]] if len(journey.steps) else [0]
        return Start(self.footage.start_seed, journey.start, route), journey.actions.tolist(), int(stay[len(stay) // 2])

    def _card(self, index: int, clip: bytes | None, screen: np.ndarray | None) -> Card:
        row, own, scene, pictures, notes = self.rows[index], self._portraits[index], self.scene, [], []
        name = f"option {row['option']}"
        if scene and own.typical and len(own.typical.points):
            figure = screens.option_map(own.journeys, int(own.typical.rooms[-1]), scene, screen)
            pictures.append((f"Map of {name}", self.save(name, figure)))
            twins = (i for i, other in enumerate(self._portraits) if i != index and ends_alike(own, other, scene))
            if own.kind != STAYS and (numbers := [str(self.rows[twin]["option"]) for twin in twins]):
                notes.append(f"Ends in the same places as option{'s' * (len(numbers) > 1)} {', '.join(numbers)}.")
        if clip:
            pictures.append((f"Clip of {name}", data_url(clip, "gif")))
        if 0 < row["starts"] < 1 and not self.whole_episode:
            notes.append(f"Starts in {row['starts']:.0%} of the states.")
        if row.get("landmarks"):
            notes.append(f"At least once it reaches: {', '.join(row['landmarks'])}.")
        # Runs of release 0.2.0 say only whether an option was ahead.
        verdict = row.get("verdict", "better" if row["beats_baselines"] else "")
        text = " ".join([own.sentence, *notes])
        weights = self._heaviest_bytes(row["purpose"])
        badge, has_map = (verdict, VERDICTS.get(verdict, "")), len(pictures) > bool(clip)
        return Card(row["option"], purpose_name(row), text, *badge, pictures, weights, has_map)

    def _heaviest_bytes(self, purpose: int) -> list[tuple[int, str, float]]:
        """Each one's address, its name if we know it, and its share of the vector's squared length."""
        if self.purposes.vectors is None or not isinstance(self.purposes.features, RamBits):
            return []
        weights = (self.purposes.vectors[purpose] ** 2).reshape(-1, 8).sum(axis=1)
        names = self.scene.byte_names if self.scene else {}
        heaviest = [byte for byte in np.argsort(-weights)[:SHOWN_BYTES].tolist() if weights[byte] > weights.max() / 10]
        return [(byte, names.get(byte, ""), weights[byte] / weights.sum()) for byte in heaviest]


def purpose_name(row: dict[str, Any]) -> str:
    return f"{'+' if row['sign'] > 0 else '−'}e{row['purpose']}"
