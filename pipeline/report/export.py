"""Figures and tables as files for a paper: a picture, and beside it the numbers that it shows."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PathCollection, PolyCollection, QuadMesh
from matplotlib.colors import to_hex
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, StepPatch
from matplotlib.quiver import Quiver
from matplotlib.ticker import FixedLocator

from ...models.errors import InputError
from .style import png

FORMATS = ("png", "pdf")
COLUMNS = ("panel", "series", "kind", "x", "y", "low", "high", "value", "x label", "y label")

Series = tuple[Any, str, dict[str, Any]]  # its label, its kind, and its columns


def save_figure(figure: Figure, path_without_suffix: Path | str, format: str) -> None:
    """Writes the figure as a PNG or a vector PDF, and its numbers as a CSV of the same name."""
    contents = figure_files(figure, format)
    Path(path_without_suffix).parent.mkdir(parents=True, exist_ok=True)
    for suffix, content in contents.items():
        Path(f"{path_without_suffix}{suffix}").write_bytes(content)


def figure_files(figure: Figure, format: str) -> dict[str, bytes]:
    """The contents of those two files, by suffix."""
    if format not in FORMATS:
        raise InputError(f"A figure's format is {' or '.join(FORMATS)}, not {format!r}.")
    return {f".{format}": png(figure) if format == "png" else _pdf(figure), ".csv": as_csv(_rows(figure), COLUMNS)}


def as_csv(rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> bytes:
    def as_text(value: Any) -> Any:
        # A spreadsheet would run text that starts like a formula.
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows([columns, *([as_text(row.get(column)) for column in columns] for row in rows)])
    return buffer.getvalue().encode()


def _pdf(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    # Conferences refuse the Type 3 fonts that Matplotlib embeds by default.
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(buffer, format="pdf", dpi=300, metadata=dict.fromkeys(["Creator", "Producer", "CreationDate"]))
    return buffer.getvalue()


def _rows(figure: Figure) -> Iterator[dict[str, Any]]:
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    titles = [_text(axes.get_title() or axes.get_title("left") or axes.get_ylabel()) for axes in panels]
    for place, (axes, title) in enumerate(zip(panels, titles, strict=True), 1):
        panel = title if title and titles.count(title) == 1 else f"{title} {place}".strip()
        ticks = {"x": _tick_labels(axes.xaxis), "y": _tick_labels(axes.yaxis)}
        for number, (label, kind, columns) in enumerate(_series(axes), 1):
            # Matplotlib's own labels start with an underscore.
            series = f"{kind} {number}" if not label or str(label).startswith("_") else _text(str(label))
            numbers = (np.ma.filled(np.ma.asarray(column, float), np.nan) for column in columns.values())
            for point in zip(*(column.ravel().tolist() for column in np.broadcast_arrays(*numbers)), strict=True):
                row = {name: value for name, value in zip(columns, point, strict=True) if np.isfinite(value)}
                labels = {f"{name} label": ticks[name].get(row.get(name, np.nan)) for name in "xy"}
                yield {"panel": panel, "series": series, "kind": kind} | row | labels


def _series(axes: Axes) -> Iterator[Series]:
    contained = set()
    for container in axes.containers:
        contained.update(container.get_children())
        yield from _grouped(container)

    by_colour = {}  # a band takes the label of the line of its colour
    for line in (line for line in axes.lines if line not in contained):
        x, y = np.asarray(line.get_xydata()).T
        if line.get_transform() is axes.get_yaxis_transform():
            yield line.get_label(), "horizontal line", {"y": y[:1]}
        elif line.get_transform() is axes.get_xaxis_transform():
            yield line.get_label(), "vertical line", {"x": x[:1]}
        else:
            by_colour[to_hex(line.get_color())] = line.get_label()
            yield line.get_label(), "line", {"x": x, "y": y}

    for collection in (collection for collection in axes.collections if collection not in contained):
        yield from _collected(collection, by_colour)

    for patch in axes.patches:
        if isinstance(patch, StepPatch):
            heights, edges, _ = patch.get_data()
            yield patch.get_label(), "bar", _bars(edges[:-1], edges[1:], heights, "x")
        elif isinstance(patch, Polygon):
            yield patch.get_label(), "outline", dict(zip("xy", patch.get_xy().T, strict=True))

    for image in axes.images:
        values: Any = image.get_array()
        # A colour picture, such as a game's screen, is not data.
        if values.ndim == 2:
            left, right, bottom, top = image.get_extent()
            first, last = (top, bottom) if image.origin == "upper" else (bottom, top)
            x = np.linspace(left, right, 2 * values.shape[1] + 1)[1::2]
            y = np.linspace(first, last, 2 * values.shape[0] + 1)[1::2]
            yield image.get_label(), "image", {"x": x.round(9), "y": y.round(9)[:, None], "value": values}


def _grouped(container: Any) -> Iterator[Series]:
    """Bars have their edges as low and high; error bars have their ends."""
    label = container.get_label()
    if isinstance(container, BarContainer) and len(container):
        x0, y0, x1, y1 = np.array([bar.get_bbox().extents for bar in container]).T
        upright = container.orientation != "horizontal"
        # A histogram's label is on its first bar.
        label = container[0].get_label() if str(label).startswith("_") else label
        yield label, "bar", _bars(x0, x1, y1 - y0, "x") if upright else _bars(y0, y1, x1 - x0, "y")
    elif isinstance(container, ErrorbarContainer):
        line, _, bars = container.lines
        points = {} if line is None else dict(zip("xy", np.asarray(line.get_xydata()).T, strict=True))
        directions = [name for name, has in (("x", container.has_xerr), ("y", container.has_yerr)) if has]
        for direction, collection in zip(directions, bars, strict=True):
            ends = [each if len(each) == 2 else np.full((2, 2), np.nan) for each in collection.get_segments()]
            (x0, y0), (x1, y1) = np.reshape(ends, (-1, 2, 2)).transpose(1, 2, 0)
            columns = {"y": y0, "low": x0, "high": x1} if direction == "x" else {"x": x0, "low": y0, "high": y1}
            if points and len(points["x"]) == len(x0):
                columns |= points
                points = points if direction != directions[-1] else {}
            yield label, f"error bar in {direction}", columns
        if points:
            yield label, "point", points


def _collected(collection: Any, by_colour: dict[str, Any]) -> Iterator[Series]:
    label, values = collection.get_label(), collection.get_array()
    if isinstance(collection, Quiver):
        angles = np.degrees(np.arctan2(collection.V, collection.U))
        yield label, "arrow", {"x": collection.X, "y": collection.Y, "value": angles}
    elif isinstance(collection, QuadMesh) and np.ndim(values) < 3:
        corners = np.asarray(collection.get_coordinates())
        centres = corners if values.size == corners[..., 0].size else (corners[1:, 1:] + corners[:-1, :-1]) / 2
        yield label, "image", dict(zip("xy", centres.reshape(-1, 2).T, strict=True)) | {"value": values.ravel()}
    elif isinstance(collection, PathCollection):
        points = dict(zip("xy", np.asanyarray(collection.get_offsets()).T, strict=True))
        yield label, "point", points if values is None else points | {"value": values}
    elif isinstance(collection, LineCollection):
        for segment in collection.get_segments():
            yield label, "segment", dict(zip("xy", np.reshape(segment, (-1, 2)).T, strict=True))
    elif isinstance(collection, PolyCollection) and collection.get_paths():
        colours: Any = collection.get_facecolor()
        if str(label).startswith("_") and len(colours):
            label = by_colour.get(to_hex(colours[0]), label)
        x, y = np.concatenate([np.asarray(path.vertices) for path in collection.get_paths()]).T
        places, place = np.unique(x, return_inverse=True)
        low, high = np.full(len(places), np.inf), np.full(len(places), -np.inf)
        np.minimum.at(low, place, y)
        np.maximum.at(high, place, y)
        yield label, "band", {"x": places, "low": low, "high": high}


def _bars(low: Any, high: Any, heights: Any, along: str) -> dict[str, Any]:
    return {along: np.round((low + high) / 2, 9), "low": low, "high": high, "value": heights}


def _tick_labels(axis: Axis) -> dict[float, str]:
    """The names of an axis's places, where it has names."""
    if not isinstance(axis.get_major_locator(), FixedLocator) and axis.get_units() is None:
        return {}
    labels = zip(axis.get_ticklocs().tolist(), axis.get_ticklabels(), strict=False)
    return {place: _text(label.get_text()) for place, label in labels}


def _text(drawn: str) -> str:
    """Undoes `plain`, and the breaks in a long label."""
    return drawn.removeprefix("\u200b").replace(r"\$", "$").replace("\n", " ")
