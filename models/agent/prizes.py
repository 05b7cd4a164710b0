"""Prizes: the game's rewards, told apart by size and place, and the order in which they can be had."""

from dataclasses import dataclass

import numpy as np

NO_PRIZE = -1
REACH = 48  # how far from its first place a prize may move, in units of the coordinate bytes
SIZE_TOLERANCE = 0.1  # a small penalty may fall in the same step


@dataclass(frozen=True)
class Prizes:
    """A prize is a positive reward of one size, in one room, near the place where it was first paid."""

    coordinates: np.ndarray  # addresses
    room: np.ndarray  # one address, or none
    size: np.ndarray  # [prizes]
    example: np.ndarray  # [prizes, 128], the RAM before the first payment

    def __len__(self) -> int:
        return len(self.size)

    def identify(self, obs: np.ndarray, reward: float) -> int:
        """The prize that a step from `obs` paid, or `NO_PRIZE` for a new one."""
        same = np.flatnonzero(self.same(self.example, self.size, obs, reward))
        return int(same[0]) if len(same) else NO_PRIZE

    def same(self, obs: np.ndarray, reward: np.ndarray, other_obs: np.ndarray, other_reward: float) -> np.ndarray:
        """Which of some payments are the same prize as another."""
        distance = np.abs(obs[:, self.coordinates].astype(int) - other_obs[self.coordinates]).max(axis=1)
        in_room = (obs[:, self.room] == other_obs[self.room]).all(axis=1)
        alike = np.abs(reward - other_reward) <= SIZE_TOLERANCE * np.maximum(reward, other_reward)
        return in_room & alike & (distance <= REACH)


def find_prizes(
    obs: np.ndarray, reward: np.ndarray, coordinates: np.ndarray, room: np.ndarray
) -> tuple[Prizes, np.ndarray]:
    """The prizes among some payments, and the prize of each payment."""
    none = Prizes(coordinates, room, reward[:0], obs[:0])
    prize, firsts = np.full(len(reward), NO_PRIZE), []
    while len(left := np.flatnonzero(prize == NO_PRIZE)):
        prize[left[none.same(obs[left], reward[left], obs[left[0]], reward.item(left[0]))]] = len(firsts)
        firsts.append(left[0])
    return Prizes(coordinates, room, reward[firsts], obs[firsts]), prize


class Ledger:
    """Which prizes each episode collected, and what follows from that.

    A *stage* is a part of an episode between two payments. `prize` has an entry for each step, in the order
    of play, and `starts` marks the steps that begin an episode.
    """

    def __init__(self, prize: np.ndarray, starts: np.ndarray, prizes: int) -> None:
        paid = np.flatnonzero(prize != NO_PRIZE)
        begins = starts | np.append(False, prize[:-1] != NO_PRIZE)
        self.stage = np.cumsum(begins, dtype=np.int32) - 1
        first_stages, episode = self.stage[starts], np.cumsum(starts[begins]) - 1
        closing = np.zeros((len(episode), prizes), np.int32)
        closing[self.stage[paid], prize[paid]] = 1
        before = closing.cumsum(axis=0, dtype=np.int32) - closing
        self._held = before - before[first_stages[episode]]
        self._most = (self._held + closing).max(axis=0)
        # needs[p, q]: prize p was never paid before prize q.
        needs = [self._held[column > 0].all(axis=0) for column in closing.T]
        self.needs = np.array(needs, bool).reshape(prizes, prizes)
        by_episode = np.split(prize[paid], np.searchsorted(paid, np.flatnonzero(starts)[1:]))
        self.hauls: list[list[int]] = [haul.tolist() for haul in by_episode]

    def on_offer(self, prize: int) -> np.ndarray:
        """For each step, whether the prize could be had: all that it needs was collected, and it was not used up."""
        held = self._held
        return (held[:, self.needs[prize]].all(axis=1) & (held[:, prize] < self._most[prize]))[self.stage]

    def next_prizes(self, haul: list[int]) -> np.ndarray:
        """The prizes that are on offer after these."""
        held = np.bincount(np.array(haul, int), minlength=len(self.needs))
        return np.flatnonzero(~(self.needs & (held == 0)).any(axis=1) & (held < self._most))

    def worthwhile(self, haul: list[int], size: np.ndarray, least_share: float) -> list[int]:
        """The haul without the prizes that are a small share of it, unless a larger one needs them."""
        large = [prize for prize in haul if size[prize] * haul.count(prize) >= least_share * size[haul].sum()]
        needed = self.needs[large].sum(axis=0)
        return [p for turn, p in enumerate(haul) if p in large or (needed[p] and p not in haul[:turn])]
