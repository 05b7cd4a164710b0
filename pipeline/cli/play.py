"""The `eigenoptions-play` command."""

import argparse
from pathlib import Path

from ...models.errors import InputError
from .errors import command

KEYS = {"option": "0", "seed": "0", "steps": "500", "video": ""}


def main() -> None:
    parser = argparse.ArgumentParser(
        "eigenoptions-play",
        description="Shows one option of a run from reset, in a window. Without a display it saves a GIF in the run.",
        epilog="Keys: option=0, seed=0, steps=500 (the most to play), video=FILE.gif (save there, with no window).",
    )
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("settings", nargs="*", metavar="key=value")
    arguments = parser.parse_args()

    from ..report.playback import has_display, record_option, show
    from ..store.result import load_run

    with command(parser.prog):
        settings = _read(arguments.settings)
        option, seed, steps = (int(settings[key]) for key in ("option", "seed", "steps"))
        film = record_option(load_run(arguments.run), option, seed, steps)
        print(film.summary)
        if settings["video"] or not has_display():
            path = Path(settings["video"] or arguments.run / f"option-{option}-seed{seed}.gif").expanduser()
            path.write_bytes(film.gif())
            print(f"Video: {path.absolute()}")
        else:
            show(film)


def _read(items: list[str]) -> dict[str, str]:
    settings = dict(KEYS)
    for item in items:
        key, _, value = item.partition("=")
        if key not in KEYS:
            raise InputError(f"Unknown key {key!r}. Choose from: {', '.join(KEYS)}.")
        if key == "video" and not value.lower().endswith(".gif"):
            raise InputError(f"{item}: the video is a GIF, so its name must end in .gif.")
        if key != "video" and not value.isdecimal():
            raise InputError(f"{item}: expected a whole number, 0 or more.")
        settings[key] = value
    return settings
