"""A comparison as a page, as CSV and as LaTeX."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from tabulate import tabulate

from ..evaluation.comparison import Comparison
from .html import Section, page
from .style import band, data_url, panels, plain, png

DRAWN_TASKS = 12
DRAWN_CURVES = 10


def render_comparison(comparison: Comparison, left_out: dict[Path, str]) -> tuple[dict[str, bytes], str]:
    """The files by name, and the main table for the terminal."""
    aggregates, improvements = comparison.aggregate_rows(), comparison.improvement_rows()
    tasks = comparison.task_rows()
    drawn = comparison.tasks[:DRAWN_TASKS]
    sections = [
        Section(
            "Coverage",
            f"Interquartile mean of whole-run cells, in units of {comparison.unit}'s mean on the same task, with "
            "95% stratified bootstrap intervals (Agarwal et al., 2021).",
            aggregates,
        ),
        Section(
            "Probability of improvement", "That a run of eigenoptions covers more, on a random task.", improvements
        ),
        Section(
            "Curves",
            f"Median and range over runs, for up to {DRAWN_TASKS} tasks and {DRAWN_CURVES} curves each.",
            cards=[(task, [data_url(png(_curves(comparison, task)))]) for task in drawn],
        ),
        Section("By task", "Medians over runs, with their range.", tasks),
    ]
    if left_out:
        rows = [{"run": str(path), "reason": reason} for path, reason in left_out.items()]
        sections.append(Section("Left out", "These runs are in none of the figures.", rows))
    contents = {
        "comparison.html": page("Comparison of runs", f"{len(comparison.tasks)} tasks.", sections),
        "comparison.csv": _csv(aggregates),
        "improvement.csv": _csv(improvements),
        "tasks.csv": _csv(tasks),
        "comparison.tex": tabulate(aggregates, "keys", "latex_booktabs", floatfmt=".2f").encode(),
    }
    return contents, tabulate(aggregates, "keys", floatfmt=".2f")


def _curves(comparison: Comparison, task: str) -> Figure:
    figure, [axis] = panels()
    present = [(key, tasks[task]) for key, tasks in comparison.coverage.items() if task in tasks]
    for (label, method), summaries in present[:DRAWN_CURVES]:
        frames = np.linspace(0, min(summary["frames"] for summary in summaries), 50)
        curves = [np.interp(frames, run["curve"]["frames"], np.mean(run["curve"]["cells"], 0)) for run in summaries]
        band(axis, frames.tolist(), np.array(curves), method if label == "all runs" else f"{method}, {label[:50]}")
    axis.set(title=plain(task[-50:]), xlabel="frames", ylabel="cells")
    axis.xaxis.set_major_formatter(EngFormatter(sep=""))
    axis.legend(frameon=False, fontsize=7, loc="lower right")
    return figure


def _csv(rows: list[dict[str, Any]]) -> bytes:
    def as_text(value: Any) -> Any:
        # A spreadsheet would run text that starts like a formula.
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

    buffer = io.StringIO()
    header = [list(rows[0])] if rows else []
    csv.writer(buffer, lineterminator="\n").writerows(header + [list(map(as_text, row.values())) for row in rows])
    return buffer.getvalue().encode()
