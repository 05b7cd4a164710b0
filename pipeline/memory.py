"""Refuses a run that cannot fit, from a rough sum of the sizes that grow with its settings."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ..conf.schema import Config
from ..models.errors import require
from ..models.transitions import STEP
from .parts.assembly import Parts
from .rollout.trace import NOTE

VISIT_BYTES = 50  # of a step in a coverage timeline, while it is sorted
BITS_ROW_BYTES = 200  # of a row of T on RAM bits, while it is found
OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(config: Config, parts: Parts) -> None:
    needs, available = memory_needed(config, parts), memory_limit()
    require(
        sum(needs.values()) <= available,
        f"This run would need about {sum(needs.values()) / 2**30:,.1f} GiB, and it may use "
        f"{available / 2**30:.1f}. Most is for {max(needs, key=needs.__getitem__)}.",
    )


def memory_limit() -> int:
    """The machine's memory, or less in a container, in a Slurm job or under ulimit."""
    slurm = [int(os.environ.get(f"SLURM_{name}") or 0) for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")]
    limits = [psutil.virtual_memory().total, resource.getrlimit(resource.RLIMIT_AS)[0], *_cgroup_limits()]
    return min(limit for limit in [*limits, 2**20 * (slurm[0] or slurm[1] * slurm[2])] if limit > 0)


def _cgroup_limits() -> Iterator[int]:
    """Of this process's group and those above it, in both versions of cgroups."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers in ("", "memory"):
            group = Path(name.lstrip("/"))
            for folder in group, *group.parents:
                with suppress(OSError, ValueError):
                    file = "memory.limit_in_bytes" if controllers else "memory.max"
                    yield int((CGROUPS / controllers / folder / file).read_text())


def memory_needed(config: Config, parts: Parts) -> dict[str, int]:
    """Bytes, by what they hold."""
    world, features, evaluate = parts.world, parts.discoverer.features, config.evaluate
    skip, actions = world.frame_skip, len(world.action_names)
    # Resuming holds the play twice for a moment.
    step_bytes = 2 * (world.example.nbytes + STEP.itemsize + NOTE.itemsize)
    later = (config.explore.frames if config.cycles != 1 else parts.behavior.frames) // skip
    stored = parts.data.steps + min(later, config.replay_steps or later)
    width = features.width or min(world.state_count, stored)
    count = min(parts.discoverer.most_purposes or width, width or stored)
    needs = {
        "the stored play: ask for fewer frames or rows, or set replay_steps": step_bytes * stored + VISIT_BYTES * later,
        "the purposes: lower purposes.count": 200 * count * width * features.one_hot,
        **parts.behavior.memory(2 * count),
    }
    if not features.one_hot:
        row_bytes = BITS_ROW_BYTES if features.ram_bits else 24 * width
        rows = min(config.collect.rows or stored, stored)
        needs[f"T and TᵀT on {width:,} features: use fewer, or fewer rows"] = row_bytes * rows + 32 * width**2
    if config.until in ("evaluate", "report"):
        policies = min(2 * count, evaluate.detailed or 2 * count) + actions + 1
        # Most options end long before the horizon.
        runs = evaluate.starts * evaluate.horizon * (actions + 1) + policies * (evaluate.score_frames // skip)
        needs["evaluation: lower the sizes under evaluate"] = (
            step_bytes * (runs + evaluate.downstream.frames // skip)
            + VISIT_BYTES * evaluate.seeds * evaluate.frames // skip
        )
    return needs
