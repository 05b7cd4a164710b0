"""A hash of a user's code, which changes when what the code does may have changed."""

import ast
import functools
import hashlib
import importlib.util
import inspect
import site
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from .naming import digest

# A run's manifest has their versions.
NOT_USERS = {"eigenoptions", "gymnasium", "ale_py", "numpy", "torch", *sys.stdlib_module_names} - {"__main__"}
PLAIN = bool | int | float | complex | str | bytes | None


def fingerprint(code: list[Any], arguments: Any = None) -> str | None:
    """Of some classes or functions and the files that their arguments name. None if none of it is a user's.

    It covers their modules and the user's modules that those import, without comments or layout. It also covers the
    code as it is loaded, since a notebook has no file and a file may have been edited since its import.
    """
    walk = _Walk()
    loaded = [walk.describe(each) for each in code if _is_users(each)]
    named = [file_checksum(Path(text)) for text in _strings(arguments) if _is_file(text)]
    if not loaded and not named:
        return None
    return digest(loaded, sorted(walk.sources.values()), named, walk.describe(arguments))


def file_checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except OSError:  # too long for a name
        return False


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _is_users(thing: Any) -> bool:
    if isinstance(thing, functools.partial):
        return True
    return str(getattr(thing, "__module__", "builtins")).partition(".")[0] not in NOT_USERS


class _Walk:
    def __init__(self) -> None:
        self.sources: dict[Path, str] = {}
        self._seen: dict[int, Any] = {}

    def describe(self, thing: Any) -> Any:
        if isinstance(thing, PLAIN | Path | np.generic):
            return repr(thing)
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return [thing.shape, str(thing.dtype), hashlib.sha256(thing.tobytes()).hexdigest()]
        if isinstance(thing, set | frozenset):
            return sorted(map(digest, map(self.describe, thing)))
        if isinstance(thing, tuple):
            return list(map(self.describe, thing))
        if isinstance(thing, CodeType):
            return [thing.co_code.hex(), thing.co_names, self.describe(thing.co_consts)]
        if id(thing) in self._seen:
            return None
        self._seen[id(thing)] = thing
        if isinstance(thing, list | dict):
            return self.describe(tuple(thing.items() if isinstance(thing, dict) else thing))
        if isinstance(thing, functools.partial):
            return self.describe((thing.func, thing.args, thing.keywords))
        if isinstance(thing, staticmethod | classmethod) or inspect.ismethod(thing):
            return self.describe(thing.__func__)
        if isinstance(thing, property | functools.cached_property):
            return self.describe(thing.fget if isinstance(thing, property) else thing.func)
        if inspect.ismodule(thing):
            return None if _is_installed(getattr(thing, "__file__", None)) else self._read_module(thing.__name__)
        if not _is_users(thing):
            return getattr(thing, "__qualname__", type(thing).__qualname__)
        if isinstance(thing, type | FunctionType):
            self._read_module(thing.__module__)
            return self._class(thing) if isinstance(thing, type) else self._function(thing)
        return self.describe((type(thing), getattr(thing, "__wrapped__", None), getattr(thing, "__dict__", None)))

    def _class(self, kind: type) -> Any:
        members = {name: member for name, member in vars(kind).items() if name != "__firstlineno__"}
        return [self.describe(kind.__bases__), self._values(members, kind.__module__)]

    def _function(self, function: FunctionType) -> Any:
        names = sorted(_global_names(function.__code__) & function.__globals__.keys())
        used = self._values({name: function.__globals__[name] for name in names}, function.__module__)
        closure = tuple(cell.cell_contents for cell in function.__closure__ or ())
        return [self.describe((function.__code__, function.__defaults__, function.__kwdefaults__, closure)), used]

    def _values(self, values: dict[str, Any], module: str) -> Any:
        """A file's data is in its source. As loaded, it may hold counters and caches, which change as it runs."""
        in_file = _source_path(module) is not None
        return [
            [name, self.describe(value)]
            for name, value in values.items()
            if (_is_code(value) or not (in_file or name.startswith("__"))) and not _from_library(value, module)
        ]

    def _read_module(self, name: str) -> None:
        if path := _source_path(name):
            self._read(path, name.partition(".")[0])

    def _read(self, path: Path, package: str) -> None:
        if path in self.sources:
            return
        try:
            tree = ast.parse(path.read_bytes())
        except SyntaxError, ValueError:  # a compiled extension, or a file in the middle of an edit
            self.sources[path] = str(file_checksum(path))
            return
        self.sources[path] = digest(ast.unparse(tree))
        for imported in _imported_files(tree, path, package):
            self._read(imported, package)


def _is_code(value: Any) -> bool:
    kinds = type | FunctionType | staticmethod | classmethod | property | functools.cached_property
    return isinstance(value, kinds)


def _from_library(value: Any, user: str) -> bool:
    """Whether a value belongs to an installed package other than the one of the module that uses it."""
    module = str(getattr(value, "__module__", "builtins"))
    path = _source_path(module)
    return path is not None and _is_installed(path) and module.partition(".")[0] != user.partition(".")[0]


def _global_names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_global_names(each) for each in code.co_consts if isinstance(each, CodeType)))


def _source_path(module: str) -> Path | None:
    """Not the calling script's: most of that is about other things."""
    file = getattr(sys.modules.get(module), "__file__", None)
    users = module != "__main__" and module.partition(".")[0] not in NOT_USERS
    return Path(file) if users and file and Path(file).is_file() else None


def _is_installed(path: str | Path | None) -> bool:
    return path is not None and any(
        map(Path(path).is_relative_to, [*site.getsitepackages(), site.getusersitepackages()])
    )


def _imported_files(tree: ast.AST, path: Path, package: str) -> Iterator[Path]:
    """Found without importing them."""
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        start = (node.module or "").split(".") if isinstance(node, ast.ImportFrom) else []
        for names in ([*filter(None, start), *alias.name.split(".")] for alias in node.names):
            level = getattr(node, "level", 0)
            for folder in [path.parents[level - 1]] if level else _homes(names[0], package):
                for depth in range(1, len(names) + 1):
                    base = folder.joinpath(*names[:depth])
                    yield from filter(Path.is_file, [base.with_name(f"{base.name}.py"), base / "__init__.py"])


def _homes(name: str, package: str) -> list[Path]:
    """The folders that hold a top-level module, if it is the user's."""
    try:
        spec = None if name in NOT_USERS else importlib.util.find_spec(name)
    except ValueError:
        return []
    places = [*(spec.submodule_search_locations or filter(None, [spec.origin]))] if spec else []
    return [Path(place).parent for place in places if name == package or not _is_installed(place)]
