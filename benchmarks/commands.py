"""The commands, as users type them."""

import io
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tables import ROOT
from timing import Figure, installed, measured_run, seconds, side_by_side

from eigenoptions.pipeline import run

EARLIER = "3a7921f"  # release 0.2.0
PROTO_VALUES = "env=gym features=proto_values collect.rows=null until=discover"


def default_run() -> Iterator[Figure]:
    """The default run, in seconds.

    `eigenoptions env.game=…` with its report, from start to exit, beside the default run of release 0.2.0 on the same
    libraries. That release learned its options for longer, and measured them on more play.
    """
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", EARLIER, "conf", "models", "pipeline"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(Path(folder, "eigenoptions"), filter="data")
        for game in "freeway", "venture":
            times = {}
            for who, variables in ("this release", {}), ("release 0.2.0", {"PYTHONPATH": folder}):
                with measured_run(f"env.game={game}", variables=variables) as (_, cost):
                    times[who] = cost.seconds
            yield from side_by_side(game, times)


def whole_commands() -> Iterator[Figure]:
    """Whole commands.

    From start to exit. Memory is the sum of every process's peak.
    """
    with tempfile.TemporaryDirectory() as folder:
        side = range(300)
        wall = [["X" if 150 in (r, c) and 75 not in (r % 150, c % 150) else "." for c in side] for r in side]
        (layout := Path(folder, "large.txt")).write_text("\n".join(map("".join, wall)))
        for name, arguments in {
            "`eigenoptions env.game=berzerk`": "env.game=berzerk",
            "four rooms, diffusion curves to 128 options": "experiment=maze_diffusion evaluate.frames=0 until=evaluate",
            "four rooms, Q-learning figure of 100 trials": "experiment=maze_q_learning",
            "16 options on a maze of 300 × 300": f"env=maze env.layout={layout}",
            "purposes from 50,000 samples of MountainCar": f"{PROTO_VALUES} env.id=MountainCar-v0",
            "the same on Acrobot": f"{PROTO_VALUES} env.id=Acrobot-v1",
        }.items():
            with measured_run(*arguments.split()) as (_, cost):
                yield from (Figure(name, "seconds", cost.seconds), Figure(name, "peak GiB", cost.peak_bytes / 2**30))


def start() -> Iterator[Figure]:
    """Help and mistakes.

    The best of five, with every launcher installed.
    """
    mistakes = "purposes.cuont=4", "env.sticky=7", "env.game=freway", "experiment=explore explore.frames=1e12"
    for arguments in "--help", *mistakes:
        answer = partial(_command, "eigenoptions", *arguments.split(), status=int(arguments in mistakes))
        yield Figure(f"`eigenoptions {arguments}`", "seconds", seconds(answer, 5))


def sweep() -> Iterator[Figure]:
    """A sweep.

    Eight jobs of 10,000 rows with `launch=joblib` and `until=discover`.
    """
    jobs = "collect.rows=10k", "until=discover", "games=4", "seed=range(8)"
    cores, times = sorted(os.sched_getaffinity(0)), {}
    for who, count in ("on two cores", 2), ("on one", 1):
        with tempfile.TemporaryDirectory() as folder:
            arguments = "-m", "launch=joblib", *jobs, f"run_dir={folder}"
            times[who] = seconds(partial(_command, "eigenoptions", *arguments, cores=cores[:count]))
    yield from side_by_side("seconds", times)


def comparison() -> Iterator[Figure]:
    """Comparing runs.

    `eigenoptions-compare` on relabelled copies of one run: ten games, with a setting for each hundred runs.
    """
    for count in 10, 1000:
        with tempfile.TemporaryDirectory() as folder:
            source = run(["env=maze", "until=evaluate", f"run_dir={folder}/source"])
            for index in range(count):
                (copy := Path(folder, "runs", str(index))).mkdir(parents=True)
                shutil.copy(source.path / "metrics.json", copy)
                source.manifest["stages"]["evaluate"]["input_hash"] = str(index)
                source.manifest["environment"]["name"] = f"task {index % 10}"
                (copy / "manifest.json").write_text(json.dumps(source.manifest))
                (copy / "config.yaml").write_text(json.dumps(source.config | {"games": index // 100, "seed": index}))
            yield Figure(
                f"{count:,} runs", "seconds", seconds(partial(_command, "eigenoptions-compare", f"{folder}/runs"))
            )


def _command(name: str, *arguments: str, cores: list[int] | None = None, status: int = 0) -> None:
    pin = partial(os.sched_setaffinity, 0, cores) if cores else None
    done = subprocess.run([installed(name), *arguments], capture_output=True, preexec_fn=pin)
    if done.returncode != status:
        raise RuntimeError(f"{name} ended with status {done.returncode}: {done.stderr.decode()}")
