"""Where some games keep the player's position. For evaluation and figures only: discovery never reads this.

Addresses are from AtariARI (Anand et al., 2019). The screen mappings are fitted to the games' pictures.
"""

from dataclasses import dataclass, field

import numpy as np

ROOM_SHIFT = 16


@dataclass(frozen=True)
class Annotation:
    x: int | None
    y: int
    room: int | None = None
    level: int | None = None
    cell_height: int = 8
    # The player's centre on the screen is offset + scale · byte.
    x_offset: float = 0
    y_offset: float = 0
    y_scale: float = 1
    plan: dict[int, tuple[int, int]] = field(default_factory=dict)  # each room's row and column on a map

    def cell(self, ram: bytes) -> int:
        """(level, room, x // 8, y // 8), one byte each."""
        level = 0 if self.level is None else ram[self.level]
        room = 0 if self.room is None else ram[self.room]
        x = 0 if self.x is None else ram[self.x]
        return (level << 8 | room) << ROOM_SHIFT | (x // 8) << 8 | ram[self.y] // self.cell_height

    def position(self, ram: np.ndarray) -> np.ndarray:
        """The player's x and y bytes, [n, 2]."""
        x = np.zeros(len(ram)) if self.x is None else ram[:, self.x]
        return np.column_stack([x, ram[:, self.y]]).astype(int)

    def pixels(self, position: np.ndarray) -> np.ndarray:
        return position * [1, self.y_scale] + [self.x_offset, self.y_offset]


_PYRAMID = dict(enumerate((row, column) for row in range(4) for column in range(3 - row, 6 + row)))

ANNOTATIONS = {
    "freeway": Annotation(None, 14, cell_height=4, x_offset=47, y_offset=197, y_scale=-1),
    "montezuma_revenge": Annotation(42, 43, room=3, level=57, x_offset=3, y_offset=318, y_scale=-1, plan=_PYRAMID),
    "ms_pacman": Annotation(10, 16, x_offset=-9, y_offset=6),
    "venture": Annotation(85, 26, room=90, y_offset=25, y_scale=2),
    "hero": Annotation(27, 31, room=28, level=117, x_offset=3, y_offset=147, y_scale=-1),
    # This height follows a jump only roughly.
    "private_eye": Annotation(63, 86, room=92, x_offset=5, y_offset=212, y_scale=-3),
    "pitfall": Annotation(97, 105, room=1, x_offset=3, y_offset=83),
}
