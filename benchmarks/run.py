"""Runs benchmarks and rewrites their tables in runs/reference/benchmarks/. Use a quiet machine."""

import argparse
import csv
from pathlib import Path

from decomposition import decomposition
from emulation import collection, discovery_cycle, look_ahead
from interfaces import comparison, sweep, wrapper
from tabulate import tabulate
from training import training
from whole_runs import main_job, mazes, proto_values

PARTS = collection, look_ahead, decomposition, training, discovery_cycle
WHOLES = main_job, mazes, proto_values, wrapper, sweep, comparison
BENCHMARKS = {each.__name__: each for each in PARTS + WHOLES}
TABLES = Path(__file__).parents[1] / "runs" / "reference" / "benchmarks"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    TABLES.mkdir(parents=True, exist_ok=True)
    for name in parser.parse_args().only:
        rows = [
            {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in row.items()} for row in BENCHMARKS[name]()
        ]
        print(tabulate(rows, "keys", "github"), end="\n\n", flush=True)
        with (TABLES / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, ["task", "who", "value", "unit", "our speed-up"], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
