"""Worker processes. The emulator holds the GIL and cannot be pickled, so each builds and keeps its own."""

import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, Self

import psutil
from loky import ProcessPoolExecutor

from ..envs.base import Game, World
from .loop import Seat

CLOSING_SECONDS = 2
NICENESS = 5
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class GameRack:
    """The games of one worker. Loading a ROM takes as long as a thousand frames, so games are used again."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.in_play: dict[tuple[int, int], tuple[Game, Seat]] = {}
        self.idle: list[Game] = []
        self._made = ExitStack()

    def take(self) -> Game:
        return self.idle.pop() if self.idle else self._made.enter_context(closing(self.world.make_game()))

    def close(self) -> None:
        self._made.close()

    @contextmanager
    def borrow(self) -> Iterator[Game]:
        game = self.take()
        yield game
        self.idle.append(game)


class Workers:
    """Runs `task(rack, ...)` on a chosen worker. A single worker is the calling process itself."""

    def __init__(self, world: World, count: int) -> None:
        self.world, self.count = world, count
        self._rack = GameRack(world)
        self._started: set[int] = set()
        self._pools = [
            ProcessPoolExecutor(1, initializer=_start, initargs=(world, os.getpid()), env=ONE_THREAD)
            for _ in range(count if count > 1 else 0)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._rack.close()
        try:
            closings = []
            for worker in self._started:
                with suppress(BrokenExecutor):
                    closings.append(self.submit(worker, GameRack.close))
            # After a failure, a worker may be in the middle of a long task.
            wait(closings, timeout=CLOSING_SECONDS if error_type else None)
        finally:
            for pool in self._pools:
                pool.shutdown(kill_workers=True)

    def submit[Result](self, worker: int, task: Callable[..., Result], *arguments: Any) -> Future[Result]:
        if self._pools:
            self._started.add(worker)
            return self._pools[worker].submit(_run, task, *arguments)
        future: Future[Result] = Future()
        future.set_result(task(self._rack, *arguments))
        return future

    def map[Item, Result](self, task: Callable[[GameRack, Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Results in order. Each item goes to the worker with the fewest."""
        waiting = deque(enumerate(items))
        running: dict[Future[Result], tuple[int, int]] = {}
        finished: dict[int, Result] = {}

        def feed() -> None:
            while waiting:
                load = Counter(worker for _, worker in running.values())
                worker = min(range(self.count), key=load.__getitem__)
                # A worker has one item in reserve, but the last ones would wait there while another worker is free.
                if load[worker] > (len(waiting) > self.count):
                    return
                index, item = waiting.popleft()
                running[self.submit(worker, task, item)] = index, worker

        feed()
        for index in range(len(items)):
            while index not in finished:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    finished[running.pop(future)[0]] = future.result()
                feed()
            yield finished.pop(index)


_rack: GameRack


def _start(world: World, parent: int) -> None:
    global _rack
    _rack = GameRack(world)
    # Everything waits for the parent's learning, so it gets a core to itself while workers fill the others.
    os.nice(NICENESS)
    # Ctrl-C reaches the whole process group; the parent alone answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A killed parent cannot stop its workers, so they watch it."""
    while psutil.Process().ppid() == parent:
        threading.Event().wait(0.5)
    os._exit(1)


def _run[Result](task: Callable[..., Result], *arguments: Any) -> Result:
    return task(_rack, *arguments)
