"""`eigenoptions --help`. Hydra's own takes half a second longer, to list the groups of every launcher."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from omegaconf import OmegaConf

from ..config import CONFIG_MODULE, compose_unchecked

TEXT = """\
eigenoptions: discover options without reward, measure them, and write a report.

usage: eigenoptions [key=value ...]          one run
       eigenoptions -m [key=a,b,c ...]       a sweep

Common keys:
  env.game=montezuma_revenge    any game that ale-py bundles
  seed=3                        the same seed gives the same result
  run_dir=runs/mine             where to write; the same command there continues a stopped run
  until=discover                stop after collect, discover, train, evaluate or report
  collect.rows=25k              distinct rows of T
  purposes.count=8              eigenpurposes; each gives two options
  purposes.laplacian=normalized or combinatorial
  purposes.select=smoothest     or largest, random, as_published, successor, neural, mine.Method
  collect.data=play.npz         your own transitions; also purposes.vectors=mine.npy
  start_from=runs/mine          a new run with that one's settings and work
  name=ours report.format=pdf   a label for comparisons; figures as PDF and CSV
  env.frame_skip=4 env.sticky=0.25
  workers=2 device=cpu          emulator processes; auto, cpu or cuda
  env=maze env.layout=four_rooms
  env=gym env.id=MountainCar-v0
  experiment=plain              the paper's T, from random play and all RAM bits
  experiment=explore            the discovery cycle; explore.frames=2M is its budget
  launch=joblib search=optuna   with -m: where the jobs run, and a search

eigenoptions-compare compares runs, and eigenoptions-play shows an option.

Groups (choose with group=name):

{groups}

Every key, with the values that this command would use:

{settings}"""


def help_text(overrides: Sequence[str], folders: Sequence[str] = ()) -> str:
    """`folders` hold the user's own groups."""
    groups: dict[str, list[str]] = {}
    for folder in (each for root in (resources.files(CONFIG_MODULE), *map(Path, folders)) for each in root.iterdir()):
        names = [file.name for file in folder.iterdir()] if folder.is_dir() and folder.name != "tuned" else []
        if choices := sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml")):
            groups.setdefault(folder.name, []).extend(choices)
    listed = "\n".join(f"{name}: {', '.join(choices)}" for name, choices in sorted(groups.items()))
    return TEXT.format(groups=listed, settings=OmegaConf.to_yaml(compose_unchecked(overrides, folders)))
