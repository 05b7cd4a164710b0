"""Prints the oldest releases that pyproject.toml allows, as requirements for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
# Without Ray, which has bounds of its own on our dependencies.
extras = [project["optional-dependencies"][name] for name in ("joblib", "slurm", "optuna", "minigrid", "minari")]
for requirements in project["dependencies"], *extras:
    for requirement in requirements:
        print(requirement.replace(">=", "=="))
