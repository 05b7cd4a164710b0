"""Clips of play. Workers make them, so this file does without Matplotlib, which is slow to load."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..evaluation.probes import Start
from ..rollout.workers import GameRack

CLIP_PICTURES = 40
CLIP_PAUSE = 700  # milliseconds


def film(rack: GameRack, task: tuple[Start, Sequence[int], int]) -> tuple[bytes, np.ndarray]:
    """A GIF of some actions from a start, and the screen after the given number of them."""
    start, actions, moment = task
    stride, screens = -(-len(actions) // CLIP_PICTURES), {}
    with rack.borrow() as game:
        start.enter(game)
        # From the first step on, since the screen after a reset can be another game's.
        for steps, action in enumerate(actions, 1):
            game.step(action)
            if (len(actions) - steps) % stride == 0 or steps == max(moment, 1):
                screens[steps] = game.screen()
    milliseconds = max(60, 1000 * stride * rack.world.frame_skip // 60)
    return animation(list(screens.values()), milliseconds, pause=CLIP_PAUSE), screens[max(moment, 1)]


def animation(
    screens: Sequence[np.ndarray], milliseconds: int, size: tuple[int, int] | None = None, pause: int = 0
) -> bytes:
    """A GIF that loops, with a pause of some milliseconds at its end."""
    # The default way to choose a palette takes most of the time, and games have few colours.
    pictures = [Image.fromarray(screen).quantize(method=Image.Quantize.FASTOCTREE) for screen in screens]
    first, *rest = (picture.resize(size or picture.size, Image.Resampling.NEAREST) for picture in pictures)
    buffer, durations = io.BytesIO(), [milliseconds] * len(rest) + [milliseconds + pause]
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=durations if rest else durations[0], loop=0)
    return buffer.getvalue()
