"""The GPU path. Most of it is checked without a GPU; the last test needs one."""

from contextlib import contextmanager, nullcontext

import numpy as np
import pytest
import torch
from conftest import TINY, rewards_for
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from eigenoptions.models.dqn.cuda_graph import CudaGraphed
from eigenoptions.models.dqn.inputs import fit_inputs
from eigenoptions.models.dqn.networks import DuelingHeads
from eigenoptions.models.dqn.replay import DeviceRows, sample_steps
from eigenoptions.models.errors import InputError
from eigenoptions.models.features.maps import Observation, OneHot, RamBits, UserFeatures
from eigenoptions.models.transitions import NO_ACTION, STEP, Transitions
from eigenoptions.pipeline.behaviors.device import choose_device
from eigenoptions.pipeline.behaviors.learner import Learner
from eigenoptions.pipeline.config import compose

CONFIG = compose(["behavior.hidden=[16,16]", "behavior.updates=24", "behavior.learning_rate=0.05"]).behavior
RAM = np.random.default_rng(0).integers(256, size=(60, 128), dtype=np.uint8) & 3


class Job:
    """A small learner on made-up play."""

    def __init__(self, device, shared_trunk=True, encoding=RamBits(), states=RAM, features=None):  # noqa: B008
        rng, features = np.random.default_rng(0), features or encoding
        steps = np.zeros(len(states), STEP)
        steps["action"] = *rng.integers(3, size=len(states) - 1), NO_ACTION
        self.play, inputs = Transitions(states, steps), fit_inputs(encoding, states, only_changing=True)
        network = DuelingHeads((len(inputs.columns), *CONFIG.hidden), 2, 3, shared_trunk, rng)
        self.learner = Learner(CONFIG, network, inputs, device)
        changing = np.ptp(features(states), axis=0) > 0
        directions = rng.normal(0, 0.1, (2, len(changing))) * changing
        self.rewards = rewards_for(features, directions, 0.1, self.learner.replay)
        for length in len(states) // 2, len(states):
            self.learner.replay.cover(states[:length])
            self.rewards.cover(states[:length])

    def batches(self, count, seed):
        rng = np.random.default_rng(seed)
        return sample_steps(
            self.play, self.learner.replay, self.rewards, 0.9, lambda rows: rows % 7 == 0, (count, 8), rng
        )

    def learn(self, first, end):
        return self.learner.learn(self.batches(end - first, first), np.arange(first, end))


class RecordedOperations(TorchDispatchMode):
    """A CUDA graph's rules on the CPU: a replay repeats the operations on the same memory, and runs no other Python."""

    def __init__(self):
        super().__init__()
        self.operations, self.replays = [], 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        assert not {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags), operation
        result = operation(*arguments, **(keywords or {}))
        self.operations.append((operation, arguments, keywords or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        self.replays += 1
        # Unlike a real recording, this one has already run once.
        for operation, arguments, keywords, recorded in self.operations if self.replays > 1 else ():
            result = operation(*arguments, **keywords)
            for old, new in zip(tree_leaves(recorded), tree_leaves(result), strict=True):
                if old is not None and old.data_ptr() != new.data_ptr():
                    old.copy_(new)


@pytest.mark.parametrize("shared_trunk", [True, False])
def test_a_recorded_update_learns_exactly_as_the_eager_one(monkeypatch, shared_trunk):
    @contextmanager
    def recording(graph, stream):
        with graph:
            yield

    stand_ins = {"CUDAGraph": RecordedOperations, "graph": recording, "stream": nullcontext}
    for name, stand_in in (stand_ins | {"Stream": object, "synchronize": object}).items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    eager, graphed = Job("cpu", shared_trunk), Job("cpu", shared_trunk)
    graphed.learner.update = CudaGraphed(graphed.learner.update)
    assert np.array_equal(eager.learn(0, 12), graphed.learn(0, 12))
    saved = eager.learner.state()
    expected = eager.learn(12, 24)
    # A checkpoint must reach the memory that the recording uses.
    graphed.learn(3, 9)
    graphed.learner.load_state(saved)
    assert np.array_equal(graphed.learn(12, 24), expected)
    assert np.array_equal(graphed.learner.state()["online"], eager.learner.state()["online"])
    assert graphed.learner.update._graph.replays == 27


class OnlyOn(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        devices = {leaf.device.type for leaf in tree_leaves((arguments, keywords)) if torch.is_tensor(leaf)}
        assert len(devices) <= 1, operation
        # Torch has no fused Adam for this device.
        return None if "fused_adam" in operation.name() else operation(*arguments, **(keywords or {}))


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"shared_trunk": False},
        {"features": UserFeatures(np.sqrt)},
        {"encoding": OneHot(4), "states": RAM[:, 0].astype(int)},
        {"encoding": Observation(), "states": RAM[:, :3].astype(np.float32)},
    ],
)
def test_replay_and_update_stay_on_the_device(kind, monkeypatch):
    monkeypatch.setattr("eigenoptions.pipeline.behaviors.learner.choose_device", torch.device)
    # Tensors on this device have no values, so reading one back would fail too.
    job = Job("meta", **kind)
    with OnlyOn():
        losses = [job.learner.update(*batch, torch.zeros((), device="meta")) for batch in job.batches(2, 0)]
    assert [(loss.device.type, loss.shape) for loss in losses] == [("meta", (2,))] * 2


@pytest.mark.parametrize("other", ["cpu", "cuda"])
def test_a_learner_goes_on_with_another_precision_or_device(monkeypatch, other):
    if other == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    here, stayed = Job("cpu"), Job("cpu")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    there = Job(other)
    for giver, taker, first in (here, there, 0), (there, here, 8):
        giver.learn(first, first + 8)
        taker.learner.load_state(giver.learner.state())
    stayed.learn(0, 8)
    stayed.learn(8, 16)
    travelled, expected = (job.learner.options(np.arange(2), np.ones(2)).q_values(RAM, 1) for job in (here, stayed))
    assert np.abs(travelled - expected).max() < 0.1 * np.abs(expected).max()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_seed_fixes_a_run_on_a_gpu(run_here):
    runs = [run_here(*TINY, "device=cuda", "until=train", f"run_dir={name}") for name in "ab"]
    assert runs[0].options.head_weight.any()
    assert np.array_equal(runs[0].options.head_weight, runs[1].options.head_weight)


def test_a_gpu_without_kernels_leaves_the_work_to_the_cpu(monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert choose_device.__wrapped__("auto").type == "cpu" and "no kernel image" in caplog.text
    with pytest.raises(InputError, match="device=cpu"):
        choose_device.__wrapped__("cuda")


def test_rows_on_a_device_grow_within_their_reservation():
    rows, places = DeviceRows(100), set()
    for start in range(0, 100, 10):
        rows.extend(torch.arange(start, start + 10), torch.device("cpu"))
        places.add(rows.tensor.data_ptr())
    assert len(places) == 1 and rows.tensor.tolist() == list(range(100))
