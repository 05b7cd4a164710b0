"""A run folder being written. Finished stages are kept; a different run or a changed file is never overwritten."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from ...models.errors import InputError, require
from ..artifacts import Training
from ..config import flatten
from ..fingerprint import file_checksum
from ..naming import NOT_IDENTITY
from ..plan import Plan
from . import files
from .checkpoint import Checkpoint
from .contents import Contents
from .manifest import FORMAT, MANIFEST, STAGE_FILES, is_finished, new_manifest, read_manifest, release
from .sameness import differences, stored_hashes
from .upgrades import CONFIG, read_settings, settings_as_stored

log = logging.getLogger(__name__)

LOCK = ".lock"
STAGES = list(STAGE_FILES)
COPIED = ("collect", "discover", "train")  # from other runs; an evaluation shares its pieces instead
Compute = Callable[[], Sequence[Any]]


class RunFolder:
    def __init__(self, plan: Plan) -> None:
        self.path, self._plan, self._hashes = plan.path, plan, plan.hashes
        self._manifest: dict[str, Any] = {}
        self._kept: dict[Path, list[str]] = {}
        self.contents = Contents(self.path, self._manifest, plan.parts)

    @contextmanager
    def opened(self, wait: bool = False) -> Iterator[None]:
        is_other = self.path.is_file() or (self._holds_files() and not (self.path / MANIFEST).exists())
        require(not is_other, f"{self.path} holds files that are not a run. Choose another run_dir.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / LOCK, timeout=-1 if wait else 0).acquire()
        except Timeout:
            raise InputError(f"Another process is writing to {self.path}. Wait, or choose another run_dir.") from None
        with lock:
            if (self.path / MANIFEST).exists() and (stored := read_manifest(self.path))["stages"]:
                self._manifest |= stored
                self._take_over()
            else:
                self._manifest |= new_manifest(self._plan.world.description)
                self._save()
            yield
            self._say_what_was_kept()

    def stage(self, name: str, compute: Compute) -> None:
        """Sees to it that the folder has the stage: as it is, from another run, or newly computed."""
        if is_finished(self._manifest, name):
            return self._complete(name, compute)
        if name not in COPIED:
            return self._compute(name, compute)
        if self._copy_from(self._plan.source, name):
            return None
        if (shared := self._plan.shared) is None:
            return self._compute(name, compute)
        shared.mkdir(parents=True, exist_ok=True)
        note = shared / f"{name}-{self._hashes[name][:16]}"
        # Jobs that need the same stage wait for the first, which then leaves the name of its folder.
        with FileLock(note.with_suffix(LOCK)):
            if not (note.exists() and self._copy_from(shared.parent / Path(note.read_text("utf-8")).name, name)):
                self._compute(name, compute)
                files.write(note, self.path.name.encode())
        return None

    def shorter_training(self) -> Training | None:
        """That of `start_from`, if this run lengthens it."""
        source = self._plan.source
        if source and self._plan.shorter and self._usable(source, "train", self._plan.shorter):
            log.warning(f"Going on from the last cycle of {source}.")
            return files.read(source / "training.npz")
        return None

    def checksums(self, stage: str) -> dict[str, str]:
        return self._manifest["stages"][stage]["files"]

    def checkpoint(self, stage: str, part: str = "") -> Checkpoint:
        def claim() -> None:
            if stage not in self._manifest["stages"]:
                self._manifest["stages"][stage] = {"input_hash": self._hashes[stage], "release": release()}
                self._save()

        path = self.path / "-".join(filter(None, [stage, part, "checkpoint.npz"]))
        return Checkpoint(path, self._plan.config.checkpoint_seconds, claim)

    def _take_over(self) -> None:
        """Settings may change only for stages that have left nothing here yet."""
        manifest, plan = self._manifest, self._plan
        hashes = stored_hashes(self.path, manifest, plan)
        if any(hashes[name] != self._hashes[name] for name in manifest["stages"] if name != "report"):
            raise InputError(
                f"{self.path} holds a different run (it has {differences(self.path, manifest, plan)}). "
                "Choose another run_dir, or delete that one."
            )
        self._require_unedited_config()
        redraws = hashes["report"] != self._hashes["report"]
        for stage in STAGES[: STAGES.index(plan.config.until) + 1]:
            for path in self._changed(stage):
                if stage == "report" and not redraws:
                    continue
                require(
                    not files.is_readable(path),
                    f"{path} was changed after the run wrote it, and is left as it is. Move it away to have it "
                    f"rebuilt.{' Your own vectors enter as purposes.vectors=mine.npy.' * (stage == 'discover')}",
                )
                log.warning(f"{path} is damaged, and is kept as {path.name}.damaged.")
                path.replace(f"{path}.damaged")
        if "code" not in manifest and plan.code:
            log.warning(f"{self.path} has no record of your code ({', '.join(plan.code)}); taking it as unchanged.")
        if redraws:
            manifest["stages"].pop("report", None)
        if hashes != self._hashes or not (self.path / CONFIG).is_file() or not (self.path / CONFIG).stat().st_size:
            self._save()

    def _require_unedited_config(self) -> None:
        path = self.path / CONFIG
        if path.is_file() and path.stat().st_size:
            copy, truth = flatten(read_settings(path)), flatten(settings_as_stored(self.path, self._manifest))
            edited = [key for key in copy | truth if key not in NOT_IDENTITY and copy.get(key) != truth.get(key)]
            require(
                not edited,
                f"{path} was changed after the run wrote it ({', '.join(edited[:4])}), and is left as it is. "
                f"Move it away to go on, or use start_from={self.path} with the new settings.",
            )

    def _complete(self, name: str, compute: Compute) -> None:
        """Rebuilds the missing files of a finished stage, unless they would not fit the files that are left."""
        entry = self._manifest["stages"][name]
        missing = [file for file in STAGE_FILES[name] if not (self.path / file).exists()]
        later = [stage for stage in STAGES[STAGES.index(name) :] if is_finished(self._manifest, stage)]
        left = [file for stage in later for file in STAGE_FILES[stage] if (self.path / file).exists()]
        # These only show the other files' results, unless the evaluation made an agent.
        drawings = {"report.html"} | (set() if self._plan.config.evaluate.downstream.frames else {"evaluation.npz"})
        if not missing:
            self._kept.setdefault(self.path, []).append(name)
        elif set(left) <= drawings:
            require(not any(map(self._changed, later)), f"Move the changed {' and '.join(left)} out of {self.path}.")
            for stage in later:
                del self._manifest["stages"][stage]
            self._compute(name, compute)
        # Only collection has stayed the same from release to release.
        elif not ((entry["release"] == release() or name == "collect") and self._rebuild(name, missing, compute)):
            log.warning(
                f"{' and '.join(missing)} of {self.path} cannot be rebuilt as release {entry['release']} made it. "
                f"The other files stay as they are; start_from={self.path} makes a new, whole run."
            )

    def _rebuild(self, name: str, missing: list[str], compute: Compute) -> bool:
        self._say_what_was_kept()
        contents = dict(zip(STAGE_FILES[name], compute(), strict=True))
        self._remove_checkpoints(name)
        with TemporaryDirectory(dir=self.path) as scratch:

            def comes_out_the_same(file: str, level: int) -> bool:
                files.write(Path(scratch, file), contents[file], level)
                return file_checksum(Path(scratch, file)) == self.checksums(name)[file]

            if not all(comes_out_the_same(f, files.QUICK) or comes_out_the_same(f, files.THOROUGH) for f in missing):
                return False
            for file in missing:
                Path(scratch, file).replace(self.path / file)
        log.warning(f"Rebuilt {' and '.join(missing)}, the same as before.")
        return True

    def _compute(self, name: str, compute: Compute) -> None:
        self._say_what_was_kept()
        started = time.perf_counter()
        for file, content in zip(STAGE_FILES[name], compute(), strict=True):
            files.write(self.path / file, content)
            self.contents.in_memory[file] = content
        self._finish(name, {"release": release(), "seconds": round(time.perf_counter() - started, 3)})

    def _copy_from(self, other: Path | None, name: str) -> bool:
        if other is None or not (entry := self._usable(other, name, self._hashes[name])):
            return False
        for file in STAGE_FILES[name]:
            files.copy(other / file, self.path / file)
        self._finish(name, {"release": entry["release"], "seconds": 0.0, "reused_from": other.name})
        self._kept.setdefault(other, []).append(name)
        return True

    def _usable(self, other: Path, name: str, wanted: str) -> dict[str, Any] | None:
        """Another run's entry for a stage, if it is whole and follows from the same earlier files."""
        if not (other / MANIFEST).exists() or not is_finished(manifest := read_manifest(other), name):
            return None
        stages = manifest["stages"]
        follows = all(stages[earlier]["files"] == self.checksums(earlier) for earlier in STAGES[: STAGES.index(name)])
        if not follows or stored_hashes(other, manifest, self._plan)[name] != wanted:
            return None
        if any(file_checksum(other / file) != checksum for file, checksum in stages[name]["files"].items()):
            log.warning(f"The {name} stage of {other} has a missing or changed file, so it is done again.")
            return None
        return stages[name]

    def _finish(self, name: str, details: dict[str, Any]) -> None:
        checksums = {file: file_checksum(self.path / file) for file in STAGE_FILES[name]}
        self._manifest["stages"][name] = {"input_hash": self._hashes[name], "files": checksums, **details}
        self._save()
        self._remove_checkpoints(name)

    def _changed(self, stage: str) -> list[Path]:
        recorded = self._manifest["stages"].get(stage, {}).get("files", {})
        paths = [self.path / file for file in STAGE_FILES[stage] if file in recorded]
        return [path for path in paths if file_checksum(path) not in (None, recorded[path.name])]

    def _remove_checkpoints(self, stage: str) -> None:
        for path in self.path.glob(f"{stage}-*checkpoint.npz"):
            path.unlink()

    def _holds_files(self) -> bool:
        return any(entry.name not in (LOCK, MANIFEST + files.PARTIAL) for entry in self.path.glob("*"))

    def _say_what_was_kept(self) -> None:
        if kept := [f"{', '.join(names)} from {path}" for path, names in self._kept.items()]:
            log.warning(f"Kept {'; '.join(kept)}.")
        self._kept = {}

    def _save(self) -> None:
        manifest, settings = self._manifest, self._plan.settings
        manifest.setdefault("first_format", manifest["format"])
        before = flatten(manifest.get("settings", {}))
        manifest |= {"format": FORMAT, "settings": settings, "code": self._plan.code}
        files.write(self.path / MANIFEST, manifest)
        with suppress(InputError):
            if before == flatten(settings) and read_settings(self.path / CONFIG):
                return
        files.write(self.path / CONFIG, settings)
