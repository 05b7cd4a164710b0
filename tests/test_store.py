"""Run folders: nothing is lost, and nothing half-written is taken for whole."""

import errno
import json
import shutil
import signal
import subprocess
import time
from importlib import metadata
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import QUICK_EVALUATION, TINY, checksums, contents, executable
from filelock import FileLock

from eigenoptions.models.errors import InputError
from eigenoptions.pipeline import load_run
from eigenoptions.pipeline.report.playback import record_option
from eigenoptions.pipeline.rollout.loop import Seat
from eigenoptions.pipeline.store import files
from eigenoptions.pipeline.store.checkpoint import Checkpoint

MAZE = ["env=maze", "env.layout=i_maze", "run_dir=mine"]
CYCLES = ["experiment=explore", "explore.frames=30k", "collect.frames=6k", "cycles=9", "games=3", "until=train"]


def test_a_different_run_is_never_overwritten(run_here):
    run_here(*MAZE, "until=train")
    before = contents("mine")
    with pytest.raises(InputError, match=r"different run.*seed=0"):
        run_here(*MAZE, "seed=1")
    assert contents("mine") == before


def test_an_edited_maze_is_a_different_run(run_here, tmp_path):
    (tmp_path / "maze.txt").write_text("....")
    run_here(*MAZE, "env.layout=maze.txt", "until=collect")
    (tmp_path / "maze.txt").write_text("..\n..")
    with pytest.raises(InputError, match="layout"):
        run_here(*MAZE, "env.layout=maze.txt", "until=collect")


def test_a_folder_of_other_files_is_left_alone(run_here, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "config.yaml").write_text("precious")
    with pytest.raises(InputError, match="not a run"):
        run_here(*MAZE)
    assert contents("mine") == {"config.yaml": b"precious"}


def test_finished_stages_are_kept_when_a_later_setting_is_corrected(run_here):
    with pytest.raises(InputError, match="rank 18"):
        run_here(*MAZE, "purposes.count=50")
    written = Path("mine/transitions.npz").stat().st_mtime_ns
    assert len(run_here(*MAZE, "until=train").options) == 16
    assert Path("mine/transitions.npz").stat().st_mtime_ns == written


def test_a_truncated_file_is_named_and_rebuilt(run_here):
    expected = checksums(run_here(*MAZE, "until=evaluate"))
    Path("mine/purposes.npz").write_bytes(Path("mine/purposes.npz").read_bytes()[:100])
    with pytest.raises(InputError, match=r"purposes\.npz"):
        load_run("mine").purposes.vectors.any()
    assert checksums(run_here(*MAZE, "until=discover")) == expected


def test_a_full_disk_loses_no_finished_stage(run_here, monkeypatch):
    run_here(*MAZE, "until=collect")
    before = set(contents("mine"))

    def fill_up(file, array, **options):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "save", fill_up)
    with pytest.raises(OSError, match="No space"):
        run_here(*MAZE)
    assert set(contents("mine")) == before
    assert len(load_run("mine").transitions) == 19 * 4


def test_two_processes_cannot_share_a_folder(run_here):
    run_here(*MAZE, "until=collect")
    with FileLock("mine/.lock"), pytest.raises(InputError, match="Another process"):
        run_here(*MAZE)


def test_a_newer_format_gets_a_message(four_rooms, tmp_path):
    shutil.copytree(four_rooms.path, tmp_path / "copy")
    (tmp_path / "copy" / "manifest.json").write_text(json.dumps(four_rooms.manifest | {"format": 99}))
    with pytest.raises(InputError, match="format version 99"):
        load_run(tmp_path / "copy")


def test_files_cannot_name_code(tmp_path):
    outline = json.dumps({"kind": "os.system", "fields": {"command": "true"}}).encode()
    np.savez(tmp_path / "named.npz", **{"outline.json": np.frombuffer(outline, np.uint8)})
    with pytest.raises(InputError, match=r"os\.system"):
        files.read(tmp_path / "named.npz")
    np.savez(tmp_path / "pickled.npz", **{"outline.json": np.array([print], object)})
    with pytest.raises(ValueError, match="pickle"):
        files.read(tmp_path / "pickled.npz")


@pytest.mark.parametrize(
    "overrides",
    [[*TINY, "behavior.updates=420", "replay_steps=90", "until=evaluate"], [*CYCLES, "workers=1", "env.sticky=0.25"]],
    ids=["dqn", "cycles"],
)
def test_a_run_stopped_after_every_checkpoint_ends_the_same(run_here, monkeypatch, overrides):
    expected, save, stops = checksums(run_here(*overrides)), Checkpoint.save, 0

    def save_and_stop(checkpoint, state):
        save(checkpoint, state)
        raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)
    for stops in range(20):  # noqa: B007
        try:
            result = run_here(*overrides, "checkpoint_seconds=0", "run_dir=stopped")
            break
        except KeyboardInterrupt:
            continue
    assert stops >= 4
    assert checksums(result) == expected
    assert not list(result.path.glob("*checkpoint*"))


def test_another_releases_checkpoint_is_not_continued(tmp_path):
    checkpoint = Checkpoint(path := tmp_path / "train-checkpoint.npz", 0, lambda: None)
    checkpoint.save([1, 2])
    assert checkpoint.load() == [1, 2]
    for older in files.read(path) | {"version": "0.0.1"}, Seat():
        files.write(path, older)
        assert checkpoint.load() is None


@pytest.mark.parametrize("victim", ["parent", "worker"])
def test_a_kill_leaves_no_process_behind(tmp_path, victim):
    arguments = [*CYCLES, "explore.frames=5M", "cycles=2000", "workers=2", "checkpoint_seconds=0", "run_dir=mine"]
    process = subprocess.Popen(
        [executable("eigenoptions"), *arguments], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    )
    while process.poll() is None and not (tmp_path / "mine" / "train-checkpoint.npz").exists():
        time.sleep(0.05)
    children = psutil.Process(process.pid).children(recursive=True)
    workers = [child for child in children if "popen_loky" in " ".join(child.cmdline())]
    assert len(workers) == 2
    (process if victim == "parent" else workers[0]).send_signal(signal.SIGKILL)
    # The pipe closes only when every process that inherited it has ended.
    errors = process.communicate(timeout=120)[1]
    assert process.returncode != 0
    assert victim == "parent" or errors.strip().endswith("from the last checkpoint.")
    assert len(load_run(tmp_path / "mine").transitions) == 1500


def test_a_kept_stage_is_named_and_a_finished_run_is_not_touched(run_here, caplog):
    run_here(*MAZE, "until=discover")
    result = run_here(*MAZE, "until=train")
    assert caplog.messages == ["Kept collect, discover from mine."]
    assert {stage["release"] for stage in result.manifest["stages"].values()} == {metadata.version("eigenoptions")}
    before = contents("mine")
    run_here(*MAZE, "until=train", "workers=2")
    assert contents("mine") == before


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("purposes.npz", lambda path: np.savez(path, **{**np.load(path), "vectors": np.eye(8, 19)})),
        ("metrics.json", lambda path: path.write_text('{"my": "notes"}')),
        ("config.yaml", lambda path: path.write_text(path.read_text().replace("seed: 0", "seed: 4"))),
    ],
)
def test_a_changed_file_is_never_overwritten(run_here, name, edit):
    run_here(*MAZE, "until=evaluate")
    edit(Path("mine", name))
    before = contents("mine")
    with pytest.raises(InputError, match=f"{name} was changed"):
        run_here(*MAZE, "until=evaluate")
    assert contents("mine") == before and len(load_run("mine").options) == 16


@pytest.mark.parametrize("run", ["dqn", "0.2.0_default"])
@pytest.mark.parametrize("lost", ["transitions.npz", "training.npz"])
def test_repairing_an_earlier_releases_run_keeps_its_intact_files(run_here, run, lost):
    stored = Path(__file__).with_name("stored_runs") / "format_1" / run
    shutil.copytree(stored, "old")
    Path("old", lost).unlink()
    before, obs = contents("old"), load_run(stored).transitions.obs
    assert np.array_equal(load_run("old").options.act(obs, 1), load_run(stored).options.act(obs, 1))
    result = run_here("start_from=old", "run_dir=old", "until=evaluate", "workers=1")
    assert contents("old").items() >= before.items()
    assert {stage["release"] for stage in result.manifest["stages"].values()} <= {"0.1.0", "0.2.0"}
    if lost == "transitions.npz":
        assert np.array_equal(result.transitions.obs, obs)


def test_a_zero_filled_checkpoint_starts_the_stage_again(run_here):
    expected = checksums(run_here(*MAZE, "until=train", "run_dir=whole"))
    run_here(*MAZE, "until=discover")
    Path("mine/train-checkpoint.npz").write_bytes(bytes(5000))
    assert checksums(run_here(*MAZE, "until=train")) == expected


def test_a_maze_run_plays_and_goes_on_without_its_file(run_here, tmp_path):
    (tmp_path / "maze.txt").write_text("S....\nXXXX.")
    result = run_here(*MAZE, "env.layout=maze.txt", "purposes.count=2", "until=train")
    (tmp_path / "maze.txt").unlink()
    assert len(record_option(result, 2, 0, 20).screens) > 1
    assert run_here("start_from=mine", "until=evaluate").metrics["coverage"]["random"]["cells"] == 6


def repeated_cycle(run_here, stored_format, *settings):
    """The settings of a stored cycle after its command is given again, which must leave its files as they are."""
    shutil.copytree(Path(__file__).with_name("stored_runs") / stored_format / "cycle", "old")
    before = contents("old")
    sizes = "collect.frames=2k", "explore.frames=4k", "explore.cycle_frames=1k", "purposes.count=2", "games=2"
    evaluation = *QUICK_EVALUATION, "until=evaluate"
    result = run_here("experiment=explore", *sizes, *settings, *evaluation, "workers=1", "run_dir=old")
    assert contents("old").items() >= before.items()
    return result.config


def test_the_command_of_an_earlier_format_still_means_its_run(run_here):
    settings = "explore.greed=3", "explore.wander_steps=10", "evaluate.baselines=[counts]"
    assert repeated_cycle(run_here, "format_3", *settings)["evaluate"]["downstream"]["updates"] == 12_000


def test_a_cycle_keeps_the_explorer_that_its_release_had(run_here):
    explore = repeated_cycle(run_here, "format_5")["explore"]
    assert (explore["greed"], explore["momentum"]) == (8, 0.5)
