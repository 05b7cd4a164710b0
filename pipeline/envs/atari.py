"""Atari 2600 games, observed through their RAM."""

import difflib
import hashlib
import random
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from ale_py import Action, ALEInterface, ALEState, LoggerMode, roms
from cachetools import LRUCache

from ...models import arrays
from ...models.errors import InputError
from ...models.features.maps import RamBits
from ...models.transitions import Transitions
from .annotations import ANNOTATIONS, ROOM_SHIFT
from .base import World

LOOK_AHEAD_STATES = 30_000
TELLING_FRAMES, TELLING_STATES = 2000, 50_000


def game_id(spelling: str) -> str:
    """ale-py's name for `MsPacman`, `ms_pacman`, `ALE/MsPacman-v5`, `MsPacman-ram-v4` and the like."""
    bare = re.sub(r"^ale/|(-ram)?(noframeskip|deterministic)?(-v\d+)?$", "", spelling.strip().lower())
    known = {name.replace("_", ""): name for name in roms.get_all_rom_ids()}
    letters = re.sub(r"[\W_]", "", bare)
    if letters not in known:
        near = [known[match] for match in difflib.get_close_matches(letters, known, cutoff=0.5)]
        hint = f"Did you mean {' or '.join(near)}?" if near else "ale_py.roms.get_all_rom_ids() lists the games."
        raise InputError(f"Unknown game {spelling!r}. {hint}")
    # Loading such a ROM would end the process.
    if not ALEInterface.isSupportedROM(str(roms.get_rom_path(known[letters]))):
        raise InputError(f"{known[letters]} is a game for several players, which ALE cannot run with one.")
    return known[letters]


def load_emulator(game: str) -> ALEInterface:
    """An emulator that takes one frame for each action, exactly as told."""
    ALEInterface.setLoggerMode(LoggerMode.Error)
    ale = ALEInterface()
    ale.setFloat("repeat_action_probability", 0.0)
    ale.setInt("random_seed", 0)
    ale.loadROM(str(roms.get_rom_path(game)))
    return ale


@cache
def _action_names(game: str) -> tuple[str, ...]:
    return tuple(action.name for action in load_emulator(game).getMinimalActionSet())


@dataclass(frozen=True)
class Atari(World):
    name: str
    frame_skip: int
    sticky: float
    episode_frames: int

    has_ram = True

    @property
    def features(self) -> RamBits:
        return RamBits()

    @property
    def checksum(self) -> str:
        rom = roms.get_rom_path(self.name)
        assert rom is not None
        return hashlib.md5(rom.read_bytes(), usedforsecurity=False).hexdigest()

    @property
    def action_names(self) -> tuple[str, ...]:
        return _action_names(self.name)

    @property
    def cell_name(self) -> str | None:
        return "annotated position" if self.name in ANNOTATIONS else None

    @property
    def example(self) -> np.ndarray:
        return np.zeros(arrays.RAM_BYTES, np.uint8)

    def make_game(self) -> AtariGame:
        return AtariGame(self)

    def cells(self, states: np.ndarray, recorded: np.ndarray) -> np.ndarray:
        # Not the recorded ones, which may follow an older release's annotation.
        return np.fromiter(map(ANNOTATIONS[self.name].cell, map(np.ndarray.tobytes, states)), np.int64, len(states))

    def rooms(self, cells: np.ndarray) -> np.ndarray | None:
        annotation = ANNOTATIONS.get(self.name)
        return None if annotation is None or annotation.room is None else cells >> ROOM_SHIFT

    def stored(self, observations: Any, name: str) -> np.ndarray:
        return arrays.ram(observations, name)

    def may_be(self, gymnasium_id: str) -> bool:
        try:
            return game_id(gymnasium_id) == self.name
        except InputError:
            return True

    def mismatch(self, transitions: Transitions) -> str | None:
        """Each game has bytes that it sets once and keeps, so another game's RAM differs in most of them."""
        game, chance, seen = self.make_game(), random.Random(0), []
        game.reset(0)
        while game.frames < TELLING_FRAMES:
            seen.append(game.obs)
            game.step(chance.randrange(len(self.action_names)))
            if game.terminated or game.truncated:
                game.reset(0)
        recorded = transitions.states[:: len(transitions.states) // TELLING_STATES + 1]
        usual = np.array([np.bincount(column).argmax() for column in np.array(seen).T])
        telling = ((np.array(seen) == usual).mean(axis=0) > 0.5) & (usual != 0)
        agreeing = (recorded[:, telling] == usual[telling]).sum(axis=1).max()
        if agreeing < telling.sum() / 4:
            return f"of {telling.sum()} bytes that have a usual value there, no state has more than {agreeing}"
        return None


class AtariGame:
    """Skips frames and makes actions sticky itself: ALE's snapshots leave out the action that is held."""

    def __init__(self, world: Atari) -> None:
        self._world = world
        self._annotation = ANNOTATIONS.get(world.name)
        self._ale = load_emulator(world.name)
        self._actions = [action.value for action in self._ale.getMinimalActionSet()]
        self._power_on = self._ale.cloneState(include_rng=True)
        self._random = random.Random(0)
        self._tried: LRUCache[bytes, np.ndarray] = LRUCache(LOOK_AHEAD_STATES)
        self.frames = 0
        self._begin()

    def reset(self, seed: int) -> None:
        # In 15 games some RAM survives a reset. Switching the console off and on first makes every episode
        # start as it does after loading the ROM, whichever episodes this emulator has played.
        self._ale.restoreState(self._power_on)
        self._ale.reset_game()
        self._random.seed(seed)
        self._begin()

    def _begin(self) -> None:
        self._held = Action.NOOP.value
        self._episode_frames = 0
        self._lives = self._ale.lives()
        self.obs = self._ale.getRAM()
        self.terminated = self.truncated = self.life_lost = False

    def step(self, action: int) -> float:
        ale, world = self._ale, self._world
        reward = self._emulate(action)
        lives = ale.lives()
        self.life_lost, self._lives = lives < self._lives, lives
        self._episode_frames += world.frame_skip
        self.obs = ale.getRAM()
        self.terminated = ale.game_over(with_truncation=False)
        self.truncated = not self.terminated and self._episode_frames >= world.episode_frames
        return reward

    def _emulate(self, action: int) -> float:
        wanted, world, reward = self._actions[action], self._world, 0
        for _ in range(world.frame_skip):
            if self._held != wanted and (not world.sticky or self._random.random() >= world.sticky):
                self._held = wanted
            reward += self._ale.act(self._held)
        self.frames += world.frame_skip
        return reward

    def successors(self) -> np.ndarray:
        """The RAM after each action, if it does not stick. The game goes on as if nothing had been tried."""
        state = self._ale.cloneState()
        # Hundreds of options pass through the same states. Their frames count all the same.
        self.frames += len(self._actions) * self._world.frame_skip
        key = hashlib.sha256(state.serialize()).digest()
        if key not in self._tried:
            self._tried[key] = self._try_actions(state)
        return self._tried[key]

    def _try_actions(self, state: ALEState) -> np.ndarray:
        ale, ram = self._ale, np.empty((len(self._actions), len(self.obs)), np.uint8)
        for action, row in zip(self._actions, ram, strict=True):
            for _ in range(self._world.frame_skip):
                ale.act(action)
            ale.getRAM(row)
            self._go_back(state)
        return ram

    def _go_back(self, state: ALEState) -> None:
        # A reset leaves Q*bert and Tetris in the middle of a frame, which ALE's snapshots do not record.
        if state.getEpisodeFrameNumber() == 0:
            self._ale.reset_game()
        self._ale.restoreState(state)

    def successors_of(self, other: ALEInterface) -> np.ndarray:
        """`successors` in the state of another emulator of this game."""
        self._go_back(other.cloneState())
        return self.successors()

    def cell(self) -> int:
        return self._annotation.cell(self.obs.tobytes()) if self._annotation else 0

    def snapshot(self) -> Any:
        return self._ale.cloneState(include_rng=True), self._random.getstate(), dict(vars(self))

    def restore(self, snapshot: Any) -> None:
        state, random_state, attributes = snapshot
        self._go_back(state)
        self._random.setstate(random_state)
        vars(self).update(attributes, frames=self.frames)

    def screen(self) -> np.ndarray:
        return self._ale.getScreenRGB()

    def close(self) -> None:
        """The emulator holds nothing but memory."""
