"""How the commands end when something is wrong."""

import logging
import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from ...models.errors import InputError

EXPECTED = (InputError, OSError, BrokenExecutor)


def one_line(error: BaseException) -> str:
    if isinstance(error, BrokenExecutor):
        return "A worker process died. Repeat the command to go on from the last checkpoint."
    return " ".join(str(error).split()) if isinstance(error, EXPECTED) else repr(error)


@contextmanager
def command(name: str) -> Iterator[None]:
    """Expected failures become one line and a non-zero exit; anything else keeps its traceback."""
    logging.basicConfig(format="%(message)s")
    try:
        yield
    except EXPECTED as error:
        sys.exit(f"{name}: {one_line(error)}")
    except KeyboardInterrupt:
        print(f"{name}: interrupted.", file=sys.stderr)
        sys.exit(130)
