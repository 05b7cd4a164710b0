"""The `eigenoptions` command: one run, or a sweep of them."""

import os
import sys
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from ...conf.schema import Config
from ..config import CONFIG_MODULE, hydra_errors
from .errors import command
from .help import help_text
from .own_config import OwnConfig
from .sweep import Sweep


def main() -> None:
    # Hydra then raises its errors instead of printing them at length.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    # As for `python -m`, but last, so that a file here cannot stand in for a library.
    sys.path.append(str(Path.cwd()))
    with command("eigenoptions"), hydra_errors(sys.argv[1:]):
        own = OwnConfig.of(sys.argv[1:])
        arguments, folders = own.for_hydra(), [str(own.folder)] if own.folder else []
        if {"-h", "--help"} & set(arguments):
            print(help_text([item for item in arguments if "=" in item and not item.startswith("-")], folders))
            return
        sweep = Sweep(own)
        sys.argv[1:] = [*arguments, *(f"--config-dir={folder}" for folder in folders)]

        @hydra.main(config_path=f"pkg://{CONFIG_MODULE}", config_name="config")
        def job(composed: DictConfig) -> float | None:
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                return sweep.run_job(composed)
            # Hydra would add a line of its own to an error that leaves the job.
            with command("eigenoptions"), hydra_errors(own.arguments):
                _run_alone(own.parse(composed))

        with sweep.collecting_failures():
            job()


def _run_alone(config: Config) -> None:
    # Imported here so that --help and mistakes in keys are answered before NumPy and the emulator load.
    from ..plan import make_plan

    plan = make_plan(config)

    from ..report.terminal import summary
    from ..runner import execute

    print(summary(execute(plan)))
