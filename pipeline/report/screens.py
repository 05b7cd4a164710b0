"""Pictures of play: options over the game's screen, clips, and maps of what was visited."""

import io
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from PIL import Image

from ...models.transitions import NO_ACTION, NO_OPTION
from ..envs.annotations import ROOM_SHIFT, Annotation
from ..evaluation.probes import Start
from ..rollout.trace import Trace
from ..rollout.workers import GameRack
from .style import panels

CLIP_PICTURES = 40
SHOWN_ROOMS = 48
ROOM_BINS = np.arange(0, 164, 3), np.arange(0, 214, 4)
# Atari's pixels are about twice as wide as they are high.
SCREEN_SIZE = (280, 210)


def film(rack: GameRack, task: tuple[Start, Sequence[int]]) -> tuple[bytes, np.ndarray]:
    """A GIF of some actions from a start, and its first screen."""
    start, actions = task
    stride, screens = -(-len(actions) // CLIP_PICTURES), []
    with rack.borrow() as game:
        start.enter(game)
        for index, action in enumerate(actions):
            game.step(action)
            if index % stride == 0:
                screens.append(game.screen())
    return animation(screens, max(60, 1000 * stride * rack.world.frame_skip // 60), SCREEN_SIZE), screens[0]


def animation(screens: Sequence[np.ndarray], milliseconds: int, size: tuple[int, int] | None = None) -> bytes:
    pictures = [Image.fromarray(screen) for screen in screens]
    first, *rest = (picture.resize(size or picture.size, Image.Resampling.NEAREST) for picture in pictures)
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
    return buffer.getvalue()


def paths(runs: Trace, points: np.ndarray, screen: np.ndarray | None) -> Figure:
    """Where an option's runs go (the density of their steps) and end (red)."""
    figure = Figure((2.8, 2.1))
    axis = figure.add_axes((0, 0, 1, 1))
    ends = np.flatnonzero((runs.steps["action"] == NO_ACTION) & np.roll(runs.steps["action"] != NO_ACTION, 1))
    places, visits = np.unique(points, axis=0, return_counts=True)
    axis.scatter(*places.T, c=visits, s=9, cmap="cool", norm=LogNorm(1, max(2, visits.max())), linewidths=0)
    axis.scatter(*points[ends].T, s=22, color="red", edgecolors="white", linewidths=0.6)
    if screen is not None:
        axis.imshow(screen // 4 * 3, aspect="auto")
        axis.set(xlim=(0, screen.shape[1]), ylim=(screen.shape[0], 0))
    axis.set_axis_off()
    return figure


def heights(annotation: Annotation, episodes: dict[str, Trace]) -> Figure:
    figure, axes = panels(len(episodes), height=2.6)
    for axis, (name, episode) in zip(axes, episodes.items(), strict=True):
        axis.hist(annotation.position(episode.states)[:, 1], bins=range(0, 184, 4), color="#0b6bcb")
        axis.set(title=name, xlabel="height", ylabel="steps", yscale="log")
    return figure


def room_map(annotation: Annotation, parts: Sequence[tuple[Trace, int]]) -> Figure:
    """Visits in grey, and where options ended, coloured by the cycle that is given with each part of the play."""
    visits: defaultdict[int, np.ndarray] = defaultdict(lambda: np.zeros([len(edges) - 1 for edges in ROOM_BINS]))
    endings: defaultdict[int, list[np.ndarray]] = defaultdict(list)
    for trace, cycle in parts:
        room, points = trace.notes["cell"] >> ROOM_SHIFT, annotation.pixels(annotation.position(trace.states))
        option = trace.steps["option"]
        ended = (option == NO_OPTION) & (trace.steps["action"] != NO_ACTION) & np.roll(option != NO_OPTION, 1)
        for number in np.unique(room).tolist():
            visits[number] += np.histogramdd(points[room == number], ROOM_BINS)[0]
            endings[number].append(np.insert(points[(room == number) & ended], 2, cycle, axis=1))

    rooms = sorted(sorted(visits, key=lambda number: -visits[number].sum())[:SHOWN_ROOMS])
    columns = min(len(rooms), 8)
    slots = [annotation.plan.get(number) for number in rooms]
    slots = np.array(slots if all(slots) else [divmod(index, columns) for index in range(len(rooms))])
    slots -= slots.min(axis=0)
    rows, columns = (slots.max(axis=0) + 1).tolist()
    size = min(3.0, 10 / columns)
    figure = Figure((size * columns + 1, 0.8 * size * rows + 0.2), layout="constrained")
    grid = figure.add_gridspec(rows, columns)

    axes: list[Axes] = []
    norm = Normalize(0, max(1, parts[-1][1]))
    for number, (row, column) in zip(rooms, slots.tolist(), strict=True):
        axes.append(axis := figure.add_subplot(grid[row, column], xticks=[], yticks=[]))
        axis.pcolormesh(*ROOM_BINS, visits[number].T, cmap="Greys", norm=LogNorm(0.05, 3000))
        x, y, cycles = np.concatenate(endings[number]).T
        axis.scatter(x, y, c=cycles, s=3, cmap="plasma", norm=norm, linewidths=0)
        level = f"level {number >> 8}, " if number >> 8 else ""
        axis.text(0.03, 0.9, f"{level}room {number & 255}", transform=axis.transAxes, fontsize=7)
        axis.set(xlim=(0, 160), ylim=(210, 0))
    figure.colorbar(axes[0].collections[-1], ax=axes, label="cycle in which an option ended", shrink=0.8, aspect=30)
    return figure
