"""Transitions that someone else played: a `.npz` file, or a local Minari dataset."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ...models import arrays
from ...models.errors import InputError, require
from ...models.transitions import Transitions
from ..envs.base import World

NEEDED = ("obs", "action", "next_obs", "terminated", "truncated")
PLURALS = {
    "observations": "obs",
    "actions": "action",
    "next_observations": "next_obs",
    "terminations": "terminated",
    "truncations": "truncated",
}


def read_recording(source: str, world: World) -> Transitions:
    path = Path(source).expanduser()
    try:
        if path.is_file() or path.suffix.lower() == ".npz":
            columns = _read_npz(path)
            for name in "obs", "next_obs":
                columns[name] = world.stored(columns[name], name)
                require(columns[name].shape[1:] == world.example.shape, f"{name} must have a row for each step.")
        else:
            columns = _read_minari(source, world)
        first, count = world.first_action, len(world.action_names)
        actions = arrays.whole(columns["action"], f"The actions of {world.name}", first + count, first)
        columns["action"] = actions.astype(np.int64) - first
        transitions = Transitions.from_arrays(**columns)
        reason = world.mismatch(transitions)
        require(reason is None, f"It is not from {world.name}: {reason}.")
    except InputError as error:
        raise InputError(f"collect.data={source}: {error}") from error
    return transitions


def _read_npz(path: Path) -> dict[str, Any]:
    try:
        archive = np.load(path, allow_pickle=False)
        require(not isinstance(archive, np.ndarray), f"It holds one array; save {', '.join(NEEDED)} with numpy.savez.")
        with archive:
            # An exact name comes last, and so wins.
            names = sorted(archive.files, key=lambda name: name in NEEDED)
            found = {PLURALS.get(name.lower(), name.lower()): name for name in names}
            missing = [name for name in NEEDED if name not in found]
            require(not missing, f"It lacks {', '.join(missing)}. It has {', '.join(archive.files) or 'no arrays'}.")
            return {name: archive[found[name]] for name in (*NEEDED, "life_lost") if name in found}
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read it: {error.strerror or error}.") from error
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError("It is damaged, or not arrays of numbers that numpy.savez wrote.") from error


def _read_minari(source: str, world: World) -> dict[str, Any]:
    try:
        from minari.dataset.minari_storage import MinariStorage
        from minari.storage import get_dataset_path
    except ImportError as error:
        raise InputError("There is no such file. For a Minari dataset, install eigenoptions[minari].") from error
    places = [folder / "data" for folder in (Path(source).expanduser(), get_dataset_path(source))]
    found = [place for place in places if (place / "metadata.json").is_file()]
    require(found, "There is no such file, and no such local Minari dataset. Nothing is downloaded.")
    # Without its spaces, Minari would import the environment that the dataset names in order to find them.
    metadata = MinariStorage.read_raw_metadata(found[0])
    require({"observation_space", "action_space"} <= metadata.keys(), "The dataset does not store its spaces.")
    if recorded_in := json.loads(metadata.get("env_spec") or "{}").get("id"):
        require(world.may_be(recorded_in), f"It was recorded in {recorded_in}, not in {world.name}.")
    storage, columns = MinariStorage.read(found[0]), {name: [] for name in NEEDED}
    require(storage.total_episodes, "The dataset has no episodes.")
    for episode in storage.get_episodes(range(storage.total_episodes)):
        states = world.stored(_rows_first(episode["observations"]), "obs")
        columns["obs"].append(states[:-1])
        columns["next_obs"].append(states[1:])
        for plural in "actions", "terminations", "truncations":
            columns[PLURALS[plural]].append(np.array(episode[plural]))
        columns["truncated"][-1][-1:] = True
    return {name: np.concatenate(parts) for name, parts in columns.items()}


def _rows_first(observations: Any) -> Any:
    """Minari stores a tuple of observations as a tuple of columns."""
    return np.column_stack(observations) if isinstance(observations, tuple) else observations
