"""The `eigenoptions` command: one run, or a sweep of them."""

import os
import sys

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from ...conf.schema import Config
from ..config import CONFIG_MODULE, hydra_errors, parse
from .errors import command
from .help import help_text
from .sweep import Sweep


def main() -> None:
    if {"-h", "--help"} & set(sys.argv[1:]):
        overrides = [argument for argument in sys.argv[1:] if "=" in argument and not argument.startswith("-")]
        with command("eigenoptions"), hydra_errors(overrides):
            print(help_text(overrides))
        return
    # Hydra then raises its errors instead of printing them at length.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sweep = Sweep(sys.argv[1:])

    @hydra.main(config_path=f"pkg://{CONFIG_MODULE}", config_name="config", version_base="1.3")
    def job(composed: DictConfig) -> float | None:
        if HydraConfig.get().mode == RunMode.MULTIRUN:
            return sweep.run_job(composed)
        # Hydra would add a line of its own to an error that leaves the job.
        with command("eigenoptions"), hydra_errors(sys.argv[1:]):
            _run_alone(parse(composed))

    with command("eigenoptions"), hydra_errors(sys.argv[1:]), sweep.collecting_failures():
        job()


def _run_alone(config: Config) -> None:
    # Imported here so that --help and mistakes in keys are answered before NumPy and the emulator load.
    from ..plan import make_plan

    plan = make_plan(config)

    from ..report.terminal import summary
    from ..runner import execute

    print(summary(execute(plan)))
