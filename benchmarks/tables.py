"""Tables in runs/reference/ that fill up run by run, so that a command that is cut off loses nothing."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from eigenoptions.models.statistics import Scores, in_units, interquartile_mean, ratio_verdict, with_interval

ROOT = Path(__file__).parents[1]
TABLES, FIGURES = ROOT / "runs" / "reference", ROOT / "docs" / "figures"
Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines())) if path.exists() else []


def write(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({key: 0 for row in rows for key in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(
            {k: f"{round(v, 3):.8g}" if isinstance(v, float) else v for k, v in row.items()} for row in rows
        )


def add(path: Path, row: Row, key: tuple[str, ...]) -> None:
    """In place of any row that has the same values under `key`."""
    with FileLock(path.parents[1] / f".{path.name}.lock"):
        rows = {tuple(str(each[name]) for name in key): each for each in [*read(path), row]}
        write(path, [rows[values] for values in sorted(rows)])


def ratio_columns(ours: Scores, theirs: Scores) -> Row:
    """The interquartile mean of our runs, each over their mean in its game, with its interval and verdict."""
    ratio, low, high = with_interval(
        lambda first, second: interquartile_mean(in_units(first, second)), ours, theirs, rng=np.random.default_rng(0)
    )
    return {"ratio": ratio, "low": low, "high": high, "verdict": ratio_verdict(low, high)}
