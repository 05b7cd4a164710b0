"""What a new run takes over from the run of `start_from`, or from an earlier release's run in its own folder."""

from pathlib import Path
from typing import Any

from ..conf.schema import Config
from ..models.errors import require
from .checks import fewer_cycles
from .config import changed, flatten, targets_in
from .parts.user_code import TARGET, Inherited, withheld_message
from .store.manifest import FORMAT, MANIFEST, read_manifest
from .store.upgrades import earlier_defaults, stored_config


def inherit(config: Config) -> tuple[Config, Inherited, dict[str, Any] | None]:
    """The settings, which of them the command did not give, and the stored environment if it still applies."""
    if config.start_from is None:
        return _with_earlier_defaults(config), Inherited(), None
    folder = Path(config.start_from)
    manifest = read_manifest(folder)
    stored = stored_config(folder, manifest)
    before, now = flatten(stored.model_dump(mode="json")), flatten(config.model_dump(mode="json"))
    keys = {key for key in before.keys() & now.keys() if not config.gives(key)}
    # A class among a part's arguments is code too.
    keys |= {f"{key.split('.')[0]}.{TARGET}" for key in keys if key.endswith(TARGET) or targets_in(now[key])}
    require("env.id" not in keys or ":" not in now["env.id"], withheld_message("env.id", now.get("env.id", "")))
    environment = manifest["environment"] if "env.layout" in keys else None
    return _lengthened(config, stored), Inherited(frozenset(keys), manifest.get("code", {})), environment


def _lengthened(config: Config, stored: Config) -> Config:
    """A longer cycle goes on from where the stored one stopped, at the same frames for each cycle."""
    frames, stop = config.explore.frames, (stored.explore.frames, stored.cycles)
    if stored.cycles == 1 or config.cycles == 1 or (frames, config.cycles) == stop or config.gives("explore.stops"):
        return config
    cycles = config.cycles
    if stored.cycles and not config.gives("cycles"):
        cycles = max(round(stored.cycles * frames / stop[0]), stored.cycles + 1 if frames > stop[0] else 2)
    stops = [each for each in (*stored.explore.stops, stop) if each[0] < frames and fewer_cycles(each[1], cycles)]
    return changed(config, {"cycles": cycles, "explore.stops": stops})


def _with_earlier_defaults(config: Config) -> Config:
    """The command that made a run still means that run, although a default has changed since."""
    folder = Path(config.run_dir or "").expanduser()
    if not config.run_dir or not (folder / MANIFEST).is_file():
        return config
    manifest = read_manifest(folder)
    first_format = manifest.get("first_format", manifest["format"])
    if first_format == FORMAT or not manifest["stages"]:
        return config
    stored, now = (flatten(each.model_dump(mode="json")) for each in (stored_config(folder, manifest), config))
    defaults = earlier_defaults(now, first_format)
    old = {key: value for key, value in defaults if key in now and key in stored and stored[key] == value}
    return changed(config, {key: value for key, value in old.items() if not config.gives(key)})
