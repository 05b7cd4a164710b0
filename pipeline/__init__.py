"""Everything with effects. The names below load on first use, so that workers and `--help` start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .envs.maze import MazeEnv
    from .envs.wrapper import OptionsWrapper
    from .runner import run
    from .store.result import Result, load_run

__all__ = ["MazeEnv", "OptionsWrapper", "Result", "load_run", "run"]

_MODULES = {
    "MazeEnv": ".envs.maze",
    "OptionsWrapper": ".envs.wrapper",
    "Result": ".store.result",
    "load_run": ".store.result",
    "run": ".runner",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
