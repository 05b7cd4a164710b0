"""The state of an unfinished stage."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import files
from .manifest import release

QUICK_SAVE = 0.3  # seconds; a longer save stretches the interval, or saving would come to dominate a long run


class Checkpoint:
    """Saved at most once in `interval` seconds."""

    def __init__(self, path: Path, interval: float, claim: Callable[[], None]) -> None:
        self._path, self._interval, self._claim = path, interval, claim
        self._due = time.monotonic() + interval
        self._version = release()

    def load(self) -> Any:
        """None where the stage must start again: half of it by another release would be neither's result."""
        try:
            saved = files.read(self._path)
        except files.UNREADABLE:
            return None
        return saved["state"] if isinstance(saved, dict) and saved["version"] == self._version else None

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, state: Any) -> None:
        started = time.monotonic()
        self._claim()
        files.write(self._path, {"version": self._version, "state": state}, level=0)
        now = time.monotonic()
        self._due = now + self._interval * max(1, (now - started) / QUICK_SAVE)
