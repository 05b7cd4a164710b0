"""Train: an eigenbehavior for each signed purpose. With several cycles, the options gather the next data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...conf.schema import Config, DQNConfig, LookaheadConfig
from ...models.dqn.inputs import fit_inputs
from ...models.options import Eigenoptions
from ...models.transitions import NO_ACTION
from ..artifacts import Discovery, Training, TrainingState
from ..behaviors.base import Behavior, signed_purposes
from ..behaviors.lookahead import Lookahead
from ..envs.base import World
from ..progress import progress
from ..rollout.arena import Arena
from ..rollout.policies import OptionExplorer
from ..rollout.trace import VISIT, GrowingTrace, Trace
from ..rollout.workers import Workers
from ..seeds import draw_seed, generator
from ..store.checkpoint import Checkpoint
from .discover import discover, with_user_features


def train(
    workers: Workers,
    collected: Trace,
    discovery: Discovery,
    config: Config,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
    log_dir: Path | None = None,
    label: str = "train",
) -> tuple[Eigenoptions, Training]:
    """Workers act on the last round's options while this process discovers and learns."""
    world, seed = workers.world, draw_seed(rng)
    behavior = make_behavior(config, world, collected, discovery, rng)
    schedule = _acting_steps(config, world, len(collected.transitions), behavior.rounds)
    store = GrowingTrace(collected, len(collected) + int(1.1 * min(schedule.sum(), config.replay_steps or np.inf)))
    done, seats, history, forgotten = 0, None, {}, np.empty(0, VISIT)
    if checkpoint and (state := checkpoint.load()):
        done, seats, history, forgotten = state.rounds, state.seats, state.training.history, state.training.forgotten
        discovery = with_user_features(state.training.discovery, config)
        store.extend(state.training.experience)
        behavior.load_state(state.learner, discovery)
        del state  # it holds all the play a second time
    else:
        behavior.aim(discovery := with_user_features(discovery, config), collected.transitions)

    def training() -> Training:
        return Training(store.trace[len(collected) :], forgotten, discovery, history)

    def start(index: int) -> tuple[Eigenoptions, Callable[[], Trace] | None]:
        options, steps = behavior.options(), int(schedule[index]) if index < len(schedule) else 0
        explorer = OptionExplorer(options, len(world.action_names), config.explore)
        return options, arena.start(explorer, steps) if steps else None

    rounds = range(done, len(schedule))
    with Arena(workers, seed, config.games, seats) as arena, _tensorboard(log_dir, config, done) as board:
        queued = start(done)
        for index in progress(label, len(rounds), "rounds", rounds):
            cycle, round_index = divmod(index, behavior.rounds)
            transitions, stored = store.trace.transitions, len(store.trace)
            if round_index == 0 and cycle:
                cycle_rng = generator(seed, "discover", cycle)
                discovery = discover(transitions, world, config, cycle_rng, previous=discovery.features)
                behavior.aim(discovery, transitions)
            curves = behavior.learn(transitions, round_index, generator(seed, "learn", index))
            # The next round is queued before this one ends, so that no worker waits for another.
            (options, acting), queued = queued, start(index + 1)
            if acting:
                store.extend(played := acting())
                if curves:
                    curves["reward_per_step"] = _reward_per_step(played, discovery, options)

            for name, values in curves.items() if board else ():
                for option, value in enumerate(values):
                    board.add_scalar(f"{name}/option_{option}", value, index)
            curves["stored"] = np.array([cycle, len(store.trace) - stored])
            if config.replay_steps and len(store.trace) - len(collected) > config.replay_steps:
                forgotten = np.append(forgotten, _forget(store, len(collected), config.replay_steps))
                behavior.forget()
            for name, values in curves.items():
                history.setdefault(name, []).append(values)
            if checkpoint and index + 1 < len(schedule) and checkpoint.is_due():
                checkpoint.save(TrainingState(index + 1, training(), arena.seats, behavior.state()))
    return behavior.options(), training()


def make_behavior(
    config: Config, world: World, collected: Trace, discovery: Discovery, rng: np.random.Generator
) -> Behavior:
    # Each imports a library that takes a second to load: torch or Numba.
    actions = len(world.action_names)
    if isinstance(config.behavior, LookaheadConfig):
        return Lookahead(config.purposes)
    if isinstance(config.behavior, DQNConfig):
        from ..behaviors.dqn import DQNBehavior

        inputs = fit_inputs(world.features, collected.states, only_changing=config.cycles == 1)
        signs = signed_purposes(len(discovery.purposes.vectors), config.purposes.signs == "both")
        return DQNBehavior(config.behavior, inputs, signs, actions, config.device, rng)
    from ..behaviors.value_iteration import ValueIteration

    return ValueIteration(config.behavior, config.purposes, actions)


def _acting_steps(config: Config, world: World, collected_steps: int, rounds: int) -> np.ndarray:
    """The steps that options play in each round of each cycle."""
    if config.cycles > 1:
        # The last cycle only learns, so that the saved options rest on all the data.
        steps, acting, idle = config.explore.frames // world.frame_skip - collected_steps, config.cycles - 1, 1
    else:
        frames = config.behavior.frames if isinstance(config.behavior, DQNConfig) else 0
        steps, acting, idle = frames // world.frame_skip, 1, 0
    return np.pad(np.diff(np.arange(acting * rounds + 1) * steps // (acting * rounds)), (0, idle * rounds))


def _forget(store: GrowingTrace, first: int, limit: int) -> np.ndarray:
    """Removes whole stretches from row `first` on, and returns their timeline. A quarter goes, to do this seldom."""
    trace = store.trace
    ends = np.flatnonzero(trace.steps["action"] == NO_ACTION) + 1
    end = ends[np.searchsorted(ends, len(trace) - limit * 3 // 4)]
    timeline = trace[first:end].timeline()
    store.remove(first, end)
    return timeline


def _reward_per_step(played: Trace, discovery: Discovery, options: Eigenoptions) -> np.ndarray:
    """What each option earned while it acted; NaN for one that did not."""
    potentials = discovery.features.potentials(played.states, options.directions(discovery.purposes.vectors))
    sources = np.flatnonzero(played.steps["option"] >= 0)
    option = played.steps["option"][sources]
    earned = np.bincount(option, potentials[sources + 1, option] - potentials[sources, option], len(options))
    steps = np.bincount(option, minlength=len(options))
    return np.where(steps > 0, earned / steps.clip(1), np.nan)


@contextmanager
def _tensorboard(log_dir: Path | None, config: Config, first_round: int) -> Iterator[Any]:
    if log_dir is None or not isinstance(config.behavior, DQNConfig):
        yield None
        return
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(log_dir / "tensorboard"), purge_step=first_round) as writer:
        yield writer
