"""Parts of an evaluation, kept so that a resumed run, a `start_from` or a sweep's other jobs need not repeat them."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..naming import digest
from . import files
from .manifest import release

PIECES = "pieces"


class Pieces:
    """A piece is named by all that it depends on. Any of them may be deleted."""

    def __init__(self, own: Path, source: Path | None, shared: Path | None) -> None:
        self._own, self._shared = own / PIECES, shared and shared / PIECES
        self._folders = [folder / PIECES for folder in (own, source, shared) if folder]
        self.reused: list[str] = []

    def get[Piece](self, name: str, key: Any, compute: Callable[[], Piece]) -> Piece:
        file = _file(name, key)
        for folder in filter(None, [self._own, self._shared]):
            folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._shared / f"{file}.lock") if self._shared else nullcontext():
            path, piece = self._read(file)
            if path is None:
                files.write(path := self._own / file, piece := compute())
            else:
                self.reused.append(name)
            for folder in filter(None, [self._own, self._shared]):
                if folder / file != path and not files.is_readable(folder / file):
                    files.copy(path, folder / file)
        return piece

    def has(self, name: str, key: Any) -> bool:
        return any(files.is_readable(folder / _file(name, key)) for folder in self._folders)

    def find(self, name: str, key: Any) -> Any:
        """None if no run has it."""
        return self._read(_file(name, key))[1]

    def _read(self, file: str) -> tuple[Path | None, Any]:
        for folder in self._folders:
            with suppress(*files.UNREADABLE):
                return folder / file, files.read(folder / file)
        return None, None


def _file(name: str, key: Any) -> str:
    return f"{name}-{digest(release(), key)[:16]}.npz"
