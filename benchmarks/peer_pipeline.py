"""The pipeline as a researcher would write it: a Gymnasium loop, `TruncatedSVD`, and a DQN for each option."""

from typing import Any

import gymnasium
import numpy as np
from sklearn.decomposition import TruncatedSVD
from stable_baselines3 import DQN

from eigenoptions.conf.schema import DQNConfig
from eigenoptions.models.dqn.inputs import NetworkInputs
from eigenoptions.models.transitions import Transitions


def make_env(game: str) -> gymnasium.Env:
    return gymnasium.make(f"ale_py:ALE/{game.title().replace('_', '')}-v5", obs_type="ram")


def bits(ram: np.ndarray) -> np.ndarray:
    return np.unpackbits(ram, axis=-1, bitorder="little").astype(np.int8)


def collect(game: str, count: int) -> np.ndarray:
    env, rows = make_env(game), {}
    before = bits(env.reset(seed=0)[0])
    while len(rows) < count:
        ram, _, terminated, truncated, _ = env.step(env.action_space.sample())
        row = bits(ram) - before
        rows[row.tobytes()] = row
        before = bits(env.reset()[0] if terminated or truncated else ram)
    return np.array(list(rows.values()), float)


def decompose(rows: np.ndarray, count: int) -> np.ndarray:
    """The smoothest vectors come last, so all must be computed."""
    changing = rows[:, rows.any(axis=0)]
    svd = TruncatedSVD(changing.shape[1]).fit(changing)
    return svd.components_[svd.singular_values_ > 1e-6][-count:]


class PurposeEnv(gymnasium.Wrapper):
    """The game with a purpose as its reward, and terminating as one more action."""

    def __init__(self, game: str, inputs: NetworkInputs, direction: np.ndarray, step_cost: float) -> None:
        super().__init__(make_env(game))
        self._inputs, self._direction, self._step_cost, self._ram = inputs, direction, step_cost, None
        self._terminate = self.env.action_space.n
        self.action_space = gymnasium.spaces.Discrete(self._terminate + 1)
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(inputs.columns),), np.int8)

    def reset(self, **kwargs: Any) -> tuple[np.ndarray, dict]:
        # After an option has ended, the next starts where it stopped.
        if self._ram is None:
            self._ram = self.env.reset(**kwargs)[0]
        return self._inputs(self._ram[None])[0], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        if action == self._terminate:
            return self._inputs(self._ram[None])[0], 0.0, True, False, {}
        ram, _, over, _, _ = self.env.step(action)
        gain = (bits(ram) - bits(self._ram)) @ self._direction
        self._ram = None if over else ram
        return self._inputs(ram[None])[0], gain - self._step_cost, over, False, {}


def agent(game: str, config: DQNConfig, inputs: NetworkInputs, direction: np.ndarray, collected: Transitions) -> DQN:
    """With our network's widths and inputs, and the collected play as its first replay."""
    model = DQN(
        "MlpPolicy",
        PurposeEnv(game, inputs, direction, config.step_cost),
        learning_rate=5e-4,
        buffer_size=100_000,
        learning_starts=0,
        batch_size=config.batch_size,
        gamma=config.discount,
        target_update_interval=250,
        exploration_initial_eps=0.1,
        exploration_final_eps=0.1,
        policy_kwargs={"net_arch": list(config.hidden)},
        seed=0,
    )
    rewards = (bits(collected.next_obs) - bits(collected.obs)) @ direction - config.step_cost
    columns = inputs(collected.obs), inputs(collected.next_obs), collected.action, rewards, collected.terminated
    for row in zip(*columns, strict=True):
        model.replay_buffer.add(*row, [{}])
    return model
