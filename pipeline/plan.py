"""A run before it starts: its parts, its folder, and a hash of each stage's inputs."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from loky import cpu_count

from ..conf.schema import Config
from .checks import check_parts, check_settings
from .config import changed
from .earlier_run import inherit
from .envs.base import World
from .envs.worlds import make_world
from .identity import stage_hashes
from .naming import run_name
from .parts.assembly import Parts, assemble


@dataclass(frozen=True)
class Plan:
    config: Config
    parts: Parts
    code: dict[str, str]  # fingerprints of the user's code and files, by the setting that names them
    path: Path
    workers: int
    shared: Path | None  # where the jobs of a sweep exchange their work

    @property
    def world(self) -> World:
        return self.parts.world

    @property
    def settings(self) -> dict[str, Any]:
        return self.config.model_dump(mode="json")

    @cached_property
    def hashes(self) -> dict[str, str]:
        return stage_hashes(self.config, self.world.checksum, self.code)

    @property
    def source(self) -> Path | None:
        return Path(self.config.start_from) if self.config.start_from else None

    @cached_property
    def shorter(self) -> str | None:
        """The hash of the training that this one lengthens."""
        if self.config.cycles == 1 or not self.config.explore.stops:
            return None
        *stops, (frames, cycles) = self.config.explore.stops
        config = changed(self.config, {"explore.frames": frames, "cycles": cycles, "explore.stops": stops})
        return stage_hashes(config, self.world.checksum, self.code)["train"]

    @cached_property
    def for_controls(self) -> Plan:
        """A control is the same whichever singular vectors the run takes, so such runs share it."""
        if self.config.purposes.select not in ("largest", "random"):
            return self
        return replace(self, config=changed(self.config, {"purposes.select": "smoothest"}))


def make_plan(config: Config, sweep: Path | None = None, cores: int | None = None) -> Plan:
    config, inherited, environment = inherit(config)
    check_settings(config)
    world = make_world(config.env, environment)
    if world.has_ram:
        config = changed(config, {"env.game": world.name})
    if config.purposes.vectors and not config.gives("purposes.count"):
        config = changed(config, {"purposes.count": None})
    parts = assemble(config, world, inherited)
    code = parts.fingerprints()
    check_parts(config, parts)
    name = run_name(config.name, world.name, config.seed, stage_hashes(config, world.checksum, code)["evaluate"])
    path = sweep / name if sweep else Path(config.run_dir or f"runs/{name}").expanduser()
    workers = min(config.workers or cores or cpu_count(), config.games)
    return Plan(config, parts, code, path, workers, sweep and sweep / ".stages")
