"""What the options of a format 1 run were trained on. Those runs did not store it."""

from collections.abc import Callable
from typing import Any

from ...conf.schema import ValueIterationConfig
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
    from .value_iteration import planning_problem

    config, transitions = ValueIterationConfig(**behavior), play()
    actions = int(transitions.action.max()) + 1
    return planning_problem(config, purposes, options.purpose, options.sign, options.features, transitions, actions)[2]
