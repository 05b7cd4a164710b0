"""With this folder on PYTHONPATH, each process adds up its processor time inside ALE, in a file under $ALE_CLOCKS."""

import os
from collections.abc import Callable
from pathlib import Path
from time import thread_time
from typing import Any

import numpy as np
from ale_py import ALEInterface

# A mapped file, since workers are killed and cannot write at exit.
total = np.memmap(Path(os.environ["ALE_CLOCKS"], str(os.getpid())), float, "w+", shape=1).data


def clocked(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        started = thread_time()
        result = method(*arguments)
        total[0] += thread_time() - started
        return result

    return call


for name in "act", "reset_game":
    setattr(ALEInterface, name, clocked(getattr(ALEInterface, name)))
