"""Runs benchmarks, and rewrites their tables in runs/reference/benchmarks/ and the page docs/benchmarks.md."""

import argparse
import csv
import inspect
import json
import re
from pathlib import Path

import psutil
import tables
import torch
from commands import comparison, default_run, start, sweep, whole_commands
from cores import cores, long_runs, updates
from decomposition import decomposition, estimator
from emulation import collection, look_ahead
from machines import gpu, many_cores
from python_api import stored_runs, wrapper
from scale import scale
from tabulate import tabulate
from timing import CORES, Figure
from whole_job import one_option, whole_job

from eigenoptions.models.dqn.learning import fast_dtype
from eigenoptions.pipeline.store.manifest import release

WHOLES = default_run, whole_job, one_option, cores, long_runs, scale, whole_commands, start, sweep, comparison
PARTS = collection, look_ahead, decomposition, updates, stored_runs, wrapper, estimator
BENCHMARKS = {each.__name__: each for each in (*WHOLES, *PARTS, gpu, many_cores)}
TABLES = tables.TABLES / "benchmarks"
MACHINES = TABLES / "machines.json"
INTRODUCTION = """\
# Benchmarks

```sh
pip install -e '.[benchmarks,joblib]'
python benchmarks/run.py   # about two and a half hours on a quiet machine; --only scale start … for some
```

That command writes this page and [its tables](../runs/reference/benchmarks). Each peer runs beside us in the same run,
and a factor in brackets says how many times faster we are. Figures are single runs unless their method says otherwise,
and can move by a third from one run to the next.

Unless a section says otherwise, it was measured with {machine}."""


def this_machine() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    precision = str(fast_dtype(torch.device("cpu"))).removeprefix("torch.")
    return (
        f"release {release()} on {CORES} cores of {name[1] if name else 'a processor'} "
        f"({torch.backends.cpu.get_cpu_capability()}, learning in {precision}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, "
        + (torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU")
    )


def measure(name: str) -> None:
    figures = [[f"{x:.4g}" if isinstance(x, float) else x for x in figure] for figure in BENCHMARKS[name]()]
    if not figures:
        print(f"{name}: skipped, since this machine lacks the hardware.")
        return
    with (TABLES / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([Figure._fields, *figures])
    MACHINES.write_text(json.dumps(json.loads(MACHINES.read_bytes()) | {name: this_machine()}, indent=1) + "\n")
    print(section(name), end="\n\n", flush=True)


def section(name: str) -> str:
    """A benchmark's docstring is its title, the heading of its first column, and its method."""
    heading, method = inspect.cleandoc(BENCHMARKS[name].__doc__ or "").split("\n\n", 1)
    title, _, unit = heading.removesuffix(".").partition(", in ")
    rows: dict[str, dict[str, str]] = {}
    for row, column, value, speed_up in list(csv.reader((TABLES / f"{name}.csv").read_text("utf-8").splitlines()))[1:]:
        rows.setdefault(row, {unit: row})[column] = rounded(value) + (speed_up and f" ({rounded(speed_up, 2)}×)")
    table = tabulate(list(rows.values()), "keys", "github", disable_numparse=True)
    # Without padding, a changed figure changes one line.
    return f"## {title}\n\n{method}\n\n" + re.sub(r"-{4,}", "---", re.sub(" {2,}", " ", table))


def rounded(number: str, digits: int = 3) -> str:
    return f"{float(f'{float(number):.{digits}g}'):,.10g}"


def page() -> str:
    machines = json.loads(MACHINES.read_bytes())
    usual = max(machines.values(), key=list(machines.values()).count)
    sections = [
        section(name) + f"\n\nMeasured with {machines[name]}." * (machines[name] != usual)
        for name in BENCHMARKS
        if name in machines
    ]
    return "\n\n".join([INTRODUCTION.format(machine=usual), *sections]) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=BENCHMARKS, default=list(BENCHMARKS), help="none: only the page")
    for chosen in parser.parse_args().only:
        measure(chosen)
    (tables.ROOT / "docs" / "benchmarks.md").write_text(page(), "utf-8")
