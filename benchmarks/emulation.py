"""Play against the bare emulator and other ways to step it."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

import gymnasium
import numpy as np
from ale_py import ALEInterface, LoggerMode, roms
from ale_py.registration import rom_id_to_name
from timing import CORES, Figure, seconds, side_by_side, timed

from eigenoptions.models.options import LookaheadOptions
from eigenoptions.pipeline.config import compose
from eigenoptions.pipeline.envs.worlds import make_world
from eigenoptions.pipeline.parts.data import RowKeys
from eigenoptions.pipeline.plan import make_plan
from eigenoptions.pipeline.rollout.loop import Seat, record
from eigenoptions.pipeline.rollout.policies import FollowOption
from eigenoptions.pipeline.rollout.trace import Trace
from eigenoptions.pipeline.rollout.workers import GameRack, Workers

GAMES, SKIP, STICKY = 16, 4, 0.25
PEER_STEPS = 16_000


def collection() -> Iterator[Figure]:
    """Collection, in frames a second.

    The default 25,000 rows, beside 16,000 random steps of each peer. Loading ROMs is not timed.
    """
    for game in "freeway", "montezuma_revenge":
        yield from side_by_side(game, _collection_rates(game), rates=True)


def look_ahead() -> Iterator[Figure]:
    """Look-ahead, in steps a second.

    One process tries every action before each step, with frame skip 1.
    """
    for game, steps in ("freeway", 4000), ("montezuma_revenge", 1000):
        yield from side_by_side(game, _look_ahead_rates(game, steps), rates=True)


def _collection(workers: Workers, game: str, *overrides: str) -> Callable[[], Trace]:
    parts, rng = make_plan(compose([f"env.game={game}", *overrides])).parts, np.random.default_rng(0)
    return partial(parts.data.collect, workers, RowKeys(partial(parts.discoverer.row_keys, rng=rng), lasting=True), rng)


def _collection_rates(game: str) -> dict[str, float]:
    config = compose([f"env.game={game}"])
    world, name = make_world(config.env), rom_id_to_name(game)
    actions = np.random.default_rng(0).integers(len(world.action_names), size=PEER_STEPS)
    with Workers(world, CORES) as workers:
        _collection(workers, game, "collect.rows=100")()
        trace, ours = timed(_collection(workers, game))
        bare = max(workers.map(_bare_seconds, np.array_split(actions, CORES)))

    make = partial(gymnasium.make, f"ale_py:ALE/{name}-v5", obs_type="ram")
    single, vector = make(), gymnasium.vector.AsyncVectorEnv([make] * GAMES)
    # EnvPool always renders pixels; the RAM comes beside them, in `info`.
    import envpool

    pool = envpool.make_gymnasium(
        f"{name}-v5", num_envs=GAMES, num_threads=CORES, stack_num=1, repeat_action_probability=STICKY
    )
    for env in (single, vector, pool):
        env.reset()
    batches = actions.reshape(-1, GAMES)
    times = {
        "a bare emulator on each core": bare,
        "Gymnasium loop": seconds(lambda: [single.reset() for a in actions if any(single.step(a)[2:4])]),
        "Gymnasium AsyncVectorEnv": seconds(lambda: [vector.step(batch) for batch in batches]),
        "EnvPool, which also renders pixels": seconds(lambda: [pool.step(batch) for batch in batches]),
    }
    vector.close()
    rates = {who: PEER_STEPS * SKIP / time for who, time in times.items()}
    return {"eigenoptions": len(trace.transitions) * SKIP / ours} | rates


def bare_emulator(game: str, skip: int, sticky: float) -> ALEInterface:
    ALEInterface.setLoggerMode(LoggerMode.Error)
    ale = ALEInterface()
    ale.setInt("frame_skip", skip)
    ale.setFloat("repeat_action_probability", sticky)
    ale.loadROM(str(roms.get_rom_path(game)))
    return ale


def _bare_seconds(rack: GameRack, actions: np.ndarray) -> float:
    ale = bare_emulator(rack.world.name, SKIP, STICKY)
    chosen = np.array([action.value for action in ale.getMinimalActionSet()])[actions].tolist()

    def play() -> None:
        for action in chosen:
            ale.act(action)
            if ale.game_over():
                ale.reset_game()

    return seconds(play)


def _look_ahead_rates(game: str, steps: int) -> dict[str, float]:
    ours = make_world(compose([f"env.game={game}", "env.frame_skip=1", "env.sticky=0"]).env).make_game()
    vectors = np.random.default_rng(0).standard_normal((1, 1024))
    policy = FollowOption(LookaheadOptions(np.array([0]), np.array([1]), vectors, False), 0, otherwise=0)
    ale, taken = bare_emulator(game, 1, 0), []
    actions = ale.getMinimalActionSet()

    def play() -> None:
        ours.reset(0)
        taken[:] = record(ours, policy, Seat(), Random(0), steps).transitions.action.tolist()

    def bare() -> None:
        ale.reset_game()
        for index in taken:
            state = ale.cloneState()
            for action in actions:
                ale.act(action)
                ale.restoreState(state)
            ale.act(actions[index])

    # Once, since a second run would find every state already tried.
    times = {"eigenoptions": seconds(play), "bare act-and-restore loop": seconds(bare)}
    return {who: len(taken) / time for who, time in times.items()}
