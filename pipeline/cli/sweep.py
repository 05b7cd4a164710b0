"""Jobs of a sweep: where they write, and which of them failed."""

import math
import os
import shutil
import sys
import traceback
import uuid
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from ...conf.schema import Config
from ...models.errors import InputError
from ..config import flatten, hydra_errors
from ..naming import NOT_IDENTITY, digest
from .errors import EXPECTED, one_line
from .own_config import OwnConfig


class Sweep:
    """Pickled to the launcher's processes, which may be on other machines; failures come back as files."""

    def __init__(self, own: OwnConfig) -> None:
        self._own, arguments = own, own.arguments
        values = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
        settings = {k: v for k, v in values.items() if not k.startswith(("hydra", "launch", *NOT_IDENTITY))}
        folder = values.get("hydra.sweep.dir") or values.get("run_dir") or f"runs/sweep-{digest(settings)[:8]}"
        self._is_sweep = bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(arguments))
        if self._is_sweep and any(mark in folder for mark in ",$"):
            sys.exit("eigenoptions: in a sweep, run_dir is one plain folder; each job gets its own inside it.")
        self.folder = Path(folder.strip("'\"")).expanduser().absolute()
        self._notes = self.folder / f".jobs-{uuid.uuid4().hex}"
        self._visible_gpus = os.environ.get("CUDA_VISIBLE_DEVICES")
        self._working_directory = Path.cwd()

    @contextmanager
    def collecting_failures(self) -> Iterator[None]:
        os.environ["EIGENOPTIONS_SWEEP"] = str(self.folder)
        stopped = None
        try:
            yield
        except Exception as error:
            # A launcher gives up when one of its own processes is killed.
            if not any(self._notes.glob("*.failed")):
                raise
            stopped = error
            self._wait_for_running_jobs()
        finally:
            reports = sorted(self._notes.glob("*.failed"), key=lambda path: int(path.stem))
            failures = [report.read_text("utf-8") for report in reports]
            shutil.rmtree(self._notes, ignore_errors=True)
        if not self._is_sweep or not self.folder.exists():
            return
        print(f"Compare the runs with: eigenoptions-compare {self.folder}")
        for failure in failures:
            print(f"failed: {failure}", file=sys.stderr)
        if failures:
            early = f", and the sweep stopped early ({one_line(stopped)[:200]})" if stopped else ""
            raise InputError(
                f"{len(failures)} of the sweep's jobs failed{early}. Repeat the command to try them again."
            )

    def _wait_for_running_jobs(self) -> None:
        awaited: set[Path] = set()
        while locks := set(self._notes.glob("*.running")) - awaited:
            for lock in locks:
                with FileLock(lock):
                    pass
            awaited |= locks

    def run_job(self, composed: DictConfig) -> float | None:
        """The job's `objective`, for a search. A job that fails gives the worst value, and the others go on."""
        self._notes.mkdir(parents=True, exist_ok=True)
        with FileLock(self._notes / f"{HydraConfig.get().job.num}.running"):
            return self._run_and_note(composed)

    def _run_and_note(self, composed: DictConfig) -> float | None:
        from .job_process import run_apart
        from .resources import cores_of_job, gpus_of_job

        hydra = HydraConfig.get()
        report = self._notes / f"{hydra.job.num}.failed"

        def note(reason: str) -> None:
            self._notes.mkdir(parents=True, exist_ok=True)
            report.write_text(f"job {hydra.job.num} ({' '.join(hydra.overrides.task)}): {reason}", "utf-8")

        # Written first, since a process that is killed cannot report it.
        note("Its launcher's process was killed or stopped.")
        os.chdir(self._working_directory)
        try:
            with hydra_errors(hydra.overrides.task):
                config = self._own.parse(composed)
            with gpus_of_job(hydra.launcher, self._visible_gpus, self._notes) as gpus:
                value, failure = run_apart(self._execute, config, cores_of_job(hydra.launcher), gpus=gpus)
        except BrokenExecutor:
            value, failure = None, "Its process was killed or crashed, perhaps for lack of memory."
        except Exception as error:
            value, failure = None, _reason(error)
        if failure is None:
            report.unlink(missing_ok=True)
            return value
        note(failure)
        return math.inf if "minimize" in str(hydra.sweeper.get("direction")) else -math.inf

    def _execute(self, config: Config, cores: int | None) -> tuple[float | None, str | None]:
        """The objective, or why the job failed: a user's exception may not survive pickling."""
        from ..plan import make_plan
        from ..runner import execute

        # Launchers such as Ray start jobs elsewhere, and paths in the config are relative to the command.
        os.chdir(self._working_directory)
        try:
            # Two trials of a search may draw the same values; the second then reads the first one's run.
            result = execute(make_plan(config, self.folder, cores), wait=True)
            print(f"finished: {result.path}", flush=True)
            if config.objective is None:
                return None, None
            metrics = flatten(result.metrics)
            if not isinstance(metrics.get(config.objective), int | float):
                raise InputError(f"objective={config.objective} is not a number in {result.path}/metrics.json.")
            return metrics[config.objective], None
        except (Exception, SystemExit) as error:
            return None, _reason(error)


def _reason(error: BaseException) -> str:
    if not isinstance(error, EXPECTED):
        traceback.print_exception(error)
    return one_line(error)
