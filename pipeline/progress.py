"""Progress bars, which appear only on a terminal."""

from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm


def progress(name: str, total: int, unit: str, items: Iterable[Any] | None = None) -> tqdm:
    """Work without a name gets no bar."""
    hidden = None if name else True
    return tqdm(items, desc=f"{name:<28}", total=total, unit=f" {unit}", unit_scale=total > 999, disable=hidden)
