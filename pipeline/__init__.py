"""Everything with effects. The names below load on first use, so that workers and `--help` start quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..models.transitions import Transitions
    from .direct import discover_purposes, learn_options
    from .envs.maze import MazeEnv
    from .envs.wrapper import IntrinsicReward, OptionsWrapper
    from .runner import run
    from .store.result import Result, load_run

__all__ = [
    "IntrinsicReward",
    "MazeEnv",
    "OptionsWrapper",
    "Result",
    "Transitions",
    "discover_purposes",
    "learn_options",
    "load_run",
    "run",
]

_MODULES = {
    "IntrinsicReward": ".envs.wrapper",
    "MazeEnv": ".envs.maze",
    "OptionsWrapper": ".envs.wrapper",
    "Result": ".store.result",
    "Transitions": "..models.transitions",
    "discover_purposes": ".direct",
    "learn_options": ".direct",
    "load_run": ".store.result",
    "run": ".runner",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
