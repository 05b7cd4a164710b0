"""Maze files as people save them."""

import pytest

from eigenoptions.models.errors import InputError
from eigenoptions.pipeline.envs.layouts import load_layout

CLEAN = "XXXXX\nXS.GX\nX.X.X\nXXXXX\n"


def load(tmp_path, content):
    (tmp_path / "maze.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_layout(str(tmp_path / "maze.txt"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", " \t\n"),
        "\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.lower(),
        CLEAN.strip(),
        "4,5\n" + CLEAN,
        "\ufeff4, 5 \r\n" + CLEAN,
    ],
)
def test_variants_give_the_same_maze(tmp_path, text):
    layout = load(tmp_path, text)
    assert layout.floor.astype(int).tolist() == [[0] * 5, [0, 1, 1, 1, 0], [0, 1, 0, 1, 0], [0] * 5]
    assert (layout.start, layout.goal) == (0, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("XXX\n\nX..X\n", "line 3 has 4 cells, but line 1 has 3"),
        ("X..\nX.#\n", "line 2, column 3 has '#'"),
        ("X. .\n", "line 1, column 3 has ' '"),
        ("...\n   \n...\n", "line 2"),
        ("XX\nXX\n", "no floor"),
        ("", "no floor"),
        ("..X\nXX.\n", r"cell \(1, 2\) on line 2 is cut off"),
        ("S.S\n", r"cell \(0, 2\) on line 1 is a second S"),
        ("3,2\n..\n..\n", "line 1 says 3,2"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (("." * 1001 + "\n") * 1000, "limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_mazes_name_the_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)
