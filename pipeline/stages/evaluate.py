"""Evaluate: coverage beside the baselines at equal frames, and what each option does."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...conf.schema import Config
from ...models.options import Eigenoptions, LookaheadOptions
from ..artifacts import Footage, Training
from ..envs.maze import Maze
from ..evaluation.baselines import RANDOM_DIRECTIONS, baseline_policy
from ..evaluation.coverage import play_frames, summarize
from ..evaluation.option_table import OptionTester
from ..evaluation.probes import score
from ..progress import progress
from ..rollout.policies import OptionExplorer
from ..rollout.trace import Trace
from ..rollout.workers import Workers
from ..seeds import derive_seed, draw_seed, generator
from ..store.checkpoint import Checkpoint
from .discover import discover, with_user_features
from .train import train

EIGENOPTIONS = "eigenoptions"
FROZEN_GAMES = 4  # few, so that their episodes run long


def evaluate(
    workers: Workers,
    collected: Trace,
    options: Eigenoptions,
    training: Training,
    config: Config,
    rng: np.random.Generator,
    checkpoint: Checkpoint | None = None,
) -> tuple[dict[str, Any], Footage]:
    world, seed = workers.world, draw_seed(rng)
    discovery = with_user_features(training.discovery, config)
    trained = {EIGENOPTIONS: (options, training)}
    if RANDOM_DIRECTIONS in config.evaluate.baselines:
        trained[RANDOM_DIRECTIONS] = _train_control(workers, collected, training, config, checkpoint)
    metrics: dict[str, Any] = {"rows": discovery.rows.shape[0], "rank": discovery.purposes.rank}
    metrics |= _coverage(workers, collected, trained, config, seed)

    tester = OptionTester.prepare(workers, config, seed)
    chosen, ranking = tester.screen(options, "screening")
    states = [collected.states, training.experience.states]
    metrics["options"], runs, episodes = tester.measure(options, chosen, discovery, states)
    # Picking the best of many options calls for more baselines than random play.
    simple = tester.play_episodes(tester.simple_policies()[: None if ranking else 1], "")
    names = ["random", *(f"hold {name}" for name in world.action_names)]
    metrics["scores"] = {EIGENOPTIONS: max(map(score, episodes))} | dict(zip(names, map(score, simple), strict=False))
    if ranking:
        metrics["screening"] = ranking
        if RANDOM_DIRECTIONS in trained:
            control = trained[RANDOM_DIRECTIONS][0]
            best, metrics["screening_random_directions"] = tester.screen(control, "screening the control")
            metrics["scores"][RANDOM_DIRECTIONS] = max(map(score, tester.episodes(control, best, "control scores")))

    if config.evaluate.downstream.frames:
        from ..evaluation.downstream import downstream

        own_seed = derive_seed(seed, "downstream")
        metrics["downstream"] = downstream(workers, collected, training, options, config, own_seed)

    studies = {}
    if isinstance(world, Maze) and config.evaluate.studies:
        from ..evaluation.maze_studies import run_studies

        numbers, studies = run_studies(world, options, config, generator(seed, "studies"))
        metrics |= numbers
    routes = [np.array(start.route, np.int16) for start in tester.starts]
    return metrics, Footage(routes, seed, runs, episodes, simple[0], studies)


def _train_control(
    workers: Workers, collected: Trace, training: Training, config: Config, checkpoint: Checkpoint | None
) -> tuple[Eigenoptions, Training]:
    """The same data, the same training and the same seeds, with as many random directions as purposes."""
    count = len(training.discovery.purposes.vectors)
    purposes = config.purposes.model_copy(update={"select": "random", "count": count})
    control = config.model_copy(update={"purposes": purposes})
    rng = generator(config.seed, RANDOM_DIRECTIONS)
    discovery = discover(collected.transitions, workers.world, control, rng, beyond_rank=True)
    rng = generator(config.seed, "train")
    # One cycle discovers nothing more, and the run's own settings keep `as_published`'s way of looking ahead.
    settings = control if config.cycles > 1 else config
    return train(workers, collected, discovery, settings, rng, checkpoint, label="train the control")


def _coverage(
    workers: Workers, collected: Trace, trained: Mapping[str, tuple[Eigenoptions, Training]], config: Config, seed: int
) -> dict[str, Any]:
    """Two views: the saved policies from reset, and the whole run with every frame that it cost."""
    world, settings = workers.world, config.evaluate
    actions, skip = len(world.action_names), world.frame_skip
    ours = trained[EIGENOPTIONS][1]
    spent = sum(int(rows["frames"].sum()) for rows in (collected.notes, ours.forgotten, ours.experience.notes))
    frames, seeds = settings.frames // skip * skip, [derive_seed(seed, "frozen", i) for i in range(settings.seeds)]
    whole_run, frozen = {}, {}
    for name in dict.fromkeys((EIGENOPTIONS, *settings.baselines)):
        with progress(f"coverage: {name}", len(seeds) * frames + spent * (name not in trained), "frames") as bar:
            if name in trained:
                options, training = trained[name]
                policy = OptionExplorer(options, actions, config.explore)
                step_cost = skip * (actions + 1 if isinstance(options, LookaheadOptions) else 1)
                earlier = np.concatenate([collected.timeline(), training.forgotten, training.experience.timeline()])
            else:
                policy, step_cost = baseline_policy(name, actions), skip
                earlier = play_frames(workers, policy, spent, config.games, derive_seed(seed, name), skip, bar)
            later = [play_frames(workers, policy, frames, FROZEN_GAMES, each, step_cost, bar) for each in seeds]
        frozen[name] = summarize(world, later, frames)
        if config.cycles > 1:
            whole_run[name] = summarize(world, [earlier], spent)
        else:
            whole_run[name] = summarize(world, [np.append(earlier, visits) for visits in later], spent + frames)
    return {"coverage": whole_run, "frozen_coverage": frozen}
