"""Does an option pursue its purpose? Its intrinsic return, beside simpler policies' from the same states."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...models.features.maps import chunks
from ...models.objectives import Objective, ScaledPurposes
from ...models.purposes.base import Purposes
from ..rollout.trace import Trace
from .verdicts import return_verdict

# A run has arrived once it has closed this share of the gap between its start and the best known value.
ARRIVED = 0.9


def measure_returns(
    purposes: Purposes,
    signed: ScaledPurposes,
    option_runs: Sequence[Sequence[Trace]],
    simple_runs: Sequence[Sequence[Trace]],
    horizon: int,
) -> list[dict[str, Any]]:
    """Runs are [policy][start]; the simple policies are random play, then each constant action.

    A return is the undiscounted sum of rewards, the rise in the purpose. The simple policies are measured twice:
    over the whole horizon, and stopped after as many steps as the option took from that start.
    """

    def potentials(run: Trace, which: ScaledPurposes) -> np.ndarray:
        return np.pad(which.potentials(run.states, purposes), [(0, horizon + 1 - len(run)), (0, 0)], "edge")

    simple = np.array([[potentials(run, signed) for run in runs] for runs in simple_runs])
    simple -= simple[:, :, :1]
    rows = []
    for option, runs in enumerate(option_runs):
        climb = np.array([potentials(run, signed.subset(np.array([option])))[:, 0] for run in runs])
        gains = climb - climb[:, :1]
        lengths = np.array([len(run) - 1 for run in runs])
        stopped = np.array([run.steps["terminated"].any() or run.steps["truncated"].any() for run in runs])
        started = lengths > 0
        whole, matched = simple[:, :, -1, option], simple[:, np.arange(len(runs)), lengths, option]
        verdict, margin = return_verdict(gains[:, -1], whole)
        rows.append(
            {
                "intrinsic_return": gains[:, -1].mean(),
                "intrinsic_return_error": gains[:, -1].std() / np.sqrt(max(len(runs) - 1, 1)),
                "random_return": whole[0].mean(),
                "constant_return": whole[1:].mean(axis=1).max(),
                "random_return_same_length": matched[0].mean(),
                "constant_return_same_length": matched[1:].mean(axis=1).max(),
                "verdict": verdict,
                "verdict_margin": margin,
                "beats_baselines": verdict == "better",
                "beats_baselines_same_length": return_verdict(gains[:, -1], matched)[0] == "better",
                "starts": started.mean(),
                "length": lengths[started].mean() if started.any() else 0.0,
                "terminates": ((lengths < horizon) & ~stopped)[started].mean() if started.any() else None,
                "loses_life": np.mean([run.steps["life_lost"].any() for run in runs]),
            }
        )
    return [{key: None if value is None else np.asarray(value).item() for key, value in row.items()} for row in rows]


def share_arriving(
    purposes: Purposes, objective: Objective, known: Sequence[np.ndarray], option_runs: Sequence[Sequence[Trace]]
) -> list[float]:
    """The share of each option's runs that come near the best of the `known` states, by what it was trained on."""
    peaks = [
        objective.potentials(states[part], purposes).max(axis=0) for states in known for part in chunks(len(states))
    ]
    shares = []
    for option, (runs, best) in enumerate(zip(option_runs, np.max(peaks, axis=0), strict=True)):
        own = objective.subset(np.array([option]))
        climbs = [own.potentials(run.states, purposes)[:, 0] for run in runs]
        shares.append(float(np.mean([climb.max() - climb[0] >= ARRIVED * (best - climb[0]) for climb in climbs])))
    return shares
