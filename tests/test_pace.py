import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from eigenoptions.models.pace import pace


@given(st.lists(st.integers(-1, 9), min_size=1, max_size=60), st.integers(1, 70))
def test_pace_is_the_mean_over_every_window(cells, window):
    windows = [cells[start : start + window] for start in range(max(len(cells) - window, 0) + 1)]
    assert pace(np.array(cells), window) == approx(np.mean([len(set(part) - {-1}) for part in windows]))


def test_pace_separates_two_walks_that_see_every_cell():
    steps = np.arange(12_000)
    assert pace(steps // 100 % 40) == approx(13, abs=0.1)
    assert pace(steps // 10 % 40) == 40


def test_no_play_has_no_pace():
    assert pace(np.empty(0, np.int64)) == 0
