import csv
import shutil

import numpy as np
import pytest
from conftest import command
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eigenoptions.models.statistics import interquartile_mean, probability_of_improvement, with_interval

runs = st.lists(st.integers(0, 5), min_size=1, max_size=6).map(np.array)


@given(st.integers(0, 2**32))
def test_interquartile_mean_is_the_trimmed_mean(seed):
    scores = np.random.default_rng(seed).standard_normal((4, 3))
    assert interquartile_mean(list(scores)) == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))


@given(runs, runs)
def test_probability_of_improvement_is_mann_whitneys_statistic(first, second):
    expected = stats.mannwhitneyu(first, second).statistic / (len(first) * len(second))
    assert probability_of_improvement([first], [second]) == pytest.approx(expected)
    stacked = probability_of_improvement([np.array([first, first + 9])], [np.array([second, second])])
    assert stacked == pytest.approx([expected, 1])


def test_the_bootstrap_resamples_within_tasks():
    steady = [np.full(3, 1.0), np.full(3, 5.0)]
    assert with_interval(interquartile_mean, steady, rng=np.random.default_rng(0)) == pytest.approx((3, 3, 3))


def test_copies_count_once_unfinished_runs_are_named_and_text_stays_text(run_here, tmp_path):
    name = "=<b>_100%.txt"
    (tmp_path / name).write_text("S....\n....G")
    maze = "env=maze", f"env.layout='{name}'", "purposes.count=2"
    first = run_here(*maze, "until=report")
    run_here(*maze, "until=evaluate", "behavior.least_chance=0.5")
    unfinished = run_here(*maze, "until=train", "seed=1")
    shutil.copytree(first.path, tmp_path / "runs" / "copy")
    assert "<b>" not in (first.path / "report.html").read_text("utf-8")

    done = command("runs", first.path, cwd=tmp_path, name="eigenoptions-compare")
    assert done.returncode == 0 and unfinished.path.name in done.stderr
    output = tmp_path / "runs" / "comparison"
    rows = list(csv.DictReader((output / "tasks.csv").read_text().splitlines()))
    assert len(rows) == 2 * 4 and {(row["task"], row["runs"], row["cells"]) for row in rows} == {
        (f"'{name}", "1", "10.0")
    }
    assert "=&lt;b&gt;_100%.txt" in (output / "comparison.html").read_text("utf-8")
    assert r"behavior.least\_chance=0.5" in (output / "comparison.tex").read_text()
