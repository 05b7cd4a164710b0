"""Pictures of play: options over the game's screen, and maps of what was visited."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from ...models.transitions import NO_ACTION, NO_OPTION
from ..artifacts import Training
from ..envs.annotations import ROOM_SHIFT, Annotation
from ..rollout.trace import Trace
from .portraits import Journey
from .scenes import Scene
from .style import log_scale, panels

SHOWN_ROOMS = 48
ROOM_BINS = np.arange(0, 164, 3), np.arange(0, 214, 4)
MARKS: dict[str, dict[str, Any]] = {
    "start": {"s": 14, "color": "white", "edgecolors": "black"},
    "end": {"s": 26, "color": "#ff9d00", "edgecolors": "black"},
    "lost life": {"s": 42, "color": "#ff2d55", "edgecolors": "white", "marker": "X"},
}


def option_map(journeys: Sequence[Journey], room: int, scene: Scene, screen: np.ndarray | None) -> Figure:
    """An option's runs in one room: where they start, their ways, and where they end."""
    figure = Figure((3.2, 2.4))
    axis = figure.add_axes((0, 0, 1, 1) if scene.unit else (0.27, 0.2, 0.69, 0.77))
    (left, top), (right, bottom) = scene.corners
    marks: dict[str, list[np.ndarray]] = {name: [] for name in MARKS}
    ways = [np.empty((0, 2))]
    for index, journey in enumerate(journeys):
        points = np.where((journey.rooms == room)[:, None], journey.points, np.nan)
        if not len(points):
            continue
        if not all(scene.free) and len(journeys) > 1:  # runs along one line would hide each other
            fixed = scene.free.index(False)
            points[:, fixed] = np.interp(index, [-1, len(journeys)], scene.corners[:, fixed])
        jumps = np.flatnonzero(np.abs(np.diff(points, axis=0)).max(axis=1, initial=0) > scene.jump)
        ways.append(np.insert(points, np.append(jumps + 1, len(points)), np.nan, axis=0))
        marks["start"].append(points[0])
        marks["lost life" if journey.dies and len(journeys) > 1 else "end"].append(points[-1])

    dark = screen is not None
    axis.plot(*np.concatenate(ways).T, color="#7fe3ff" if dark else "#0b6bcb", linewidth=0.9, alpha=0.75, label="way")
    for name, points in marks.items():
        axis.scatter(*np.reshape(points, (-1, 2)).T, label=name, zorder=3, linewidths=0.6, **MARKS[name])
    if screen is not None:
        bottom = len(screen)  # a few games are taller
        axis.imshow(screen // 2, aspect="auto", interpolation="none")
    elif scene.floor is not None:
        axis.imshow(np.where(scene.floor, np.uint8(245), np.uint8(70))[..., None].repeat(3, 2), interpolation="none")
    if scene.unit:
        axis.set(xlim=(left, right), ylim=(bottom, top))
        axis.set_axis_off()
    else:
        axis.update_datalim(scene.corners)
        axis.set(xlabel="observation 0", ylabel="observation 1")
    return figure


def heights(annotation: Annotation, episodes: dict[str, Trace]) -> Figure:
    figure, axes = panels(len(episodes), height=2.6)
    for axis, (name, episode) in zip(axes, episodes.items(), strict=True):
        axis.hist(annotation.position(episode.states)[:, 1], bins=range(0, 184, 4), color="#0b6bcb")
        axis.set(title=name, xlabel="height", ylabel="steps")
        log_scale(axis)
    return figure


def _cycles_of(collected: Trace, training: Training) -> list[tuple[Trace, int]]:
    """The play in parts, each with its cycle. Collection is cycle 0."""
    later, (cycles, stored) = training.experience, np.array(training.history["stored"]).T
    # Counted from the end, since `replay_steps` may have dropped the first rounds.
    bounds = (np.append(0, stored.cumsum()) - stored.sum() + len(later)).clip(0)
    rounds = [(later[first:end], cycle + 1) for (first, end), cycle in zip(pairwise(bounds), cycles, strict=True)]
    return [(collected, 0), *rounds]


def room_map(annotation: Annotation, collected: Trace, training: Training) -> Figure:
    """Visits in grey, and where options ended, coloured by their cycle."""
    parts = _cycles_of(collected, training)
    visits: defaultdict[int, np.ndarray] = defaultdict(lambda: np.zeros([len(edges) - 1 for edges in ROOM_BINS]))
    endings: defaultdict[int, list[np.ndarray]] = defaultdict(list)
    for trace, cycle in parts:
        room, points = trace.notes["cell"] >> ROOM_SHIFT, annotation.on_screen(trace.states)
        option = trace.steps["option"]
        ended = (option == NO_OPTION) & (trace.steps["action"] != NO_ACTION) & np.roll(option != NO_OPTION, 1)
        for number in np.unique(room[room >= 0]).tolist():  # a state without a cell has no room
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
