"""A run before it starts: its environment, its folder, and a hash of each stage's inputs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loky import cpu_count

from ..conf.schema import AtariConfig, Config
from .checks import check
from .envs.base import World
from .envs.worlds import make_world
from .naming import digest, run_name


@dataclass(frozen=True)
class Plan:
    config: Config
    world: World
    path: Path
    input_hashes: dict[str, str]
    workers: int
    shared: Path | None  # where the jobs of a sweep exchange stages

    @property
    def settings(self) -> dict[str, Any]:
        return self.config.model_dump(mode="json")


def make_plan(config: Config, sweep: Path | None = None, cores: int | None = None) -> Plan:
    world = make_world(config.env)
    if isinstance(config.env, AtariConfig):
        config = config.model_copy(update={"env": config.env.model_copy(update={"game": world.name})})
    check(config, world)
    hashes = _input_hashes(config, world)
    name = run_name(world.name, config.seed, hashes["report"])
    path = sweep / name if sweep else Path(config.run_dir or f"runs/{name}").expanduser()
    workers = min(config.workers or cores or cpu_count(), config.games)
    return Plan(config, world, path, hashes, workers, sweep and sweep / ".stages")


def _input_hashes(config: Config, world: World) -> dict[str, str]:
    """Each hash covers the settings that its stage reads, and the hash before it."""
    inputs = {
        "collect": {"seed", "games", "env", "collect"},
        "discover": {"features", "purposes"},
        "train": {"behavior", "cycles", "replay_steps", "explore"},
        "evaluate": {"evaluate"},
        "report": set(),
    }
    hashes, previous = {}, world.checksum
    for stage, keys in inputs.items():
        hashes[stage] = previous = digest(previous, config.model_dump(mode="json", include=keys))
    return hashes
