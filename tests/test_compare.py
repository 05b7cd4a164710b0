import csv
import hashlib
import json
import shutil
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import yaml
from conftest import command
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eigenoptions.models.statistics import interquartile_mean, probability_of_improvement, with_interval
from eigenoptions.pipeline.cli.compare import main
from eigenoptions.pipeline.report.export import save_figure
from eigenoptions.pipeline.report.style import band, panels, plain

STORED = Path(__file__).parent / "stored_runs"
runs = st.lists(st.integers(0, 5), min_size=1, max_size=6).map(np.array)


@given(st.integers(0, 2**32))
def test_interquartile_mean_is_the_trimmed_mean(seed):
    rng = np.random.default_rng(seed)
    scores = [rng.standard_normal(size) for size in rng.integers(1, 6, rng.integers(1, 5))]
    assert interquartile_mean(scores) == pytest.approx(stats.trim_mean(np.concatenate(scores), 0.25))
    assert interquartile_mean([np.array([1, 2, 10])]) == pytest.approx(13 / 3)


@given(runs, runs, st.sampled_from([1, 31]))
def test_probability_of_improvement_is_mann_whitneys_statistic(first, second, repeats):
    first, second = first.repeat(repeats), second.repeat(repeats)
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
    assert "=<b>" not in (first.path / "report.html").read_text("utf-8")

    done = command("runs", first.path, cwd=tmp_path, name="eigenoptions-compare")
    assert done.returncode == 0 and unfinished.path.name in done.stderr and "a copy of" in done.stderr
    output = tmp_path / "runs" / "comparison"
    rows = list(csv.DictReader((output / "tasks.csv").read_text().splitlines()))
    assert len(rows) == 2 * 4 and {(row["task"], row["runs"], row["cells"]) for row in rows} == {
        (f"'{name}", "1", "10.0")
    }
    assert "=&lt;b&gt;_100%.txt" in (output / "comparison.html").read_text("utf-8")
    assert r"behavior.least\_chance=0.5" in (output / "comparison.tex").read_text()


class Runs:
    """Run folders with chosen results, made from a stored run, and what the command says of them."""

    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self._monkeypatch, self._capsys, self._count = folder, monkeypatch, capsys, 0

    def add(self, ours, baseline=10, *, frames=1000, pace=None, first_seed=0, config=(), manifest=(), metrics=()):
        """A run for each of our values. The last three arguments change those files, by dotted key."""
        source = STORED / "format_1" / "dqn"
        for seed, (cells, unit) in enumerate(np.broadcast(ours, baseline), first_seed):
            self._count += 1
            (path := self.folder / f"run{self._count:03}").mkdir()
            results = {"eigenoptions": float(cells)} | ({} if unit is None else {"ez_greedy": float(unit)})
            whole = {
                method: {"frames": frames, "cells": value, "curve": {"frames": [0, frames], "cells": [[0, value]]}}
                for method, value in results.items()
            }
            frozen = {method: {"frames": 100, "cells": 5} for method in results}
            for method, value in zip(results, pace or (), strict=False):
                frozen[method]["pace"] = value
            content = json.dumps(changed({"coverage": whole, "frozen_coverage": frozen}, metrics)).encode()
            (path / "metrics.json").write_bytes(content)
            stored = json.loads((source / "manifest.json").read_text())
            stored["stages"]["evaluate"]["files"]["metrics.json"] = hashlib.sha256(content).hexdigest()
            stored["stages"]["evaluate"]["input_hash"] = repr((seed, config))
            (path / "manifest.json").write_text(json.dumps(changed(stored, manifest)))
            settings = yaml.safe_load((source / "config.yaml").read_text()) | {"seed": seed}
            (path / "config.yaml").write_text(yaml.safe_dump(changed(settings, config)))
        return path

    def compare(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["eigenoptions-compare", str(self.folder), *arguments])
        main()
        return self._capsys.readouterr()

    def text(self, name):
        return (self.folder / "comparison" / name).read_text("utf-8")

    def rows(self, name="comparison.csv"):
        return list(csv.DictReader(self.text(name).splitlines()))

    def ours(self, name="comparison.csv"):
        rows = [row for row in self.rows(name) if row["method"] == "eigenoptions"]
        return {row["settings"]: (int(row["runs"]), round(float(row["IQM"]), 3)) for row in rows}


def changed(content, changes):
    for key, value in dict(changes).items():
        *sections, last = key.split(".")
        section = content
        for name in sections:
            section = section.setdefault(name, {})
        section[last] = value
    return content


@pytest.fixture
def made(tmp_path, monkeypatch, capsys):
    return Runs(tmp_path, monkeypatch, capsys)


def maze(name, checksum):
    config = {"env": {"kind": "maze", "layout": name}}
    return {"config": config, "manifest": {"environment.name": name, "environment.checksum": checksum}}


def test_a_maze_is_its_layout_and_not_its_file_name(made):
    made.add([20, 20], 10, **maze("maze.txt", "aaa"))
    made.add([20], 10, first_seed=2, **maze("other/path.txt", "aaa"))
    made.add([200, 200], 100, **maze("maze.txt", "bbb"))
    assert not made.compare().err and made.ours() == {"all runs": (5, 2.0)}
    tasks = {(row["task"], row["runs"]) for row in made.rows("tasks.csv")}
    assert tasks == {("maze.txt (checksum=aaa)", "3"), ("maze.txt (checksum=bbb)", "2")}


@pytest.mark.parametrize(
    ("difference", "said"),
    [
        ({"manifest": {"versions.eigenoptions": "0.2.0"}}, "release=0.2.0"),
        ({"manifest": {"stages.evaluate.release": "0.3.0"}}, "release=0.1.0+0.3.0"),
        ({"manifest": {"code": {"purposes.select": "0123456789"}}}, "purposes.select:code=01234567"),
        ({"metrics": {"cell": "found position"}}, "cell=found position"),
        ({"config": {"evaluate.frames": 9}, "frames": 9000}, "evaluate.frames=9"),
        ({"config": {"env.sticky": 0.5}}, "env.sticky=0.5"),
        ({"frames": 9000}, "frames=9000"),
    ],
)
def test_unlike_runs_are_not_pooled_and_each_has_its_own_unit(made, difference, said):
    made.add([11, 11, 11], 10)
    made.add([36, 36], 30, **difference)
    assert not made.compare().err
    ours = made.ours()
    assert ours.pop(said) == (2, 1.2) and list(ours.values()) == [(3, 1.1)]


def test_what_says_nothing_about_results_does_not_split_runs(made):
    made.add([12])
    made.add([12], first_seed=1, frames=1080, config={"start_from": "a", "report.format": "png", "collect.data": None})
    made.add([12], first_seed=2, config={"workers": 7, "name": None}, manifest={"stages.train.release": "0.1.0"})
    made.add([24, 24], 20, frames=5000, config={"env.game": "pong"}, manifest={"environment.name": "pong"})
    made.compare()
    assert made.ours() == {"all runs": (5, 1.2)}


def test_a_name_labels_settings_but_does_not_pool_them(made):
    made.add([12, 12], config={"name": "ours", "games": 1})
    made.add([13, 13], config={"name": "ours", "games": 2})
    made.add([14, 14], config={"name": "1e3", "games": 3})
    made.compare()
    assert made.ours() == {"ours (games=1)": (2, 1.2), "ours (games=2)": (2, 1.3), "1e3": (2, 1.4)}
    assert "1e3 " in made.text("comparison.tex")


def test_an_edited_config_can_rename_a_run_but_not_change_its_settings(made):
    made.add([12, 12], config={"name": "a", "games": 1})
    made.add([15, 15], first_seed=2, config={"name": "a", "games": 1}, manifest={"settings": {"name": "b", "games": 2}})
    made.compare()
    assert made.ours() == {"a (games=1)": (2, 1.2), "a (games=2)": (2, 1.5)}


def test_each_run_left_out_is_named_and_the_rest_are_compared(made):
    kept = made.add([12, 12])
    damage = [
        *(("config.yaml", text) for text in ("", "seed: 3\n", "- a", "a: [", "\0\0", "seed: 2020-01-01")),
        *(("manifest.json", text) for text in ("", "[]", '{"format": 1}', '{"format": 1, "stages": 3}')),
        ("metrics.json", "{}"),
        *((name, None) for name in ("config.yaml", "manifest.json", "metrics.json")),
    ]
    reasons = {}
    for seed, (name, text) in enumerate(damage, 2):
        reasons[path := made.add([99], first_seed=seed)] = name
        (path / name).unlink() if text is None else (path / name).write_text(text)
    reasons[shutil.copytree(kept, made.folder / "z")] = f"a copy of {kept}"
    reasons[made.add([99], first_seed=1)] = f"seed of {kept}"
    lines = made.compare().err.splitlines()
    assert made.ours() == {"all runs": (2, 1.2)} and len(lines) == len(reasons)
    for path, reason in reasons.items():
        assert any(line.startswith(f"left out: {path} ") and reason in line for line in lines)
        assert str(path) in made.text("comparison.html")


def test_linked_runs_count_once_and_a_broken_link_is_named(made, tmp_path_factory):
    first = made.add([12])
    elsewhere = Path(shutil.move(made.add([12], first_seed=1), tmp_path_factory.mktemp("elsewhere")))
    for name, target in {"far": elsewhere, "again": first, "up": made.folder.parent, "gone": "nowhere"}.items():
        (made.folder / name).symlink_to(target)
    assert made.compare().err == f"left out: {made.folder / 'gone'} (a broken link)\n"
    assert made.ours() == {"all runs": (2, 1.2)}


@pytest.mark.parametrize("other_game", [[], [15], [15, 16, 17]])
def test_no_interval_or_verdict_rests_on_a_single_run(made, other_game):
    made.add([12])
    if other_game:
        made.add(other_game, manifest={"environment.name": "pong"})
    printed = made.compare().out
    assert {row[key] for row in made.rows() for key in ("low", "high")} == {""}
    [contest] = made.rows("improvement.csv")
    assert float(contest["ratio"]) > 1 and {contest[key] for key in ("low", "ratio low", "verdict")} == {""}
    assert "better" not in printed and "single run" in printed and "single run" in made.text("comparison.html")
    for table in printed, made.text("comparison.tex"):
        assert next(line for line in table.splitlines() if line.count("ez") == 2).count("1.00") == 1


def test_every_contest_has_a_ratio_and_a_verdict(made):
    baseline = [9, 10, 11, 10]
    for name, ours in {"high": [19, 20, 21, 20], "same": [11, 9, 10, 10], "low": [4, 5, 5, 6]}.items():
        made.add(ours, baseline, config={"name": name})
    made.compare()
    rows = made.rows("improvement.csv")
    assert {(row["settings"], row["over"]): (round(float(row["ratio"]), 6), row["verdict"]) for row in rows} == {
        ("high", "ez_greedy"): (2, "better"),
        ("same", "ez_greedy"): (1, "level"),
        ("low", "ez_greedy"): (0.5, "worse"),
        ("high", "same"): (2, "better"),
        ("high", "low"): (4, "better"),
        ("same", "low"): (2, "better"),
    }
    assert all(float(row["ratio low"]) < float(row["ratio"]) < float(row["ratio high"]) for row in rows)


def test_the_luck_of_a_baseline_is_not_a_win_for_a_setting(made):
    made.add(20, [6, 9, 12], config={"name": "lucky"})
    made.add(20, [7, 10, 13], config={"name": "unlucky"})
    made.compare()
    assert made.rows("improvement.csv")[-1]["verdict"] == "level"


def test_settings_without_baselines_are_compared_only_at_like_frames(made):
    made.add([10, 10], None, config={"name": "a"})
    made.add([30, 30], None, config={"name": "b"})
    made.add([90, 90], None, config={"name": "long"}, frames=9000)
    made.compare()
    assert made.ours() == {"a": (2, 0.5), "b": (2, 1.5), "long": (2, 1.0)}
    assert [(row["settings"], row["over"], row["ratio"]) for row in made.rows("improvement.csv")] == [("b", "a", "3.0")]


def test_pace_leads_where_runs_have_it_and_frames_not_played_are_stated(made):
    made.add([12, 12], config={"name": "old"})
    made.add([12, 12], pace=(6, 2), config={"name": "new"}, metrics={"frames_not_played": 50_000})
    printed, page = made.compare().out, made.text("comparison.html")
    assert made.ours() == {"new": (2, 1.2), "old": (2, 1.2)} and made.ours("pace_comparison.csv") == {"new": (2, 3)}
    assert made.ours("frozen_comparison.csv") == {"new": (2, 1), "old": (2, 1)}
    assert printed.startswith("Pace") and page.index("<h2>Pace") == page.index("<h2>")
    assert "50,000" in printed and "50,000" in page and "50000" in made.text("comparison.tex")


@pytest.mark.parametrize(("stored", "arguments"), [("pdf", []), ("png", ["--format", "pdf"])])
def test_figures_are_written_for_a_paper(made, stored, arguments):
    made.add([11, 12, 13], config={"report.format": stored, "name": "$ours$"})
    made.compare(*arguments)
    assert {path.name for path in made.folder.glob("comparison/*.pdf")} == {"summary.pdf", "curves_1.pdf"}
    drawn, row = made.rows("summary.csv")[0], made.rows()[0]
    assert drawn["series"] == drawn["y label"] == "$ours$: eigenoptions"
    assert [float(drawn[key]) for key in ("x", "low", "high")] == pytest.approx(
        [float(row[key]) for key in ("IQM", "low", "high")]
    )
    assert "not from this comparison: curves_1.csv, curves_1.pdf, summary" in made.compare("--format", "png").err


def test_stored_runs_of_earlier_releases_compare(made):
    assert not made.compare(str(STORED)).err
    assert sum(runs for runs, _ in made.ours().values()) == len(list(STORED.rglob("metrics.json")))


def test_a_figures_csv_holds_what_it_shows(tmp_path):
    figure, [curves, bars, picture] = panels(3)
    band(curves, [0, 1], np.array([[1, 2], [3, 4], [8, 9]]), "=$cost$")
    curves.errorbar([5], [6], [0.5], label=plain("_mean"))
    curves.axhline(7, label="primitive")
    curves.scatter([1], [2], c=[3], label="ends")
    bars.hist([0, 0, 3], bins=[0, 2, 4], label="heights")
    figure.colorbar(picture.imshow(np.ma.masked_equal([[1, 0]], 0), label="weights"))
    picture.pcolormesh([0, 2], [0, 4], [[9]], label="visits")
    picture.imshow(np.zeros((2, 2, 3)))
    curves.set_title("coverage")
    settings = dict.copy(matplotlib.rcParams)
    save_figure(figure, tmp_path / "a.1", "pdf")
    save_figure(figure, tmp_path / "c", "png")

    rows = list(csv.reader((tmp_path / "a.1.csv").read_text("utf-8").splitlines()))
    assert [",".join(row[:8]) for row in rows] == [
        "panel,series,kind,x,y,low,high,value",
        "coverage,_mean,error bar in y,5.0,6.0,5.5,6.5,",
        "coverage,'=$cost$,line,0.0,3.0,,,",
        "coverage,'=$cost$,line,1.0,4.0,,,",
        "coverage,primitive,horizontal line,,7.0,,,",
        "coverage,'=$cost$,band,0.0,,1.0,8.0,",
        "coverage,'=$cost$,band,1.0,,2.0,9.0,",
        "coverage,ends,point,1.0,2.0,,,3.0",
        "2,heights,bar,1.0,,0.0,2.0,2.0",
        "2,heights,bar,3.0,,2.0,4.0,1.0",
        "3,visits,image,1.0,2.0,,,9.0",
        "3,weights,image,0.0,0.0,,,1.0",
        "3,weights,image,1.0,0.0,,,",
    ]
    pdf = (tmp_path / "a.1.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/CreationDate" not in pdf
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG") and dict.copy(matplotlib.rcParams) == settings


def test_the_same_figure_gives_the_same_bytes(tmp_path):
    for name in "ab":
        figure, [axis] = panels()
        band(axis, [0, 1], np.eye(2), "εz-greedy")
        axis.legend()
        save_figure(figure, tmp_path / name, "pdf")
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()
