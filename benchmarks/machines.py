"""What a larger machine adds. Each benchmark gives nothing on a machine that lacks the hardware."""

from collections.abc import Iterator

import numpy as np
import torch
from timing import CORES, Figure, measured_run

SEEDS = 21, 22, 23
MANY_CORES = 8


def gpu() -> Iterator[Figure]:
    """The default job on a GPU.

    `eigenoptions env.game=alien` with `device=cpu` and `device=cuda`, without the control, as the mean and the range of
    three seeds. The devices round differently, so their options differ as those of two seeds do.
    """
    for device in ("cpu", "cuda") if torch.cuda.is_available() else ():
        measures: dict[str, list[float]] = {}
        for seed in SEEDS:
            settings = "env.game=alien", f"seed={seed}", "evaluate.baselines=[ez_greedy]", "until=evaluate"
            with measured_run(*settings, f"device={device}") as (result, _):
                found = {
                    "seconds of training": result.manifest["stages"]["train"]["seconds"],
                    "pace": result.metrics["frozen_coverage"]["eigenoptions"]["pace"],
                    "options that beat the baselines": sum(row["beats_baselines"] for row in result.metrics["options"]),
                }
            for name, value in found.items():
                measures.setdefault(name, []).append(value)
        for name, values in measures.items():
            yield Figure(name, device, float(np.mean(values)))
            yield Figure(name, f"{device}, range", float(np.ptp(values)))


def many_cores() -> Iterator[Figure]:
    """The cycle on many cores, in seconds.

    2M frames of `experiment=explore games=16 until=train`, from start to exit. Every row gives the same result. The
    factor is over one core.
    """
    alone = None
    for workers in (1, 4, min(CORES, 16)) if CORES >= MANY_CORES else ():
        with measured_run("experiment=explore", "games=16", "until=train", "seed=21", f"workers={workers}") as (
            _,
            cost,
        ):
            yield Figure(f"`workers={workers}`", "Montezuma's Revenge", cost.seconds, alone and alone / cost.seconds)
            alone = alone or cost.seconds
