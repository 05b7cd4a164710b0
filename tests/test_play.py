"""`eigenoptions-play`."""

import numpy as np
import pytest
from conftest import command
from PIL import Image

from eigenoptions.pipeline.report.playback import record_option


def test_a_maze_option_is_filmed_to_its_terminal_cell(four_rooms):
    ends = set()
    for option in range(2, 6):
        screen = record_option(four_rooms, option, 0, 100).screens[-1]
        ends.add(tuple(np.argwhere((screen == (30, 100, 220)).all(axis=2))[0] * 13 // len(screen)))
    assert ends == {(10, 2), (2, 10), (10, 10), (2, 2)}


def test_without_a_display_a_video_is_saved(freeway, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    option = int(np.argmax([row["length"] for row in freeway.metrics["options"]]))
    done = command(freeway.path, f"option={option}", "steps=20", cwd=tmp_path, name="eigenoptions-play")
    assert done.returncode == 0, done.stderr
    with Image.open(done.stdout.split("Video: ")[1].strip()) as video:
        assert video.n_frames > 1


@pytest.mark.parametrize(
    ("setting", "message"), [("option=4", "0 to 3"), ("opt=1", "Unknown key"), ("seed=-1", "whole")]
)
def test_mistakes_get_one_line(freeway, tmp_path, setting, message):
    done = command(freeway.path, setting, cwd=tmp_path, name="eigenoptions-play")
    assert done.returncode == 1 and message in done.stderr and len(done.stderr.splitlines()) == 1
