"""Maze layouts as text: X is a wall, `.` is floor, S the start and G the goal."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from ...models.errors import InputError

# Four rooms is the layout of Sutton, Precup and Singh (1999).
BUILT_IN = {
    "four_rooms": [
        "XXXXXXXXXXXXX",
        "X.....X....GX",
        "X.....X.....X",
        "X...........X",
        "X.....X.....X",
        "X.....X.....X",
        "XX.XXXX.....X",
        "X.....XXX.XXX",
        "X.....X.....X",
        "X.....X.....X",
        "X...........X",
        "XS....X.....X",
        "XXXXXXXXXXXXX",
    ],
    "open_10x10": ["X" * 12, "X.........GX", *["X..........X"] * 8, "XS.........X", "X" * 12],
    "i_maze": ["X" * 17, f"X.{'X' * 13}GX", f"X{'.' * 15}X", f"XS{'X' * 13}.X", "X" * 17],
}

MAX_CELLS = 1_000_000


@dataclass(frozen=True)
class Layout:
    """States are the floor cells in reading order."""

    floor: np.ndarray  # [rows, columns] of bool
    start: int
    goal: int | None

    @property
    def checksum(self) -> str:
        description = repr((self.floor.shape, self.start, self.goal)).encode()
        return hashlib.sha256(description + self.floor.tobytes()).hexdigest()

    @property
    def rows(self) -> list[str]:
        """As text, which `parse_layout` reads."""
        cells = np.full(self.floor.sum(), ".")
        cells[self.start] = "S"
        if self.goal is not None:
            cells[self.goal] = "G"
        grid = np.full(self.floor.shape, "X")
        grid[self.floor] = cells
        return ["".join(row) for row in grid]


def load_layout(name_or_path: str) -> Layout:
    if name_or_path.lower() in BUILT_IN:
        return parse_layout("\n".join(BUILT_IN[name_or_path.lower()]))
    try:
        return parse_layout(Path(name_or_path).expanduser().read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"env.layout={name_or_path} is not one of {', '.join(BUILT_IN)}, nor a file: {error.strerror}."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name_or_path} is not UTF-8 text; save it in that encoding.") from error
    except InputError as error:
        raise InputError(f"{name_or_path}: {error}") from error


def parse_layout(text: str) -> Layout:
    """Without an S the start is the first floor cell; without a G no episode ends."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    header = re.fullmatch(r"(\d+)\s*,\s*(\d+)", lines[0][1]) if lines else None
    header_line = lines.pop(0)[0] if header else None
    _refuse_spaces_as_cells(text.splitlines(), [number for number, _ in lines])
    for number, line in lines:
        if unknown := re.search(r"[^XxSsGg.]", line):
            raise InputError(
                f"line {number}, column {unknown.start() + 1} has {unknown.group()!r}; "
                "a maze has only X (wall), . (floor), S (start) and G (goal)."
            )
        if len(line) != len(lines[0][1]):
            raise InputError(f"line {number} has {len(line)} cells, but line {lines[0][0]} has {len(lines[0][1])}.")
    if sum(len(line) for _, line in lines) > MAX_CELLS:
        raise InputError(f"the maze has more than {MAX_CELLS:,} cells, which is the limit.")

    grid = np.array([list(line.upper()) for _, line in lines], dtype="U1", ndmin=2)
    floor = grid != "X"
    if floor.sum() < 2:
        raise InputError(f"the maze has {'one' if floor.any() else 'no'} floor cell; it needs at least two.")
    if header and grid.shape != (int(header[1]), int(header[2])):
        rows, columns = grid.shape
        raise InputError(f"line {header_line} says {header[0]}, but {rows} rows of {columns} cells follow.")

    cells = np.argwhere(floor)

    def where(state: int) -> str:
        row, column = cells[state]
        return f"cell ({row}, {column}) on line {lines[row][0]}"

    parts = np.asarray(scipy.ndimage.label(floor)[0])[floor]
    main = np.bincount(parts).argmax()
    if (parts != main).any():
        cut_off, connected = int((parts != main).argmax()), int((parts == main).argmax())
        raise InputError(f"{where(cut_off)} is cut off from {where(connected)}; all floor must be connected.")

    def marked(letter: str) -> int | None:
        states = np.flatnonzero(grid[floor] == letter).tolist()
        if len(states) > 1:
            raise InputError(f"{where(states[1])} is a second {letter}; a maze has at most one.")
        return states[0] if states else None

    start, goal = marked("S"), marked("G")
    return Layout(floor, int(goal == 0) if start is None else start, goal)


def _refuse_spaces_as_cells(lines: list[str], numbers: list[int]) -> None:
    """Spaces within the maze's outline could be meant as floor or as wall. `numbers` are those of its rows."""
    if not numbers:
        return
    first = lines[numbers[0] - 1]
    indent = len(first) - len(first.lstrip())
    for number, line in enumerate(lines[numbers[0] : numbers[-1]], numbers[0] + 1):
        if not line.strip() and len(line) >= len(first.rstrip()):
            raise InputError(f"line {number} is a row of spaces; write . for floor and X for wall, or remove it.")
        if line.strip() and len(line) - len(line.lstrip()) != indent:
            raise InputError(f"line {number} is indented unlike line {numbers[0]}; write . for floor and X for wall.")
