"""The start states and landmarks of the three games in Machado, Bellemare and Bowling (2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PaperGame:
    # From reset to each start state, at frame skip 1 without sticky actions, as ACTION*frames.
    routes: dict[str, str]
    # Boxes (x from, x to, y from, y to) in the game's position bytes. For evaluation only.
    landmarks: dict[str, tuple[int, int, int, int]]

    def start_routes(self, action_names: Sequence[str]) -> list[list[int]]:
        held = ([item.split("*") for item in route.split()] for route in self.routes.values())
        return [[action_names.index(name) for name, frames in route for _ in range(int(frames))] for route in held]

    def landmarks_reached(self, position: np.ndarray) -> list[str]:
        """The landmarks that a run enters, other than one it starts in."""
        x, y = position.T
        inside = {name: (a <= x) & (x <= b) & (c <= y) & (y <= d) for name, (a, b, c, d) in self.landmarks.items()}
        return [name for name, visits in inside.items() if visits.any() and not visits[0]]


_UP_FREEWAY = "NOOP*90 UP*24 NOOP*32 UP*40 NOOP*24"
_DOWN_TO_THE_SKULL = "DOWN*32 RIGHT*2 RIGHTFIRE*8 UP*8 RIGHT*8 RIGHTFIRE*8 DOWN*24 RIGHTFIRE*8 UP*8 RIGHT*10 DOWN*36"
_JUMP_LEFT = "LEFTFIRE*8 UP*8"

# The routes come from a best-first search over emulator states.
PAPER_GAMES = {
    "freeway": PaperGame(
        routes={
            "y = 6": "NOOP*90",
            "y = 31": "NOOP*90 UP*25",
            "y = 66": "NOOP*90 UP*24 NOOP*32 UP*36",
            "y = 116": f"{_UP_FREEWAY} UP*46",
            "y = 141": f"{_UP_FREEWAY} UP*71",
            "y = 6, after a crossing": f"{_UP_FREEWAY} UP*108",
        },
        landmarks={"middle of the road": (0, 0, 86, 94), "far side": (0, 0, 172, 255)},
    ),
    "montezuma_revenge": PaperGame(
        routes={
            "(77, 235)": "NOOP*115",
            "(73, 148)": f"{_DOWN_TO_THE_SKULL} LEFT*48 {_JUMP_LEFT} LEFT*8 UP*8 RIGHT*10",
            "(130, 235)": "RIGHT*8 RIGHTFIRE*8 UP*8 RIGHT*31",
            "(24, 235)": f"LEFT*8 {_JUMP_LEFT} LEFT*31",
            "(77, 235), after a lost life": "LEFT*86",
            "(9, 192), with the key": f"{_DOWN_TO_THE_SKULL} {_JUMP_LEFT} LEFT*8 {_JUMP_LEFT} LEFT*16 {_JUMP_LEFT} "
            f"LEFT*8 {_JUMP_LEFT} LEFT*8 LEFTFIRE*8 UP*47 LEFTFIRE*8 UP*18",
        },
        landmarks={
            "left door": (20, 26, 235, 235),
            "right door": (128, 134, 235, 235),
            "foot of the middle ladder": (76, 78, 192, 196),
            "right ladder": (132, 134, 170, 188),
            "left ladder": (20, 22, 170, 188),
            "rope": (108, 110, 190, 212),
        },
    ),
    "ms_pacman": PaperGame(
        routes={
            "(88, 98)": "NOOP*250",
            "(134, 158)": "NOOP*250 UP*12 RIGHT*12 UP*12 DOWN*60 RIGHT*12 UP*49",
            "(42, 158)": "NOOP*250 UP*36 DOWN*60 LEFT*12 UP*49",
            "(150, 26)": "NOOP*250 UP*12 RIGHT*12 UP*108 RIGHT*12 DOWN*12 UP*12 RIGHT*12 UP*19",
            "(26, 26)": "NOOP*250 UP*132 LEFT*12 DOWN*12 UP*12 LEFT*12 UP*19",
            "(84, 26)": "NOOP*250 UP*132 RIGHT*12 UP*19",
        },
        landmarks={
            f"{height} {side} {kind}": (x - 2, x + 2, y - 3, y + 3)
            for kind, rows in {"corner": (2, 158), "power pellet": (14, 146)}.items()
            for height, y in zip(("top", "bottom"), rows, strict=True)
            for side, x in {"left": 18, "right": 158}.items()
        },
    ),
}
