"""What all figures share."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

METHOD_COLOURS = {
    "eigenoptions": "#0b6bcb",
    "random": "#8a8a8a",
    "epsilon_greedy": "#8a8a8a",
    "ez_greedy": "#e08a00",
    "random_directions": "#2e9e6b",
    "counts": "#9b4fc9",
}


def panels(columns: int = 1, width: float = 5.2, height: float = 3.3) -> tuple[Figure, list[Axes]]:
    """A row of plain axes. No pyplot, so that a notebook's state and a missing display do not matter."""
    figure = Figure((width * columns, height), layout="constrained")
    axes = list(figure.subplots(1, columns, squeeze=False)[0])
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def log_scale(axis: Axes) -> None:
    """For y, once the data is drawn. Matplotlib's own powers and minor ticks take longer than the rest of a figure."""
    axis.set_yscale("log")
    low, high = axis.get_ylim()
    axis.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    axis.yaxis.set_major_formatter("{x:g}")
    axis.minorticks_off()


def band(axis: Axes, x: Sequence[float], samples: np.ndarray, label: str) -> None:
    """The median of some curves, [curves, points], within their range."""
    [line] = axis.plot(x, np.median(samples, axis=0), label=plain(label), color=METHOD_COLOURS.get(label))
    axis.fill_between(x, samples.min(axis=0), samples.max(axis=0), color=line.get_color(), alpha=0.18, linewidth=0)


def plain(text: str) -> str:
    """Keeps Matplotlib from reading a user's text as mathematics, or hiding it from a legend."""
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110, metadata={"Software": None})
    return buffer.getvalue()


def data_url(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
