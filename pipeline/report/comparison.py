"""A comparison as a page, as CSV, as LaTeX and as figures."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from tabulate import tabulate

from ..evaluation.comparison import OURS, Comparison, Row
from ..evaluation.grouping import ALL_RUNS
from .export import as_csv, figure_files
from .html import Section, page
from .style import METHOD_COLOURS, band, data_url, panels, plain, png

DRAWN_TASKS = 12
DRAWN_CURVES = 10
DRAWN_SETTINGS = 12

# The title of each measure, what it is, and how the names of its files begin.
MEASURES = {
    "pace": ("Pace", "distinct cells per 1,200 steps of the finished options", "pace_"),
    "cells": ("Whole-run cells", "distinct cells in every frame of a run", ""),
    "frozen cells": ("Frozen cells", "distinct cells that the finished options reach from reset", "frozen_"),
}
# An earlier comparison in the same folder may have left these behind.
OPTIONAL_FILES = ("pace_*", "frozen_*", "summary.*", "curves_*")
CONTEST_COLUMNS = ("settings", "over", "probability", "low", "high", "ratio", "ratio low", "ratio high", "verdict")


def render_comparison(
    comparison: Comparison, left_out: dict[Path, str], figure_format: str = "png"
) -> tuple[dict[str, bytes], str]:
    """The files by name, and the main tables for the terminal."""
    aggregates = {measure: comparison.aggregate_rows(measure) for measure in comparison.measures}
    leading, tasks = comparison.measures[0], comparison.task_rows()
    summary = _summary(aggregates[leading], MEASURES[leading][0])
    curves = {task: _curves(comparison, task) for task in comparison.tasks[:DRAWN_TASKS]}
    notes = _notes(aggregates["cells"])

    contents, sections, printed = {"tasks.csv": _csv(tasks)}, [], []
    for measure, rows in aggregates.items():
        title, meaning, prefix = MEASURES[measure]
        contests = comparison.improvement_rows(measure)
        contents[f"{prefix}comparison.csv"] = _csv(rows)
        contents[f"{prefix}improvement.csv"] = _csv(contests)
        # LaTeX would read a bracket at the start of a row as an argument of the line break before it.
        contents[f"{prefix}comparison.tex"] = _table(rows, "latex_booktabs").replace("\n [", "\n {}[").encode()
        sections += [
            Section(
                title,
                f"The interquartile mean (IQM) of {meaning}, with a 95% stratified bootstrap interval (Agarwal et "
                "al., 2021). A run is divided by the mean of the method named as its unit, on the same task.",
                rows,
                data_url(png(summary)) if measure == leading else "",
            ),
            Section(
                f"{title}: verdicts",
                "The probability that a run of a setting's eigenoptions beats one of the rival, and the ratio of their "
                "IQMs. The verdict is level where the ratio's interval includes 1.",
                contests,
            ),
        ]
        if measure in (leading, "cells"):
            ratios = [{key: row[key] for key in row if key not in ("probability", "low", "high")} for row in contests]
            printed += [f"{title}\n{_table(rows)}", _table(ratios)]
    sections += [
        Section(
            "Curves",
            f"Median and range over runs, for up to {DRAWN_TASKS} tasks and {DRAWN_CURVES} curves each.",
            cards=[(task, [data_url(png(figure))]) for task, figure in curves.items()],
        ),
        Section("By task", "Medians over runs, with their range.", tasks),
    ]
    if left_out:
        rows = [{"run": str(path), "reason": reason} for path, reason in left_out.items()]
        sections.append(Section("Left out", "These runs are in none of the figures.", rows))
    counts = f"Tasks: {len(comparison.tasks)}. Settings: {len(comparison.groups)}. Runs left out: {len(left_out)}."
    contents["comparison.html"] = page("Comparison of runs", " ".join([counts, *notes]), sections)
    if figure_format == "pdf":
        figures = {"summary": summary} | {f"curves_{number}": each for number, each in enumerate(curves.values(), 1)}
        for name, figure in figures.items():
            contents |= {name + suffix: content for suffix, content in figure_files(figure, "pdf").items()}
    return contents, "\n\n".join(filter(None, [*printed, *notes]))


def _notes(aggregates: list[Row]) -> list[str]:
    notes = [
        f"{row['settings']}: eigenoptions also learned from up to {row['frames not played']:,} frames of supplied "
        "data in a run, which were not played here."
        for row in aggregates
        if row["method"] == OURS and row.get("frames not played")
    ]
    if any(row["low"] is None for row in aggregates):
        notes.append("Where a task has a single run, there is no interval and no verdict: run more seeds.")
    return notes


def _summary(aggregates: list[Row], title: str) -> Figure:
    """A block for each of the best settings, with a line in it for each method."""
    ours = sorted((row for row in aggregates if row["method"] == OURS), key=lambda row: -row["IQM"])
    places = {row["settings"]: place for place, row in enumerate(ours[:DRAWN_SETTINGS])}
    rows = [row for row in aggregates if row["settings"] in places]
    methods = list(dict.fromkeys([OURS, *(row["method"] for row in rows)]))
    labels, ticks, top = [], [], 0.0
    figure, [axis] = panels(width=8.5, height=1 + 0.27 * len(rows) + 0.15 * len(places))
    for setting in places:
        for row in sorted(
            (row for row in rows if row["settings"] == setting), key=lambda r: methods.index(r["method"])
        ):
            method, value = row["method"], row["IQM"]
            name = method if setting == ALL_RUNS else f"{_shortened(setting)}: {method}"
            colour = METHOD_COLOURS.get(method, colormaps["Dark2"](methods.index(method) % 8))
            # A bootstrap's percentiles need not surround the estimate.
            errors = None if row["low"] is None else [[max(value - row["low"], 0)], [max(row["high"] - value, 0)]]
            series = method if setting == ALL_RUNS else f"{setting}: {method}"
            axis.errorbar([value], [top], xerr=errors, fmt="o", color=colour, capsize=3, label=plain(series))
            labels.append(plain(name))
            ticks.append(top)
            top += 1
        top += 0.5
    axis.axvline(1, color="#8a8a8a", linewidth=0.8, linestyle=":", zorder=0, label="unit")
    axis.set_yticks(ticks, labels, fontsize=8)
    units = " or ".join(dict.fromkeys(row["unit"] for row in rows))
    best = f", best {len(places)} of {len(ours)} settings" if len(ours) > len(places) else ""
    axis.set(title=title + best, xlabel=plain(f"IQM, in units of {units}"), ylim=(ticks[-1] + 0.7, -0.7))
    return figure


def _curves(comparison: Comparison, task: str) -> Figure:
    figure, [axis] = panels()
    groups = [(label, tasks[task]) for label, tasks in comparison.groups.items() if task in tasks]
    present = [(label, method, runs) for label, runs in groups for method in runs[0].coverage]
    # Where not all fit, the baselines give way.
    for label, method, runs in sorted(present, key=lambda curve: curve[1] != OURS)[:DRAWN_CURVES]:
        frames = np.linspace(0, min(run.frames for run in runs), 50)
        curves = [np.interp(frames, *run.coverage[method].curve) for run in runs if method in run.coverage]
        band(axis, frames.tolist(), np.array(curves), method if label == ALL_RUNS else f"{method}, {_shortened(label)}")
    axis.set(title=plain(_shortened(task)), xlabel="frames", ylabel="cells")
    axis.xaxis.set_major_formatter(EngFormatter(sep=""))
    axis.legend(frameon=False, fontsize=7, loc="lower right")
    return figure


def _shortened(label: str) -> str:
    return label if len(label) <= 50 else f"{label[:24]}…{label[-25:]}"


def _table(rows: list[Row], style: str = "simple") -> str:
    def cell(value: Any) -> str:
        return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else " ".join(str(value).split())

    if not rows:
        return ""
    align = ["left" if isinstance(value, str) else "right" for value in rows[0].values()]
    # A setting named 1e3 is not a number.
    cells = [list(map(cell, row.values())) for row in rows]
    return tabulate(cells, list(rows[0]), style, disable_numparse=True, colalign=align)


def _csv(rows: list[Row]) -> bytes:
    return as_csv(rows, list(rows[0]) if rows else CONTEST_COLUMNS)
