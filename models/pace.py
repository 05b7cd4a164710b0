"""A measure of coverage that does not saturate: it still rewards travel when every cell has been seen."""

import numpy as np

WINDOW_STEPS = 1200


def pace(cells: np.ndarray, window: int = WINDOW_STEPS) -> float:
    """The distinct cells in `window` consecutive steps of one game, averaged over all such windows.

    A negative cell takes its step but does not count. Play that is shorter than the window is one window.
    """
    if not len(cells):
        return 0.0
    window = min(window, len(cells))
    windows = len(cells) - window + 1
    order = np.argsort(cells, kind="stable")
    again = cells[order][1:] == cells[order][:-1]
    last_visit = np.full(len(cells), -1)
    last_visit[order[1:][again]] = order[:-1][again]
    # A step is its cell's first in each window that holds the step and begins after the last visit.
    step = np.arange(len(cells))
    first_in = np.minimum(step, windows - 1) - np.maximum(last_visit, step - window)
    return float(first_in[cells >= 0].clip(0).sum() / windows)
