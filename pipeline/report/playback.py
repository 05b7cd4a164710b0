"""One stored option, played from reset."""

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
    options, config = result.options, result.contents.config.env
    if option >= len(options):
        raise InputError(f"option={option}: this run's options are numbered 0 to {len(options) - 1}.")
    if not 1 <= steps <= MOST_STEPS:
        raise InputError(f"steps={steps}: choose 1 to {MOST_STEPS}.")
    if isinstance(config, GymConfig):
        if ":" in config.id:
            raise InputError(f"{config.id} names a module, which a stored run may not import. Use OptionsWrapper.")
        config = config.model_copy(update={"kwargs": config.kwargs | {"render_mode": "rgb_array"}})
    world = make_world(config, result.manifest["environment"])
    if world.checksum != result.manifest["environment"]["checksum"]:
        raise InputError(f"{world.name} has changed since the run was made.")

    with closing(world.make_game()) as game:
        return _film(
            world, game, FollowOption(options, option, patience=result.contents.config.explore.patience), seed, steps
        )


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
