"""A run folder being written: finished stages are kept, and a different run is never overwritten."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...models.errors import InputError
from ..config import flatten
from ..naming import NOT_IDENTITY
from . import files
from .checkpoint import Checkpoint
from .manifest import MANIFEST, STAGE_FILES, is_finished, new_manifest, read_manifest

LOCK = ".lock"


class RunFolder:
    def __init__(self, path: Path, input_hashes: dict[str, str], shared: Path | None) -> None:
        """`shared` is where the jobs of a sweep leave stages for each other."""
        self.path, self._hashes, self._shared = path, input_hashes, shared
        self._manifest: dict[str, Any] = {}

    @contextmanager
    def opened(self, settings: dict[str, Any], environment: dict[str, Any]) -> Iterator[None]:
        if self.path.is_file() or (self._holds_files() and not (self.path / MANIFEST).exists()):
            raise InputError(f"{self.path} holds files that are not a run. Choose another run_dir.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / LOCK, timeout=0).acquire()
        except Timeout:
            raise InputError(f"Another process is writing to {self.path}. Wait, or choose another run_dir.") from None
        with lock:
            if (self.path / MANIFEST).exists():
                self._manifest = read_manifest(self.path)
                self._refuse_different_run(settings)
            if not self._manifest.get("stages"):
                self._manifest = new_manifest(environment)
                self._save_manifest()
            files.write(self.path / "config.yaml", settings)
            yield

    def stage(self, name: str, compute: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        """The content of the stage's files: as stored here, as another job stored it, or newly computed."""
        if self._intact(name):
            return self._read(name)
        if self._shared is None or name not in ("collect", "discover", "train"):
            return self._compute(name, compute)
        shared = self._shared / f"{name}-{self._hashes[name][:16]}"
        self._shared.mkdir(parents=True, exist_ok=True)
        # Jobs that need the same stage wait for the first, which then leaves the path of its folder.
        with FileLock(shared.with_suffix(LOCK)):
            if shared.exists() and self._copy_from(self._shared / shared.read_text("utf-8"), name):
                return self._read(name)
            contents = self._compute(name, compute)
            files.write(shared, f"../{self.path.name}".encode())
            return contents

    def checkpoint(self, stage: str, interval: float) -> Checkpoint:
        def claim() -> None:
            self._manifest["stages"].setdefault(stage, {"input_hash": self._hashes[stage]})
            self._save_manifest()

        return Checkpoint(self._checkpoint_path(stage), interval, claim)

    def _compute(self, name: str, compute: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        started = time.perf_counter()
        contents = compute()
        for file, content in zip(STAGE_FILES[name], contents, strict=True):
            files.write(self.path / file, content)
        self._finish(name, {"seconds": round(time.perf_counter() - started, 3)})
        return contents

    def _copy_from(self, path: Path, name: str) -> bool:
        other = RunFolder(path, self._hashes, None)
        if not (path / MANIFEST).exists():
            return False
        other._manifest = read_manifest(path)
        if not other._intact(name):
            return False
        for file in STAGE_FILES[name]:
            with files.replacing(self.path / file) as partial:
                shutil.copyfile(path / file, partial)
        self._finish(name, {"seconds": 0.0, "reused_from": path.name})
        return True

    def _finish(self, name: str, details: dict[str, Any]) -> None:
        stages, checksums = self._manifest["stages"], self._checksums(name)
        if is_finished(self._manifest, name) and stages[name]["files"] != checksums:
            # A damaged stage came out differently this time, so the later ones no longer follow from it.
            for later in list(STAGE_FILES)[list(STAGE_FILES).index(name) + 1 :]:
                stages.pop(later, None)
                self._checkpoint_path(later).unlink(missing_ok=True)
        stages[name] = {"input_hash": self._hashes[name], "files": checksums, **details}
        self._save_manifest()
        self._checkpoint_path(name).unlink(missing_ok=True)

    def _intact(self, name: str) -> bool:
        stored = self._manifest["stages"].get(name, {})
        return stored.get("input_hash") == self._hashes[name] and stored.get("files") == self._checksums(name)

    def _refuse_different_run(self, settings: dict[str, Any]) -> None:
        """Settings may change only for stages that have left nothing here yet."""
        if all(stage["input_hash"] == self._hashes[name] for name, stage in self._manifest["stages"].items()):
            return
        old, new = flatten(files.read(self.path / "config.yaml")), flatten(settings)
        changed = [
            f"{key}={old.get(key)}" for key in old | new if key not in NOT_IDENTITY and old.get(key) != new.get(key)
        ]
        raise InputError(
            f"{self.path} holds a different run (it has {', '.join(changed[:4]) or 'another ROM or layout'}). "
            "Choose another run_dir, or delete that one."
        )

    def _holds_files(self) -> bool:
        return any(entry.name not in (LOCK, MANIFEST + files.PARTIAL) for entry in self.path.glob("*"))

    def _checkpoint_path(self, stage: str) -> Path:
        return self.path / f"{stage}-checkpoint.npz"

    def _checksums(self, name: str) -> dict[str, str | None]:
        return {file: files.checksum(self.path / file) for file in STAGE_FILES[name]}

    def _read(self, name: str) -> tuple:
        return tuple(files.read(self.path / file) for file in STAGE_FILES[name])

    def _save_manifest(self) -> None:
        files.write(self.path / MANIFEST, self._manifest)
