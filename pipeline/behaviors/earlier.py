"""What the options of a format 1 run were trained on. Those runs did not store it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...conf.schema import ValueIterationConfig
from ...models.features.maps import Tabular
from ...models.objectives import Objective, ScaledPurposes
from ...models.purposes.base import Purposes
from ...models.transitions import Transitions


def earlier_objective(
    behavior: dict[str, Any], purposes: Purposes, options: Any, play: Callable[[], Transitions]
) -> Objective:
    """`behavior` is that section of the run's settings."""
    if behavior["kind"] == "dqn":
        weight = options.sign / purposes.reward_sizes()[options.purpose]
        return ScaledPurposes(options.purpose, weight, behavior["step_cost"], behavior["lives"])
    if not behavior.get("lives"):
        return ScaledPurposes(options.purpose, options.sign)
    # These load Numba.
    from ...models.ram.cell_counts import example_of_each
    from .value_iteration import planning_problem

    config, transitions, table, features = ValueIterationConfig(**behavior), play(), options.features, purposes.features
    assert isinstance(features, Tabular)
    # With motion bytes, those runs planned on a finer table than their purposes had.
    examples = example_of_each(transitions.states, transitions.index(table))
    cell, actions = features.index(examples) if config.motion else np.arange(table.size), transitions.action.max() + 1
    return planning_problem(config, purposes, options.purpose, options.sign, table, cell, transitions, int(actions))[2]
