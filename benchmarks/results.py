"""Rewrites the result tables in runs/reference/. Runs are kept in runs/results/, and finished ones are reused."""

import argparse
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import experiments
import tables
from tables import Row

from eigenoptions.pipeline import Result, load_run, run


def coverage(result: Result) -> Iterator[Row]:
    for method, whole in result.metrics["coverage"].items():
        row = {"method": method} | {key: whole.get(key) for key in ("frames", "cells", "rooms", "episodes_ended")}
        frozen = result.metrics["frozen_coverage"][method]
        yield row | ({"frozen cells": frozen["cells"]} if frozen["frames"] else {})


def freeway_scores(result: Result) -> Iterator[Row]:
    yield {"best score": result.metrics["scores"]["eigenoptions"]}


def paper_atari(result: Result) -> Iterator[Row]:
    metrics = result.metrics
    reached = sorted({mark for row in metrics["screening"] + metrics["options"] for mark in row["landmarks"]})
    scores = {
        f"score, {name}": metrics["scores"].get(name) for name in ("eigenoptions", "random_directions", "hold UP")
    }
    yield {
        "rank": metrics["rank"],
        "screened": len(metrics["screening"]),
        "screened that reach a landmark": sum(bool(row["landmarks"]) for row in metrics["screening"]),
        **scores,
        "landmarks": "; ".join(reached),
    }


READERS = {
    "freeway_scores": freeway_scores,
    "paper_atari": paper_atari,
    "as_published": paper_atari,
    "gym": coverage,
}
HEIGHTS = Path("runs/results/paper_atari/freeway_as_published/figures/heights.png")


def jobs(table: str) -> Iterator[tuple[Row, list[str], Path]]:
    for labels, overrides in getattr(experiments, table)():
        folder = Path("runs/results", table, re.sub(r"\W+", "_", " ".join(map(str, labels.values()))))
        yield labels, [*overrides.split(), f"run_dir={folder}"], folder


def write_table(table: str) -> None:
    rows = []
    for labels, overrides, folder in jobs(table):
        result = load_run(folder) if (folder / "metrics.json").exists() else run(overrides)
        rows += [labels | row for row in READERS[table](result)]
    tables.write(tables.TABLES / f"{table}.csv", rows)
    if table == "paper_atari":
        shutil.copyfile(HEIGHTS, tables.FIGURES / "paper_heights.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=READERS, default=list(READERS))
    parser.add_argument("--list", action="store_true", help="print the commands, to run them elsewhere")
    arguments = parser.parse_args()
    for name in arguments.only:
        if arguments.list:
            print("\n".join(f"eigenoptions {' '.join(overrides)}" for _, overrides, _ in jobs(name)))
        else:
            write_table(name)
