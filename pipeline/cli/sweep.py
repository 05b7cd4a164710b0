"""Jobs of a sweep: where they write, how many cores each takes, and which of them failed."""

import math
import os
import sys
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from ...models.errors import InputError
from ..config import flatten, hydra_errors, parse
from ..naming import NOT_IDENTITY, digest
from .errors import EXPECTED, one_line


class Sweep:
    """Pickled to the launcher's processes, which may be on other machines; failures come back as files."""

    def __init__(self, arguments: list[str]) -> None:
        values = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
        settings = {k: v for k, v in values.items() if not k.startswith(("hydra", "launch", *NOT_IDENTITY))}
        folder = values.get("hydra.sweep.dir") or values.get("run_dir") or f"runs/sweep-{digest(settings)[:8]}"
        self._is_sweep = bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(arguments))
        if self._is_sweep and any(mark in folder for mark in ",$"):
            sys.exit("eigenoptions: in a sweep, run_dir is one plain folder; each job gets its own inside it.")
        self.folder = Path(folder.strip("'\"")).expanduser().absolute()
        self._failures = self.folder / f".failures-{uuid.uuid4().hex}"
        self._working_directory = Path.cwd()

    @contextmanager
    def collecting_failures(self) -> Iterator[None]:
        os.environ["EIGENOPTIONS_SWEEP"] = str(self.folder)
        yield
        if not self._is_sweep or not self.folder.exists():
            return
        print(f"Compare the runs with: eigenoptions-compare {self.folder}")
        if reports := sorted(self._failures.glob("*"), key=lambda path: int(path.name)):
            for report in reports:
                print(f"failed: {report.read_text('utf-8')}", file=sys.stderr)
                report.unlink()
            self._failures.rmdir()
            raise InputError(f"{len(reports)} of the sweep's jobs failed. Repeat the command to try them again.")

    def run_job(self, composed: DictConfig) -> float | None:
        """The job's `objective`, for a search. A job that fails gives the worst value, and the others go on."""
        from ..plan import make_plan
        from ..runner import execute

        hydra = HydraConfig.get()
        # Launchers such as Ray start jobs elsewhere, and paths in the config are relative to the command.
        os.chdir(self._working_directory)
        try:
            with hydra_errors(hydra.overrides.task):
                config = parse(composed)
            result = execute(make_plan(config, self.folder, _cores_of_job(hydra.launcher)))
            print(f"finished: {result.path}")
            if config.objective is None:
                return None
            metrics = flatten(result.metrics)
            if not isinstance(metrics.get(config.objective), int | float):
                raise InputError(f"objective={config.objective} is not a number in {result.path}/metrics.json.")
            return metrics[config.objective]
        except Exception as error:
            if not isinstance(error, EXPECTED):
                traceback.print_exc()
            self._failures.mkdir(parents=True, exist_ok=True)
            report = f"job {hydra.job.num} ({' '.join(hydra.overrides.task)}): {one_line(error)}"
            (self._failures / str(hydra.job.num)).write_text(report, "utf-8")
            return math.inf if "minimize" in str(hydra.sweeper.get("direction")) else -math.inf


def _cores_of_job(launcher: DictConfig) -> int | None:
    """Each job's share of the cores; None where jobs run one after another."""
    from loky import cpu_count

    if "n_jobs" in launcher:
        return max(1, cpu_count() // launcher.n_jobs) if launcher.n_jobs > 0 else 1
    if "cpus_per_task" in launcher:
        return launcher.cpus_per_task or 1
    if "ray" in launcher:
        return max(1, int(launcher.ray.remote.get("num_cpus", 1)))
    return None
