"""`run`, `load_run` and the wrapper, as users call them."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from timing import Figure, seconds, side_by_side, timed

from eigenoptions.pipeline import OptionsWrapper, load_run, run

RUNS = {
    "a maze": "env=maze env.layout=i_maze",
    "25,000 rows of Seaquest": "env.game=seaquest behavior.updates=1k behavior.frames=16k",
    "1M frames of Frostbite": "experiment=explore env.game=frostbite explore.frames=1M",
}
WRAPPER_STEPS = 5000


def stored_runs() -> Iterator[Figure]:
    """From Python, in seconds.

    `run` has `until=train`, in a process that has already imported its libraries. Reading is the best of three.
    """
    for name, overrides in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            job = partial(run, [*overrides.split(), "until=train", f"run_dir={folder}"])
            yield from (
                Figure("`run`", name, seconds(job)),
                Figure("`run` again, when it is finished", name, seconds(job, 3)),
            )
            yield from _reading(name, Path(folder))


def wrapper() -> Iterator[Figure]:
    """The wrapper, in steps a second.

    `OptionsWrapper` on pixels with a default run's options, over 5,000 primitive steps of random choices.
    """
    for name in "Freeway", "Seaquest":
        with tempfile.TemporaryDirectory() as folder:
            make = partial(gymnasium.make, f"ale_py:ALE/{name}-v5")
            wrapped = OptionsWrapper(make(), run([f"env.game={name}", "until=train", f"run_dir={folder}"]))
        actions = make().action_space.n
        rates = {
            "choosing options": _step_rate(wrapped, actions, wrapped.action_space.n),
            "the bare environment": _step_rate(make(), 0, actions),
        }
        yield from side_by_side(name, rates, rates=True)
        yield Figure("choosing primitive actions", name, _step_rate(wrapped, 0, actions))


def _reading(name: str, folder: Path) -> Iterator[Figure]:
    yield Figure("`load_run`", name, seconds(partial(load_run, folder), 3))
    for part in "options", "purposes", "transitions", "difference_rows":
        yield Figure(f"with `.{part}`", name, seconds(lambda part=part: getattr(load_run(folder), part), 3))
    result = load_run(folder)
    obs = np.resize(result.transitions.obs, (100_000, *result.transitions.obs.shape[1:]))
    options = np.arange(len(obs)) % len(result.options)
    yield Figure("`.options.act` on 100,000 states", name, seconds(partial(result.options.act, obs, options), 3))


def _step_rate(env: gymnasium.Env, first: int, end: int) -> float:
    """Primitive steps in a second, for random actions from `first` to before `end`."""

    def play() -> int:
        rng, steps = np.random.default_rng(0), 0
        while steps < WRAPPER_STEPS:
            *_, terminated, truncated, info = env.step(int(rng.integers(first, end)))
            steps += info.get("length", 1)
            if terminated or truncated:
                env.reset()
        return steps

    env.reset(seed=0)
    steps, time = timed(play)
    return steps / time
