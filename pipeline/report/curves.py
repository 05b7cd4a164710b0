"""Figures that any run has: the spectrum, the purposes' weights, learning and coverage."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ...models.purposes.base import Purposes
from .style import METHOD_COLOURS, band, log_scale, panels, plain
from .verdict import method_name

SHOWN_OPTIONS = 16


def spectrum(purposes: Purposes) -> Figure:
    figure, [axis] = panels(width=7)
    values, chosen = np.asarray(purposes.spectrum), np.asarray(purposes.eigenvalues)
    axis.plot(np.arange(1, len(values) + 1), values, ".-", color="#8a8a8a", markersize=3, label="eigenvalues")
    places = np.searchsorted(values, chosen * (1 - 1e-9)) + 1 if len(values) else np.arange(1, len(chosen) + 1)
    axis.plot(places, chosen, "o", color="#0b6bcb", markersize=4, label="purposes")
    axis.set(xlabel="order, smoothest first", ylabel="λ")
    if chosen.min() > 0:
        log_scale(axis)
    axis.legend(frameon=False)
    return figure


def byte_weights(vectors: np.ndarray, numbers: list[int]) -> Figure:
    weights = (vectors[numbers] ** 2).reshape(len(numbers), -1, 8).sum(axis=2)
    figure, [axis] = panels(width=10.4, height=1.2 + 0.22 * len(numbers))
    image = axis.imshow(np.sqrt(weights), aspect="auto", cmap="Blues", interpolation="nearest")
    axis.set(xlabel="RAM byte", ylabel="purpose", xticks=range(0, 128, 8))
    axis.set_yticks(range(len(numbers)), list(map(str, numbers)))
    figure.colorbar(image, label="norm of the byte's bits")
    return figure


def learning(history: dict[str, list[np.ndarray]]) -> Figure:
    titles = {"loss": "TD loss", "reward_per_step": "intrinsic reward for each step of acting"}
    names = [name for name in titles if name in history]
    figure, axes = panels(len(names))
    for axis, name in zip(axes, names, strict=True):
        for option, curve in enumerate(np.array(history[name]).T[:SHOWN_OPTIONS]):
            known = np.flatnonzero(np.isfinite(curve))
            axis.plot(known, curve[known], color=colormaps["tab20"](option), linewidth=1, label=str(option))
        axis.set(xlabel="round of training", ylabel=titles[name])
    log_scale(axes[0])
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside right upper", title="option", ncols=2, frameon=False
    )
    return figure


def standings(values: dict[str, list[float]], measure: str) -> Figure:
    """Each method's mean as a bar, and its seeds as dots."""
    figure, [axis] = panels(width=5.2, height=1.1 + 0.5 * len(values))
    for place, (method, seeds) in enumerate(values.items()):
        mean, label = float(np.mean(seeds)), plain(method)
        axis.barh(place, mean, 0.62, color=METHOD_COLOURS.get(method, "#9467bd"), label=label)
        if len(seeds) > 1:
            axis.plot(seeds, [place] * len(seeds), "o", markersize=4, color="#1c2430", markerfacecolor="w", label=label)
        axis.text(1.02, place, f"{mean:,.1f}", transform=axis.get_yaxis_transform(), va="center", weight="bold")
    axis.set_yticks(range(len(values)), [plain(method_name(method)[-24:]) for method in values])
    axis.set(xlabel=measure, ylim=(len(values) - 0.5, -0.5))
    return figure


def coverage(metrics: dict[str, Any]) -> Figure:
    views = [("coverage", "cells", "whole run")]
    if "rooms" in metrics["coverage"]["eigenoptions"]:
        views.append(("coverage", "rooms", "whole run"))
    if metrics["frozen_coverage"]["eigenoptions"]["frames"]:
        views.append(("frozen_coverage", "cells", "frozen, from reset"))
    figure, axes = panels(len(views), width=min(6.5, 11 / len(views)))
    for axis, (view, measure, title) in zip(axes, views, strict=True):
        for method, summary in metrics[view].items():
            band(axis, summary["curve"]["frames"], np.array(summary["curve"][measure]), method)
        axis.set(xlabel="frames", ylabel=measure, title=title)
        axis.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes[0].legend(frameon=False)
    return figure
