"""Where some games keep the player's position. For evaluation and figures only: discovery never reads this.

Addresses are from AtariARI (Anand et al., 2019) and OCAtari (Delfosse et al., 2023). The screen mappings and the
tests for being out of play are fitted to the games' pictures.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

ROOM_SHIFT = 16
NO_CELL = -1  # the cell of a state that earns no coverage

# A test of RAM bytes. It is given one state or a [128, n] array, so it joins comparisons with & and |.
Condition = Callable[[Any], Any]

AS_STORED = bytes(range(256))


@dataclass(frozen=True)
class Annotation:
    """The addresses of the player's position. `x` or `y` is None if he cannot move that way."""

    x: int | None
    y: int | None
    room: int | None = None
    level: int | None = None
    cell_width: int = 8
    cell_height: int = 8
    # The coordinate that each value of the byte stands for.
    x_values: bytes = field(default=AS_STORED, repr=False)
    y_values: bytes = field(default=AS_STORED, repr=False)
    # The player's centre on the screen is offset + scale · coordinate.
    x_offset: float = 0
    y_offset: float = 0
    x_scale: float = 1
    y_scale: float = 1
    out_of_play: Condition | None = None  # he is dying, being put back, or not on the screen
    elsewhere: tuple[Condition, Annotation] | None = None  # when other bytes hold the position, and which
    drawn_from: Annotation | None = None  # bytes that follow the picture more closely than those of the cell
    plan: dict[int, tuple[int, int]] = field(default_factory=dict)  # each room's row and column on a map
    others: dict[str, int | Sequence[int]] = field(default_factory=dict)  # further bytes that we know

    @property
    def names(self) -> dict[int, str]:
        """What each known byte holds, in plain words."""
        named = {"player x": self.x, "player y": self.y, "room": self.room, "level": self.level} | self.others
        return {
            address: name
            for name, known in named.items()
            if known is not None
            for address in ([known] if isinstance(known, int) else known)
        }

    def cell(self, ram: bytes) -> int:
        """(level, room, column, row), one byte each, or `NO_CELL`."""
        if self.out_of_play and self.out_of_play(ram):
            return NO_CELL
        if self.elsewhere and self.elsewhere[0](ram):
            return self.elsewhere[1].cell(ram)
        level = 0 if self.level is None else ram[self.level]
        room = 0 if self.room is None else ram[self.room]
        column = 0 if self.x is None else self.x_values[ram[self.x]] // self.cell_width
        row = 0 if self.y is None else self.y_values[ram[self.y]] // self.cell_height
        return (level << 8 | room) << ROOM_SHIFT | column << 8 | row

    def in_play(self, ram: np.ndarray) -> np.ndarray:
        """Whether each state has a cell, [n]. In the others the position means nothing."""
        return ~self.out_of_play(ram.T) if self.out_of_play else np.ones(len(ram), bool)

    def position(self, ram: np.ndarray) -> np.ndarray:
        """The player's x and y in the game's own units, [n, 2]."""
        position = np.zeros((len(ram), 2), int)
        for axis, (address, values) in enumerate([(self.x, self.x_values), (self.y, self.y_values)]):
            if address is not None:
                position[:, axis] = np.frombuffer(values, np.uint8)[ram[:, address]]
        if self.elsewhere:
            applies, other = self.elsewhere
            return np.where(applies(ram.T)[:, None], other.position(ram), position)
        return position

    def pixels(self, position: np.ndarray) -> np.ndarray:
        """Positions as places on the screen. Given RAM, use `on_screen`, which is right in every room."""
        return position * [self.x_scale, self.y_scale] + [self.x_offset, self.y_offset]

    def on_screen(self, ram: np.ndarray) -> np.ndarray:
        """The column and row of the player's centre in the game's picture, [n, 2]."""
        if self.drawn_from:
            return self.drawn_from.on_screen(ram)
        pixels = self.pixels(self.position(ram))
        if self.elsewhere:
            applies, other = self.elsewhere
            return np.where(applies(ram.T)[:, None], other.on_screen(ram), pixels)
        return pixels


_PYRAMID = dict(enumerate((row, column) for row in range(4) for column in range(3 - row, 6 + row)))

# Some games store x as the video chip takes it: coarse steps of 15 pixels in the low half of the byte, and a signed
# shift to the left in the high half.
_COARSE = [(byte & 15, (byte >> 4 ^ 8) - 8) for byte in range(256)]
_COARSE_AND_FINE = bytes((15 * coarse - fine) % 256 for coarse, fine in _COARSE)
# Asteroids keeps the half of the screen in the lowest bit.
_ASTEROIDS_X = bytes((15 * (coarse // 2) - fine + (-5 if coarse % 2 else 82)) % 160 for coarse, fine in _COARSE)


def _pitfall_dying(ram: Any) -> Any:
    """Dropping in after a death, or sinking in a screen with a pit."""
    sinking = (ram[1] & 0x30 != 0) & (ram[103] == 32) & (ram[105] > 32) & (ram[105] <= 54)
    # Byte 104 keeps its value after he has landed, on the ground or in the tunnel.
    dropping = (ram[104] == 223) & (ram[97] == 20) & (ram[105] != 32) & (ram[105] != 86)
    return dropping | sinking


_QBERT_CUBES = np.zeros((256, 256), bool)  # by x and y
for _row in range(6):
    _steps = np.arange(-_row, _row + 1, 2)
    _QBERT_CUBES[77 + 12 * _steps + 4 * (_steps > 0), 25 + 28 * _row] = True


def _qbert_in_the_air(ram: Any) -> Any:
    """Only standing on a cube counts. A fall passes behind cubes, but byte 33 then differs otherwise from y."""
    lead = ram[33] - ram[67]
    return ~(_QBERT_CUBES[ram[43], ram[67]] & ((lead == 43) | (lead == 44) | (lead == 66) | (lead == 67)))


_TENNIS_SCREEN: dict[str, Any] = {"x_offset": 4, "y_offset": 177, "y_scale": -1}

# fmt: off
ANNOTATIONS = {
    "adventure": Annotation(11, 12, room=10, cell_height=4, y_offset=242, y_scale=-2),
    "alien": Annotation(52, 45, cell_height=4, x_offset=21, y_offset=203, y_scale=-2, others={"lives": 64}),
    "asterix": Annotation(
        41, 39, cell_height=1, x_offset=4, y_offset=31, y_scale=16,
        out_of_play=lambda ram: ram[41] == 0,
        others={"score": range(94, 97), "lives": 83},
    ),
    "asteroids": Annotation(
        73, 74, cell_height=4, x_values=_ASTEROIDS_X, x_offset=2, y_offset=23, y_scale=2,
        out_of_play=lambda ram: ram[74] >= 224,
        others={
            "score": (61, 62), "lives and heading": 60, "shot x": (83, 84), "shot y": (86, 87),
            "asteroid x": (*range(21, 28), *range(30, 38)), "asteroid y": (*range(3, 10), *range(12, 20)),
        },
    ),
    "bank_heist": Annotation(
        28, 8, room=0, x_offset=4, y_offset=41,
        out_of_play=lambda ram: ram[8] == 136,
        others={
            "score": range(88, 91), "lives": 85, "fuel": 86, "bank or police x": range(29, 32),
            "bank or police y": range(9, 12), "dynamite x": 32, "dynamite y": 12,
        },
    ),
    "berzerk": Annotation(
        19, 11, x_offset=7, y_offset=15,
        out_of_play=lambda ram: (ram[11] == 127) | (ram[19] == 0),
        others={
            "score": range(93, 96), "lives": 90, "level": 92, "robots killed": 91, "player direction": 14,
            "shot x": 22, "shot y": 23, "robot x": range(65, 73), "robot y": range(56, 65),
        },
    ),
    "boxing": Annotation(
        32, 34, x_offset=12, y_offset=61,
        others={"score": 18, "opponent's score": 19, "clock": 17, "opponent x": 33, "opponent y": 35},
    ),
    "breakout": Annotation(
        72, None, x_offset=-39, y_offset=191,
        others={"ball x": 99, "ball y": 101, "bricks": range(30), "bricks hit": 77},
    ),
    "demon_attack": Annotation(
        16, None, x_values=_COARSE_AND_FINE, x_offset=15, y_offset=180,
        others={"lives": 114, "level": 62, "shot x": 22, "shot y": 21, "demon y": range(69, 72)},
    ),
    "donkey_kong": Annotation(19, 27, y_offset=30, others={"score": 36, "lives": 35}),
    "freeway": Annotation(
        None, 14, cell_height=4, x_offset=47, y_offset=197, y_scale=-1,
        others={"score": 103, "car x": range(108, 118)},
    ),
    # The lane below the first is 255.
    "frogger": Annotation(48, 44, cell_height=1, y_values=AS_STORED[1:] + b"\0", x_offset=2, y_offset=176, y_scale=-13),
    "frostbite": Annotation(
        102, 100, x_offset=4, y_offset=38,
        others={
            "score": range(72, 75), "lives": 76, "igloo blocks": 77, "ice floe x": range(31, 35),
            "enemy x": range(84, 88), "bear x": 104,
        },
    ),
    "hero": Annotation(
        27, 31, room=28, level=117, x_offset=3, y_offset=147, y_scale=-1,
        out_of_play=lambda ram: ram[45] > 83,
        others={"score": (56, 57), "power": 43, "dynamite": 50, "death timer": 45},
    ),
    "jamesbond": Annotation(27, 25, x_offset=3, y_offset=52, others={"shot x": 38, "shot y": 31}),
    "kangaroo": Annotation(
        17, 16, level=36, cell_height=1, x_offset=19, y_offset=16, y_scale=8,
        out_of_play=lambda ram: (ram[54] == 1) | (ram[54] == 128),
        others={"score": (39, 40), "lives": 45, "player pose": 18},
    ),
    "montezuma_revenge": Annotation(
        42, 43, room=3, level=57, x_offset=3, y_offset=318, y_scale=-1, plan=_PYRAMID,
        others={
            "score": range(19, 22), "lives": 58, "player direction": 52, "skull x": 47, "skull y": 46,
            "key or monster x": 44, "key or monster y": 45, "death timer": 55,
        },
    ),
    "ms_pacman": Annotation(
        10, 16, x_offset=-9, y_offset=6,
        others={
            "score": 120, "lives": 123, "dots eaten": 119, "player direction": 56, "ghost x": range(6, 10),
            "ghost y": range(12, 16), "fruit x": 11, "fruit y": 17,
        },
    ),
    "pacman": Annotation(
        49, 89, cell_height=4, x_offset=3, y_offset=8, y_scale=2,
        out_of_play=lambda ram: ram[59] & 32 != 0,  # the tunnel, where y sweeps across the maze
        others={"score": (76, 78, 80), "lives": 24},
    ),
    "pitfall": Annotation(
        97, 105, room=1, x_offset=3, y_offset=83,
        out_of_play=_pitfall_dying,
        others={"clock": (88, 89), "log x": 98, "scorpion x": 99, "rope y": 18, "jump phase": 103},
    ),
    "pong": Annotation(
        None, 51, x_offset=142, y_offset=-5,
        others={"score": 14, "opponent's score": 13, "opponent y": 50, "ball x": 49, "ball y": 54},
    ),
    # Byte 86 follows a jump only roughly, which keeps a jump from counting as a dozen cells.
    "private_eye": Annotation(
        63, 86, room=92, x_offset=5, y_offset=212, y_scale=-3,
        drawn_from=Annotation(63, 97, x_offset=5, y_offset=158, y_scale=-1),
        others={"jump height": 97, "score": (73, 74), "clock": (67, 69), "dove x": 48, "dove y": 39},
    ),
    "qbert": Annotation(43, 67, x_offset=1, y_offset=2, out_of_play=_qbert_in_the_air, others={"lives": 8}),
    "seaquest": Annotation(
        70, 97, x_offset=8, y_offset=38,
        out_of_play=lambda ram: ram[97] == 0,
        others={
            "score": (57, 58), "lives": 59, "oxygen": 102, "divers aboard": 62, "player direction": 86,
            "torpedo x": 103, "enemy x": range(30, 34), "diver or enemy torpedo x": range(71, 75),
        },
    ),
    "space_invaders": Annotation(
        28, None, x_offset=2, y_offset=190,
        others={"score": 104, "lives": 73, "invaders left": 17, "invaders x": 26},
    ),
    "superman": Annotation(28, 29, room=27, cell_height=4, x_offset=6, y_offset=244, y_scale=-2),
    # The players change ends, and the bytes stay with the end.
    "tennis": Annotation(
        26, 24, **_TENNIS_SCREEN,
        elsewhere=(lambda ram: ram[80] == 1, Annotation(27, 25, **_TENNIS_SCREEN)),
        others={
            "far player x": 26, "far player y": 24, "near player x": 27, "near player y": 25, "ends changed": 80,
            "ball x": 16, "ball y": 17, "score": 69, "opponent's score": 70,
        },
    ),
    # Rooms 8 and 9 are the halls. In the others, bytes 85 and 26 are the arrow.
    "venture": Annotation(
        85, 26, room=90, y_offset=25, y_scale=2,
        elsewhere=(
            lambda ram: (ram[90] != 8) & (ram[90] != 9),
            Annotation(79, 20, room=90, x_offset=3, y_offset=25, y_scale=2),
        ),
        others={
            "player x in a hall, else arrow x": 85, "player y in a hall, else arrow y": 26,
            "player x in a room, else monster x": 79, "player y in a room, else monster y": 20,
            "monster x": range(80, 85), "monster y": range(21, 26), "score": (71, 72), "lives": 70,
        },
    ),
    "yars_revenge": Annotation(
        32, 31, x_offset=3, y_offset=10,
        out_of_play=lambda ram: (ram[31] == 84) & (ram[21] == 206),  # the score screen
        others={"shot x": 38, "shot y": 37, "Qotile x": 43, "Qotile y": 42, "missile x": 47, "missile y": 46},
    ),
}
# fmt: on
