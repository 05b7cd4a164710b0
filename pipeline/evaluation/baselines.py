"""What eigenoptions are compared with."""

import pkgutil

from ...models.errors import InputError
from ..rollout.loop import Policy
from ..rollout.policies import BASELINES

# Not a policy, but the whole pipeline with random vectors in place of singular ones.
RANDOM_DIRECTIONS = "random_directions"


def baseline_policy(name: str, actions: int) -> Policy:
    """A built-in policy, or the user's `module:Class`, built from the number of actions."""
    if name in BASELINES:
        return BASELINES[name](actions)
    try:
        return pkgutil.resolve_name(name)(actions)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        known = ", ".join([*BASELINES, RANDOM_DIRECTIONS])
        raise InputError(f"Baseline {name!r} is not one of {known}, nor a policy class: {error}.") from error
