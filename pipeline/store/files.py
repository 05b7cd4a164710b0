"""Reading and writing single files. A file appears whole or not at all."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
import safetensors.numpy
import yaml

from .codec import from_arrays, to_arrays

PARTIAL = ".partial"
QUICK, THOROUGH = 1, 6  # the second is NumPy's, which 0.1.0 used; it takes three times as long
UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path, which takes the place of `path` once it is safely on disk."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: Any, level: int = QUICK) -> None:
    """`level` is that of an archive's compression."""
    with replacing(path) as partial, partial.open("wb") as file:
        match path.suffix:
            case ".npz":
                with ZipFile(file, "w", ZIP_DEFLATED if level else ZIP_STORED, compresslevel=level) as archive:
                    for name, array in to_arrays(content).items():
                        with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                            np.save(entry, array, allow_pickle=False)
            case ".safetensors":
                file.write(safetensors.numpy.save(to_arrays(content)))
            case ".json":
                file.write(json.dumps(content, indent=1, allow_nan=False).encode())
            case ".yaml":
                file.write(yaml.safe_dump(content, sort_keys=False).encode())
            case _:
                file.write(content)


def read(path: Path) -> Any:
    match path.suffix:
        case ".npz":
            with np.load(path, allow_pickle=False) as arrays:
                return from_arrays(arrays)
        case ".safetensors":
            return from_arrays(safetensors.numpy.load_file(path))
        case ".json":
            return json.loads(path.read_bytes())
        case ".yaml":
            return yaml.safe_load(path.read_bytes())
    return path.read_bytes()


def is_readable(path: Path) -> bool:
    """Whether it is a whole file of its type, whoever wrote it."""
    try:
        if path.suffix == ".npz":
            with ZipFile(path) as archive:
                return archive.testzip() is None
        (safetensors.numpy.load_file if path.suffix == ".safetensors" else read)(path)
    except UNREADABLE:
        return False
    return True


def copy(source: Path, path: Path) -> None:
    with replacing(path) as partial:
        shutil.copyfile(source, partial)
