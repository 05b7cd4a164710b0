"""Train: runs the cycle, and keeps its curves, its checkpoints and the limit on its store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...conf.schema import Config
from ...models.errors import require
from ...models.options import Eigenoptions
from ...models.purposes.base import Purposes
from ...models.transitions import NO_ACTION
from ...models.user_function import UserFunction
from ..artifacts import Training, TrainingState
from ..cycle import Cycle, Round, schedule
from ..parts.assembly import Parts
from ..progress import progress
from ..rollout.arena import Arena
from ..rollout.trace import VISIT, GrowingTrace, Trace
from ..rollout.workers import Workers
from ..seeds import derive_seed, draw_seed, generator
from ..store.checkpoint import Checkpoint


def train(
    workers: Workers,
    parts: Parts,
    config: Config,
    collected: Trace,
    purposes: Purposes,
    checkpoint: Checkpoint | None = None,
    shorter: Training | None = None,
    log_dir: Path | None = None,
    label: str = "train",
) -> tuple[Eigenoptions, Training]:
    """`shorter` is the training as it ended at the last of `explore.stops`, if a run has it."""
    rng, ends = generator(config.seed, "train"), _ends(config, parts, len(collected.transitions))
    seed, capacity = draw_seed(rng), len(collected) + int(1.1 * min(ends[-1][0], config.replay_steps or np.inf))
    behavior = parts.behavior.make(collected.transitions, purposes.count, capacity, rng)
    cycle_steps = config.explore.cycle_frames // parts.world.frame_skip
    legs = schedule(len(collected.transitions), ends, behavior.rounds, cycle_steps)
    store = GrowingTrace(collected, capacity)
    cycle = Cycle(parts.discoverer, behavior, config.explore, len(parts.world.action_names), seed, store, purposes)
    books = Books(cycle, parts, config, len(collected), np.empty(0, VISIT), {})
    state = checkpoint.load() if checkpoint else None
    state = state or (shorter and TrainingState(legs[-1][0].number, shorter, [], None))
    done, seats = (state.rounds, state.seats) if state else (0, None)
    if state:
        books.restore(state)
    del state, shorter  # they hold all the play a second time

    total = legs[-1][-1].number + 1
    with progress(label, total - done, "rounds") as bar, _tensorboard(log_dir, parts, done) as board:
        for index, leg in enumerate(legs):
            if done > leg[-1].number:
                continue
            if done == leg[0].number:
                seats = None
                if index:
                    store.trace.end_episodes()
                behavior.set_purposes(cycle.purposes, store.trace.transitions)
            with Arena(workers, derive_seed(seed, "leg", index) if index else seed, config.games, seats) as arena:
                for finished in cycle.rounds(arena, leg[done - leg[0].number :]):
                    books.add(finished, board)
                    done += 1
                    bar.update()
                    if checkpoint and done < total and checkpoint.is_due() and (saved := books.state(done, arena)):
                        checkpoint.save(saved)
    behavior.finish(cycle.purposes, store.trace.transitions)
    return behavior.options(), books.training(with_knowledge=config.cycles != 1)


@dataclass
class Books:
    """What a run keeps of the cycle's rounds."""

    cycle: Cycle
    parts: Parts
    config: Config
    collected: int  # rows at the start of the store
    forgotten: np.ndarray
    history: dict[str, list[np.ndarray]]

    def add(self, finished: Round, board: Any) -> None:
        curves, played, limit = dict(finished.curves), finished.played, self.config.replay_steps
        if curves and played:
            curves["reward_per_step"] = _reward_per_step(played, self.cycle.purposes, finished.options)
        for name, values in curves.items() if board else ():
            for option, value in enumerate(values):
                board.add_scalar(f"{name}/option_{option}", value, finished.turn.number)
        curves["stored"] = np.array([finished.turn.cycle, len(played or ())])
        for name, values in curves.items():
            self.history.setdefault(name, []).append(values)
        if limit and len(self.cycle.store.trace) - self.collected > limit:
            self._forget(limit)

    def training(self, with_knowledge: bool = True) -> Training:
        cycle, knowledge = self.cycle, self.cycle.behavior.knowledge() if with_knowledge else None
        play = cycle.store.trace[self.collected :], self.forgotten, self.parts.cell.name
        return Training(*play, cycle.purposes, cycle.behavior.objective, self.history, knowledge)

    def state(self, rounds: int, arena: Arena) -> TrainingState | None:
        """None where a user's code holds some of it."""
        behavior = self.cycle.behavior.state()
        # Such a function is fitted again on resuming, which needs the play that it had.
        lost = isinstance(self.cycle.purposes.function, UserFunction) and len(self.forgotten)
        return None if behavior is None or lost else TrainingState(rounds, self.training(), arena.seats, behavior)

    def restore(self, state: TrainingState) -> None:
        cycle, training = self.cycle, state.training
        if training.knowledge is None:
            cycle.behavior.set_purposes(cycle.purposes, cycle.store.trace.transitions)
        else:
            cycle.behavior.load_knowledge(training.knowledge)
        require_same_cell(training, self.parts)
        cycle.store.extend(training.experience)
        self.forgotten, self.history = training.forgotten, training.history
        purposes = replace(training.purposes, hidden=list(self.config.purposes.ignore_bytes))
        cycle.purposes = cycle.discoverer.revive(purposes, lambda: cycle.store.trace.transitions)
        if state.behavior is not None:
            cycle.behavior.load_state(state.behavior, cycle.purposes)

    def _forget(self, limit: int) -> None:
        """Removes the oldest whole stretches after collection. A quarter goes, to do this seldom."""
        trace = self.cycle.store.trace
        ends = np.flatnonzero(trace.steps["action"] == NO_ACTION) + 1
        end = ends[np.searchsorted(ends, len(trace) - limit * 3 // 4)]
        self.forgotten = np.append(self.forgotten, self.parts.cell.timeline(trace[self.collected : end]))
        self.cycle.store.remove(self.collected, end)
        self.cycle.behavior.forget()


def require_same_cell(training: Training, parts: Parts) -> None:
    require(
        not len(training.forgotten) or training.cell == parts.cell.name,
        "Of the play that replay_steps pushed out, the run has only cells that were counted in another way. "
        "Start a new run.",
    )


def _ends(config: Config, parts: Parts, collected_steps: int) -> list[tuple[int, int | None]]:
    """The steps that options have played, and the cycles that have passed, at the end of each leg."""
    skip = parts.world.frame_skip
    if config.cycles == 1:
        return [(parts.behavior.frames // skip, 1)]
    ends = [*config.explore.stops, (config.explore.frames, config.cycles)]
    return [(frames // skip - collected_steps * parts.data.played, cycles) for frames, cycles in ends]


def _reward_per_step(played: Trace, purposes: Purposes, options: Eigenoptions) -> np.ndarray:
    """What each option earned while it acted; NaN for one that did not."""
    potentials, sources = purposes.potentials(played.states), np.flatnonzero(played.steps["option"] >= 0)
    option = played.steps["option"][sources]
    rise = potentials[sources + 1, options.purpose[option]] - potentials[sources, options.purpose[option]]
    steps = np.bincount(option, minlength=len(options))
    return np.where(steps > 0, options.sign * np.bincount(option, rise, len(options)) / steps.clip(1), np.nan)


@contextmanager
def _tensorboard(log_dir: Path | None, parts: Parts, first_round: int) -> Iterator[Any]:
    if log_dir is None or not parts.behavior.has_curves:
        yield None
        return
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(str(log_dir / "tensorboard"), purge_step=first_round) as writer:
        yield writer
