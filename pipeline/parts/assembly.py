"""All the parts of a run, built and checked before any long work."""

from dataclasses import dataclass

from ...conf.schema import Config
from ...models.errors import require
from ..envs.base import World
from ..fingerprint import fingerprint
from .behaviors import BehaviorPart, Setting, behavior_part
from .cells import Cell, cell_of
from .data import Data, data_source
from .features import feature_map
from .policies import NamedPolicy, named_policy
from .purposes import Discoverer, discoverer
from .user_code import Inherited

# These are not policies, but the whole pipeline with other purposes: random vectors, or rarity alone.
RANDOM_DIRECTIONS, COUNTS = CONTROLS = "random_directions", "counts"


@dataclass(frozen=True)
class Parts:
    world: World
    data: Data
    discoverer: Discoverer
    behavior: BehaviorPart
    cell: Cell
    baselines: dict[str, NamedPolicy]  # without the controls

    def fingerprints(self) -> dict[str, str]:
        """Of the user's code and files, by the setting that names them."""
        environment = fingerprint(code[0], code[1:]) if (code := self.world.code) else None
        found = {"env.id": environment} if environment else {}
        for part in self.data, self.discoverer.features, self.discoverer, self.behavior, self.cell:
            found |= part.fingerprints()
        for baseline in self.baselines.values():
            found |= baseline.fingerprints
        return found


def assemble(config: Config, world: World, inherited: Inherited) -> Parts:
    require(world.has_ram or not config.purposes.ignore_bytes, "purposes.ignore_bytes needs env=atari.")
    require(
        COUNTS not in config.evaluate.baselines or config.purposes.rarity is not None,
        "The baseline counts is the discovery cycle without its eigenvectors, so it needs purposes.rarity. "
        "experiment=explore sets it.",
    )
    features = feature_map(config.features, world, config.purposes.ignore_bytes, inherited)
    setting = Setting(world, features, config.purposes, config.cycles, config.device, inherited)
    return Parts(
        world,
        data_source(config.collect, world, config.games, inherited),
        discoverer(config.purposes, features, config.collect.rows, inherited),
        behavior_part(config.behavior, setting),
        cell_of(config.evaluate.cell, world, inherited),
        {
            name: named_policy("evaluate.baselines", name, world, inherited, CONTROLS)
            for name in config.evaluate.baselines
            if name not in CONTROLS
        },
    )
