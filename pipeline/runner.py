"""The pipeline: collect, discover, train, evaluate, report."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from .config import compose
from .plan import Plan, make_plan
from .rollout.workers import Workers
from .seeds import generator
from .stages.collect import collect
from .stages.discover import discover
from .stages.evaluate import evaluate
from .stages.train import train
from .store.folder import RunFolder
from .store.result import Result


def run(overrides: Sequence[str] = ()) -> Result:
    """What the `eigenoptions` command does with the same `key=value` arguments."""
    return execute(make_plan(compose(overrides)))


def execute(plan: Plan) -> Result:
    world = plan.world
    folder = RunFolder(plan.path, plan.input_hashes, plan.shared)
    environment = {"name": world.name, "checksum": world.checksum, "actions": world.action_names}
    # How BLAS rounds depends on its thread count, and results must not depend on the machine's cores.
    with folder.opened(plan.settings, environment), threadpool_limits(1), Workers(world, plan.workers) as workers:
        _run_stages(plan, folder, workers)
    return Result(plan.path)


def _run_stages(plan: Plan, folder: RunFolder, workers: Workers) -> None:
    config, seed = plan.config, plan.config.seed

    [collected] = folder.stage(
        "collect", lambda: [collect(workers, config.collect, config.games, generator(seed, "collect"))]
    )
    if config.until == "collect":
        return

    [discovery] = folder.stage(
        "discover", lambda: [discover(collected.transitions, plan.world, config, generator(seed, "discover"))]
    )
    if config.until == "discover":
        return

    checkpoint = folder.checkpoint("train", config.checkpoint_seconds)
    options, training = folder.stage(
        "train", lambda: train(workers, collected, discovery, config, generator(seed, "train"), checkpoint, plan.path)
    )
    if config.until == "train":
        return

    checkpoint = folder.checkpoint("evaluate", config.checkpoint_seconds)
    metrics, footage = folder.stage(
        "evaluate",
        lambda: evaluate(workers, collected, options, training, config, generator(seed, "evaluate"), checkpoint),
    )
    if config.until == "evaluate":
        return

    # Matplotlib takes half a second to load.
    from .stages.report import Report

    folder.stage("report", lambda: [Report(workers, plan, collected, options, training, metrics, footage).render()])
