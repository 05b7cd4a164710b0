"""The paper's figures for mazes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ...models.options import TabularOptions
from ..envs.maze import MOVES
from .style import band, panels

SHOWN_PURPOSES = 6
ARROW_STATES = 1000
ARROW_STYLE: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "middle", "units": "xy"}
ARROW_STYLE |= {"width": 0.08, "headwidth": 6, "headlength": 5, "headaxislength": 4.5}
WALL = "#404040"


def option_panels(floor: np.ndarray, vectors: np.ndarray, options: TabularOptions) -> Figure:
    """A row for each eigenvector: the vector, then the value function and the policy of each of its options."""
    purposes = min(SHOWN_PURPOSES, len(vectors))
    signs = len(options) // len(vectors)
    columns, shape = 1 + 2 * signs, np.clip(floor.shape[0] / floor.shape[1], 0.3, 1.5)
    figure = Figure((2.1 * columns, (2.1 * shape + 0.3) * purposes))
    axes = figure.subplots(purposes, columns, squeeze=False)
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.3 / figure.get_figheight(), 0.05, 0.3 / (2.1 * shape))

    def draw(axis: Axes, values: np.ndarray, title: str, colours: Any, **limits: float) -> None:
        grid = np.full(floor.shape, np.nan)
        grid[floor] = values
        axis.imshow(grid, cmap=colours.with_extremes(bad=WALL), **limits)  # pyright: ignore[reportArgumentType]
        axis.set_title(title, fontsize=9)
        axis.set_axis_off()

    rows, cols = np.nonzero(floor)
    for purpose, row in enumerate(axes):
        peak = np.abs(vectors[purpose]).max()
        draw(row[0], vectors[purpose], f"eigenvector {purpose + 1}", colormaps["RdBu_r"], vmin=-peak, vmax=peak)
        for slot, option in enumerate(np.flatnonzero(options.purpose == purpose)):
            values, name = (options.values[:, option], f"option {option} ({'+' if options.sign[option] > 0 else '−'})")
            draw(row[1 + 2 * slot], values, f"{name}: value", colormaps["viridis"])
            policy = row[2 + 2 * slot]
            draw(policy, values == 0, f"{name}: policy", ListedColormap(["white", "#e02020"]), vmin=0, vmax=1)
            if len(values) <= ARROW_STATES and (moving := values > 0).any():
                down, right = 0.8 * np.array(list(MOVES.values()))[options.actions[moving, option]].T
                arrows = cols[moving], rows[moving], right, down
                policy.quiver(*arrows, **ARROW_STYLE)
    return figure


def diffusion_time(study: dict[str, Any]) -> Figure:
    figure, [axis] = panels(width=7, height=4)

    def steps(curve: dict[str, list]) -> np.ndarray:
        return np.array(curve["steps"], dtype=float)

    ours = study["eigenoptions"]
    axis.errorbar(ours["options"], steps(ours), ours["standard_error"], marker=".", label="eigenoptions")
    axis.axhline(study["primitive"], color="#8a8a8a", linestyle="--", label="primitive actions")
    if "doorways" in study:
        axis.axhline(steps(study["doorways"])[0], color="#2e9e6b", linestyle=":", label="doorway options")
    if orders := study.get("random_subgoals"):
        band(axis, orders[0]["options"], np.array([steps(order) for order in orders]), "random subgoals")
    axis.set(xlabel="options", ylabel="diffusion time (steps)", yscale="log")
    axis.legend(frameon=False)
    return figure


def q_learning(study: dict[str, Any]) -> Figure:
    figure, [axis] = panels(width=8, height=4)
    for name, result in study.items():
        mean, half_width = np.array(result["curve"]), np.array(result["band"])
        episodes = np.arange(1, len(mean) + 1)
        axis.plot(episodes, mean, label=name, linewidth=1)
        axis.fill_between(episodes, mean - half_width, mean + half_width, alpha=0.2, linewidth=0)
    axis.set(xlabel="episode", ylabel="greedy policy reaches the goal")
    figure.legend(frameon=False, loc="outside right upper")
    return figure


def sampling(study: dict[str, Any]) -> Figure:
    figure, [axis] = panels(width=7)
    band(axis, study["samples"], np.array(study["degrees"]).T, "sampled T")
    axis.set(xlabel="sampled steps", ylabel="angle to the exact purposes (degrees)", xscale="log")
    return figure


def proto_values(study: dict[str, Any]) -> Figure:
    figure, [fit, policy] = panels(2, height=4)
    for name, errors in study["relative_error"].items():
        fit.plot(study["functions"], errors, label=name.replace("_", " "), linewidth=1.2)
    fit.set(xlabel="basis functions k", ylabel="relative error of the value function", yscale="log", ylim=(1e-4, 2))
    fit.legend(frameon=False, fontsize=8)
    policy.plot(*study["policy_iteration"].values(), ".-")
    policy.set(xlabel="basis functions k", ylabel="states where LSPI's action is optimal")
    return figure


STUDY_FIGURES: dict[str, tuple[str, str, Callable[[dict[str, Any]], Figure]]] = {
    "diffusion_time": (
        "Diffusion time",
        "Mean steps between two states for a walker who picks uniformly among actions and options. "
        "Random subgoals: the median and range of several orders. A gap is a time too long to compute.",
        diffusion_time,
    ),
    "q_learning": ("Q-learning", "On the maze's own task, with 95% confidence bands over trials.", q_learning),
    "q_learning_tasks": (
        "Q-learning on several tasks",
        "Random starts and goals, with 95% confidence bands over tasks.",
        q_learning,
    ),
    "sampling": (
        "Sampled T against the exact Laplacian",
        "The largest angle between the spans of the first four purposes: median and range of several walks.",
        sampling,
    ),
    "proto_values": (
        "Proto-value functions",
        "Least-squares fits of the optimal value function, and policy iteration on a random walk.",
        proto_values,
    ),
}
