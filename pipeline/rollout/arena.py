"""Several games played in rounds. What happens depends on the seed, never on the number of workers."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from itertools import count
from random import Random
from typing import Self

from ..envs.base import Game
from ..seeds import derive_seed
from .loop import Policy, Seat, record
from .trace import Trace
from .workers import GameRack, Workers

ROUND_STEPS = 8192

_arena_ids = count()


class Arena:
    """Games that keep their place from round to round. Given stored `seats`, they go on from there."""

    def __init__(self, workers: Workers, seed: int, games: int, seats: list[Seat] | None = None) -> None:
        self.seats = seats or [Seat(index) for index in range(games)]
        self._workers, self._seed, self._id = workers, seed, next(_arena_ids)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.close()

    def close(self) -> None:
        """Frees the games for other play, after the rounds that are queued."""
        for worker in range(self._workers.count):
            self._workers.submit(worker, _release, self._id)

    def start(self, policy: Policy, steps: int) -> Callable[[], Trace]:
        """Queues a round of `steps` steps in all, and returns the function that waits for its trace."""
        games, workers = len(self.seats), self._workers.count
        shares = [(seat, (steps + games - 1 - seat.index) // games) for seat in self.seats]
        futures = [
            self._workers.submit(worker, _play, self._id, self._seed, policy, shares[worker::workers])
            for worker in range(min(workers, games))
        ]

        def finish() -> Trace:
            played = sorted((pair for future in futures for pair in future.result()), key=lambda p: p[0].index)
            self.seats = [seat for seat, _ in played]
            return Trace.join([stretch for _, stretches in played for stretch in stretches])

        return finish


def _play(
    rack: GameRack, arena: int, seed: int, policy: Policy, shares: list[tuple[Seat, int]]
) -> list[tuple[Seat, list[Trace]]]:
    played = []
    for seat, steps in shares:
        key = arena, seat.index
        if steps and key not in rack.in_play:
            rack.in_play[key] = _replay(rack.take(), seed, seat), seat
        # The seat that came with the task is behind, if an earlier round was still running.
        game, seat = rack.in_play.get(key, (None, seat))
        random = Random(derive_seed(seed, "policy", seat.index, seat.episode, len(seat.actions)))
        stretches = []
        while game and steps:
            stretches.append(record(game, policy, seat, random, steps))
            steps -= len(stretches[-1]) - 1
            if game.terminated or game.truncated:
                seat = Seat(seat.index, seat.episode + 1, player=seat.player)
                rack.in_play[key] = _replay(game, seed, seat), seat
        played.append((_copy(seat), stretches))
    return played


def _copy(seat: Seat) -> Seat:
    return replace(seat, actions=seat.actions.copy(), memories=deepcopy(seat.memories), player=None)


def _replay(game: Game, seed: int, seat: Seat) -> Game:
    game.reset(derive_seed(seed, "episode", seat.index, seat.episode))
    for action in seat.actions:
        game.step(action)
    return game


def _release(rack: GameRack, arena: int) -> None:
    rack.idle += [rack.in_play.pop(key)[0] for key in list(rack.in_play) if key[0] == arena]
