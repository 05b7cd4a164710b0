"""Does an option pursue its purpose? Its intrinsic return, beside simpler policies' from the same states."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...models.features.maps import Features
from ..rollout.trace import Trace

# A run has arrived once it has closed this share of the gap between its start and the best known value.
ARRIVED = 0.9
ROUNDING = 1e-9


def measure_returns(
    features: Features,
    directions: np.ndarray,
    best_known: np.ndarray,
    option_runs: Sequence[Sequence[Trace]],
    simple_runs: Sequence[Sequence[Trace]],
    horizon: int,
) -> list[dict[str, Any]]:
    """Runs are [policy][start]; the simple policies are random play, then each constant action.

    A return is the undiscounted sum of rewards, eᵀ(φ(end) − φ(start)). The simple policies are measured twice:
    over the whole horizon, and stopped after as many steps as the option took from that start.
    """

    def potentials(run: Trace, vectors: np.ndarray) -> np.ndarray:
        return np.pad(features.potentials(run.states, vectors), [(0, horizon + 1 - len(run)), (0, 0)], "edge")

    simple = np.array([[potentials(run, directions) for run in runs] for runs in simple_runs])
    simple -= simple[:, :, :1]
    rows = []
    for option, runs in enumerate(option_runs):
        climb = np.array([potentials(run, directions[[option]])[:, 0] for run in runs])
        gains = climb - climb[:, :1]
        lengths = np.array([len(run) - 1 for run in runs])
        stopped = np.array([run.steps["terminated"].any() or run.steps["truncated"].any() for run in runs])
        started = lengths > 0
        whole = simple[:, :, -1, option].mean(axis=1)
        matched = simple[:, np.arange(len(runs)), lengths, option].mean(axis=1)
        gain = gains[:, -1].mean()
        rows.append(
            {
                "intrinsic_return": gain,
                "intrinsic_return_error": gains[:, -1].std() / np.sqrt(max(len(runs) - 1, 1)),
                "random_return": whole[0],
                "constant_return": whole[1:].max(),
                "random_return_same_length": matched[0],
                "constant_return_same_length": matched[1:].max(),
                "beats_baselines": gain > max(0, whole.max()) + ROUNDING,
                "beats_baselines_same_length": gain > max(0, matched.max()) + ROUNDING,
                "starts": started.mean(),
                "length": lengths[started].mean() if started.any() else 0.0,
                "terminates": ((lengths < horizon) & ~stopped)[started].mean() if started.any() else None,
                "reaches_best": (gains.max(axis=1) >= ARRIVED * (best_known[option] - climb[:, 0])).mean(),
            }
        )
    return [{key: None if value is None else np.asarray(value).item() for key, value in row.items()} for row in rows]
