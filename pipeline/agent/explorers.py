"""The agent's ways to explore. Each gives a policy for the play so far, and none sees its rewards."""

from collections.abc import Callable

import numpy as np

from ...conf.schema import Config
from ...models.transitions import Transitions
from ..parts.assembly import Parts
from ..rollout.policies import EzGreedy, OptionExplorer, RandomPolicy
from ..store.contents import Contents
from .episodes import Explorer

Exploration = Callable[[Transitions, np.random.Generator], Explorer]

CONTROLS = {"epsilon_greedy": RandomPolicy, "ez_greedy": EzGreedy}


def control(name: str, actions: int) -> Exploration:
    return lambda *_: CONTROLS[name](actions)


def with_options(parts: Parts, config: Config, contents: Contents) -> Exploration:
    """The cycle goes on if its options are planned. Learned ones take too long for that, and stay as they are."""
    actions, last = len(parts.world.action_names), contents.purposes
    if config.cycles == 1 or not parts.behavior.plans:
        return lambda *_: OptionExplorer(contents.options, actions, config.explore)
    knowledge = contents.training.knowledge

    def another_cycle(play: Transitions, rng: np.random.Generator) -> Explorer:
        nonlocal knowledge
        behavior = parts.behavior.make(contents.collected.transitions, last.count, 0, rng)
        if knowledge:
            behavior.load_knowledge(knowledge)
        behavior.set_purposes(parts.discoverer.discover(play, rng, last), play)
        knowledge = behavior.knowledge()
        return OptionExplorer(behavior.options(), actions, config.explore)

    return another_cycle
