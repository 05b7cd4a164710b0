"""The process in which a launcher's jobs run.

A job that is killed would otherwise take the launcher down, and the other jobs with it. A process also keeps the GPUs
that it first saw, so a job with other GPUs gets a new one. Apart from that it is used again, to spare the imports.
"""

import logging
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.util import Finalize
from typing import Any

from loky import ProcessPoolExecutor
from tqdm import tqdm

from .resources import VISIBLE_GPUS

_pools: dict[str | None, ProcessPoolExecutor] = {}  # at most one, by its GPUs


def run_apart[Result](task: Callable[..., Result], *arguments: Any, gpus: str | None) -> Result:
    """Raises `BrokenExecutor` if the process dies."""
    gpus = os.environ.get(VISIBLE_GPUS) if gpus is None else gpus
    if gpus not in _pools:
        _stop()
        env = {} if gpus is None else {VISIBLE_GPUS: gpus}
        _pools[gpus] = ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),), env=env)
        # joblib's workers wait for their children when they exit, before any `atexit` function runs.
        Finalize(None, _stop, exitpriority=100)
    try:
        return _pools[gpus].submit(task, *arguments).result()
    except BaseException:
        _stop()
        raise


def _stop() -> None:
    while _pools:
        _pools.popitem()[1].shutdown(kill_workers=True)


def _start(parent: int) -> None:
    # Ctrl-C reaches the whole process group; the parent alone answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(format="%(message)s")
    # tqdm's own lock is a semaphore, which Python reports as leaked when this process is killed.
    tqdm.set_lock(threading.RLock())

    from ..rollout.workers import _exit_with

    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
