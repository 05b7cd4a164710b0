"""Policies by name, for collection and as baselines."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from random import Random

from ..envs.base import World
from ..rollout.loop import Policy, Seat
from ..rollout.policies import BASELINES, UserPolicy
from ..seeds import seeded_globals
from .user_code import Inherited, UserCode


@dataclass(frozen=True)
class NamedPolicy:
    policy: Policy
    fingerprints: dict[str, str] = field(default_factory=dict)


def named_policy(key: str, name: str, world: World, inherited: Inherited, others: Sequence[str]) -> NamedPolicy:
    """One of ours, or a user's class that takes the number of actions. `others` are the setting's other values."""
    actions = len(world.action_names)
    if name in BASELINES:
        return NamedPolicy(BASELINES[name](actions))
    code = UserCode(key, name, inherited, choices=", ".join([*BASELINES, *others]))
    policy, fingerprints = UserPolicy(name, code.load(), actions), code.fingerprints()
    # One step finds the usual faults before any long work.
    with seeded_globals(0), closing(world.make_game()) as game:
        game.reset(0)
        policy.act(game, Seat(player=code.build(actions, needs="act")), Random(0))
    return NamedPolicy(policy, fingerprints)
