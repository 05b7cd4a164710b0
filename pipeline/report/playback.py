"""A stored option or agent, played from reset."""

from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from random import Random

import numpy as np
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from matplotlib.backends.registry import BackendFilter, backend_registry

from ...conf.schema import GymConfig
from ...models.errors import InputError
from ...models.transitions import NO_OPTION
from ..envs.base import Game, World
from ..envs.worlds import make_world
from ..rollout.loop import Seat, rollout
from ..rollout.policies import EzGreedy, FollowOption
from ..store.manifest import is_finished
from ..store.result import Result
from .clips import animation

HEIGHT = 420
MOST_STEPS = 5000
SEARCH_STEPS = 2000  # of εz-greedy, to reach a state where the option can start


@dataclass(frozen=True)
class Film:
    screens: list[np.ndarray]
    milliseconds: int
    aspect: float
    summary: str

    def gif(self) -> bytes:
        return animation(self.screens, self.milliseconds, (round(HEIGHT * self.aspect), HEIGHT))


def record_option(result: Result, option: int, seed: int, steps: int) -> Film:
    if option >= len(options := result.options):
        raise InputError(f"option={option}: this run's options are numbered 0 to {len(options) - 1}.")
    world, policy = (
        _world(result, steps),
        FollowOption(options, option, patience=result.contents.config.explore.patience),
    )
    with closing(world.make_game()) as game:
        return _film(world, game, policy, seed, steps)


def has_agent(result: Result) -> bool:
    asked = result.contents.config.evaluate.downstream.frames and is_finished(result.manifest, "evaluate")
    return bool(asked and result.contents.read("evaluation.npz").strategy)


def record_agent(result: Result, seed: int, steps: int) -> Film:
    world, agent = _world(result, steps), result.agent
    with closing(world.make_game()) as game:
        game.reset(seed)
        agent.reset(seed)
        screens, rewards = [game.screen()], [0.0]
        while len(screens) <= steps and not (game.terminated or game.truncated):
            rewards.append(game.step(agent.choose(game.obs, rewards[-1])))
            screens.append(game.screen())
        ending = "the whole episode" if game.terminated or game.truncated else "and was cut"
    return _filmed(world, screens, f"The agent scored {sum(rewards):g} in {len(screens) - 1} steps, {ending}.")


def _world(result: Result, steps: int) -> World:
    config = result.contents.config.env
    if not 1 <= steps <= MOST_STEPS:
        raise InputError(f"steps={steps}: choose 1 to {MOST_STEPS}.")
    if isinstance(config, GymConfig):
        if ":" in config.id:
            raise InputError(f"{config.id} names a module, which a stored run may not import. Use OptionsWrapper.")
        config = config.model_copy(update={"kwargs": config.kwargs | {"render_mode": "rgb_array"}})
    world = make_world(config, result.manifest["environment"])
    if world.checksum != result.manifest["environment"]["checksum"]:
        raise InputError(f"{world.name} has changed since the run was made.")
    return world


def _film(world: World, game: Game, policy: FollowOption, seed: int, steps: int) -> Film:
    option, seat, random, screens, score = policy.option, Seat(), Random(seed), [], 0.0
    game.reset(seed)
    wandering = rollout(game, EzGreedy(len(world.action_names)), seat, random)
    for _ in range(SEARCH_STEPS):
        screens = [game.screen()]
        for reward in islice(rollout(game, policy, seat, random), steps):
            screens.append(game.screen())
            score += reward
        if len(screens) > 1 or next(wandering, None) is None:
            break
    played, ending = len(screens) - 1, "ended by itself" if seat.option == NO_OPTION else "was cut"
    summary = (
        f"Option {option} started at step {len(seat.actions) - played}, {ending} after {played}, scored {score:g}."
    )
    if not played:
        summary = f"Option {option} has already ended in every state of {len(seat.actions)} steps of εz-greedy."
    return _filmed(world, screens, summary)


def _filmed(world: World, screens: list[np.ndarray], summary: str) -> Film:
    height, width, _ = screens[0].shape
    # Atari's pixels are wider than they are high.
    return Film(screens, 66, 4 / 3 if world.has_ram else width / height, summary)


def has_display() -> bool:
    return pyplot.get_backend().lower() not in backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE)


def show(film: Film) -> None:
    figure = pyplot.figure(film.summary, (5 * film.aspect, 5))
    axis = figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
    image = axis.imshow(film.screens[0], aspect="auto", interpolation="nearest")
    _kept_alive = FuncAnimation(figure, lambda screen: image.set(data=screen), film.screens, interval=film.milliseconds)
    pyplot.show()
