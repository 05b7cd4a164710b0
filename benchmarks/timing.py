"""What the benchmarks share: their figures, and ways to time a call or a command."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from eigenoptions.pipeline import Result, load_run

CORES = len(os.sched_getaffinity(0))


class Figure(NamedTuple):
    """One cell of a benchmark's table."""

    row: str
    column: str
    value: float
    speed_up: float | None = None  # ours, over this peer


def side_by_side(column: str, values: dict[str, float], *, rates: bool = False) -> list[Figure]:
    """Ours, which comes first, and its peers. The values are times unless they are `rates`."""
    (name, ours), *peers = values.items()
    others = [Figure(peer, column, value, ours / value if rates else value / ours) for peer, value in peers]
    return [Figure(name, column, ours), *others]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest of some runs."""
    return min(timed(work)[1] for _ in range(repeats))


def installed(command: str) -> Path:
    return Path(sys.executable).with_name(command)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int  # the sum of each process's peak
    main_busy: float  # seconds of processor time
    workers_busy: float


@contextmanager
def measured_run(*arguments: str, variables: dict[str, str] | None = None) -> Iterator[tuple[Result, Cost]]:
    """The `eigenoptions` command from start to exit, in a folder that is deleted afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        command, peaks, busy = [installed("eigenoptions"), *arguments, f"run_dir={folder}"], {}, {}
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | (variables or {}))
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, OSError):
                for each in (parent := psutil.Process(process.pid)), *parent.children(recursive=True):
                    busy[each.pid] = sum(each.cpu_times()[:2])
                    if peak := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{each.pid}/status").read_text()):
                        peaks[each.pid] = 1024 * int(peak[1])
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
        elapsed, main = time.perf_counter() - started, busy.pop(process.pid)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        yield load_run(folder), Cost(elapsed, sum(peaks.values()), main, sum(busy.values()))
