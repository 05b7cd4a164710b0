"""How close discovery comes to its two limits: the emulator, and the matrix products."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from timing import CORES, Figure, measured_run, seconds, side_by_side
from torch.utils._python_dispatch import TorchDispatchMode

from eigenoptions.models.dqn.inputs import NetworkInputs
from eigenoptions.models.dqn.networks import DuelingHeads
from eigenoptions.models.dqn.replay import sample_steps
from eigenoptions.models.dqn.rewards import intrinsic_rewards
from eigenoptions.models.features.maps import RamBits
from eigenoptions.models.objectives import ScaledPurposes
from eigenoptions.models.purposes.base import Purposes
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions
from eigenoptions.pipeline.behaviors.learner import Learner
from eigenoptions.pipeline.config import compose

CYCLE = "experiment=explore until=train explore.frames="
AGENT = (
    "experiment=downstream env.game=montezuma_revenge until=evaluate evaluate.starts=1 evaluate.horizon=1 "
    "evaluate.score_frames=4 evaluate.downstream={controls:[],tests:1,episodes:1} evaluate.downstream.frames="
)
UPDATES = 200


def cores() -> Iterator[Figure]:
    """Where the cores' time goes, in % of all cores' time.

    The command from start to exit, without the options' evaluation: 2M frames of the cycle and of the agent on
    Montezuma's Revenge, and the default run's DQN on Freeway. The emulator's share is the processor time inside ALE's
    steps and resets. The products' share is what those of the DQN's update take alone; the planner's and the agent's
    are not counted. The aim for the two together is 80%. Memory is the sum of every process's peak.
    """
    return _shares({"cycle": CYCLE + "2M", "agent": AGENT + "2M", "DQN": "until=train"})


def long_runs() -> Iterator[Figure]:
    """Ten times the frames, in % of all cores' time.

    As [at 2M frames](#where-the-cores-time-goes), with 20M.
    """
    return _shares({"cycle": CYCLE + "20M", "agent": AGENT + "20M"})


def _shares(runs: dict[str, str]) -> Iterator[Figure]:
    for name, overrides in runs.items():
        config = compose(overrides.split())
        with tempfile.TemporaryDirectory() as clocks:
            variables = {"PYTHONPATH": str(Path(__file__).with_name("ale_clock")), "ALE_CLOCKS": clocks}
            with measured_run(*overrides.split(), "seed=21", variables=variables) as (result, cost):
                options = result.options
            emulator, products = sum(np.fromfile(clock)[0] for clock in Path(clocks).iterdir()), 0.0
        if config.behavior.kind == "dqn" and not torch.cuda.is_available():
            network = Updates(options.inputs, len(options), options.head_bias.shape[1], "cpu")
            products = config.behavior.updates * network.product_seconds()
        total = CORES * cost.seconds
        shares = {
            "emulator": emulator,
            "matrix products": products,
            "the rest of the workers: start, policies, recording": cost.workers_busy - emulator,
            "the rest of the main process: start, planning or learning, saving": cost.main_busy - products,
            "idle": total - cost.main_busy - cost.workers_busy,
        }
        yield from (Figure(part, name, round(100 * time / total, 1)) for part, time in shares.items())
        yield Figure("seconds from start to exit", name, cost.seconds)
        yield Figure("peak GiB", name, cost.peak_bytes / 2**30)


def updates() -> Iterator[Figure]:
    """The DQN's update, in updates a second.

    By options × actions, for batches of 128 with 400 input bits and two layers of 128. Sampling is included; one
    thread, the best of five rounds. With a GPU, the table also sets the CUDA graph beside the same update in eager
    torch, where the aim is 5×.
    """
    inputs = NetworkInputs(RamBits(), np.arange(400))
    for heads, actions in (1, 3), (16, 3), (16, 18), (128, 18):
        name, network = f"{heads} × {actions}", Updates(inputs, heads, actions, "cpu")
        rates = {"on the CPU": network.rate(), "its matrix products alone": 1 / network.product_seconds()}
        yield from side_by_side(name, rates, rates=True)
        if torch.cuda.is_available():
            graphed, eager = (Updates(inputs, heads, actions, "cuda") for _ in range(2))
            eager.learner.update = eager.learner.dqn.update
            yield from side_by_side(name, {"as a CUDA graph": graphed.rate(), "eager": eager.rate()}, rates=True)


class Updates:
    """The default learner on random play."""

    def __init__(self, inputs: NetworkInputs, heads: int, actions: int, device: str) -> None:
        self._config, self._rng = compose([]).behavior, np.random.default_rng(0)
        network = DuelingHeads((len(inputs.columns), *self._config.hidden), heads, actions, True, self._rng)
        self.learner = Learner(self._config, network, inputs, device)
        self._play = Transitions(self._rng.integers(256, size=(50_000, 128), dtype=np.uint8), np.zeros(50_000, STEP))
        self._play.steps["action"][-1] = NO_ACTION
        directions = self._rng.normal(0, 0.05, (heads, 1024)) * np.isin(np.arange(1024), inputs.columns)
        objective = ScaledPurposes(np.arange(heads), np.ones(heads), self._config.step_cost)
        self._rewards = intrinsic_rewards(Purposes(RamBits(), heads, directions), objective, self.learner.replay)
        self.learner.replay.cover(self._play.states)

    def rate(self) -> float:
        return UPDATES / seconds(partial(self._learn, UPDATES), 5)

    def product_seconds(self) -> float:
        with _Products() as products:
            self._learn(1)
        threads = torch.get_num_threads()
        torch.set_num_threads(self._config.threads)
        with torch.no_grad():
            time = seconds(lambda: [product(*operands) for product, operands in products.calls], UPDATES)
        torch.set_num_threads(threads)
        return time

    def _learn(self, count: int) -> None:
        shape = count, self._config.batch_size
        batches = sample_steps(
            self._play, self.learner.replay, self._rewards, 0.9, lambda rows: rows < 0, shape, self._rng
        )
        self.learner.learn(batches, np.arange(count))


class _Products(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple[Any, Any]] = []

    def __torch_dispatch__(self, operation: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        if operation.name().endswith("mm"):
            self.calls.append((operation, arguments))
        return operation(*arguments, **(keywords or {}))
