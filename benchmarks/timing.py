"""What the benchmarks share."""

import time
from collections.abc import Callable
from typing import Any

Row = dict[str, Any]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest of some runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def side_by_side(task: str, unit: str, values: dict[str, float]) -> list[Row]:
    """Rows for ours, which comes first, and its peers. A speed-up above 1 means that ours is faster."""
    ours = next(iter(values.values()))
    return [
        {"task": task, "who": who, "value": value, "unit": unit}
        | {"our speed-up": ours / value if unit.endswith("/s") else value / ours}
        for who, value in values.items()
    ]
