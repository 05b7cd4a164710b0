"""The `eigenoptions-play` command."""

import argparse
from pathlib import Path

from ...models.errors import InputError
from .errors import command

KEYS = ("option", "seed", "steps", "video")
OPTION_STEPS, AGENT_STEPS = 500, 1500


def main() -> None:
    parser = argparse.ArgumentParser(
        "eigenoptions-play",
        description="Shows a run's agent or one of its options from reset, in a window. Without a display it saves a "
        "GIF in the run.",
        epilog="Keys: option=N (without it the agent, or option 0 if the run has no agent), seed=0, "
        f"steps={OPTION_STEPS} (the most to play; {AGENT_STEPS} for the agent), "
        "video=FILE.gif (save there, with no window).",
    )
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("settings", nargs="*", metavar="key=value")
    arguments = parser.parse_args()

    from ..report.playback import has_agent, has_display, record_agent, record_option, show
    from ..store.result import load_run

    with command(parser.prog):
        settings = _read(arguments.settings)
        result, option, seed = load_run(arguments.run), int(settings.get("option", 0)), int(settings.get("seed", 0))
        if "option" not in settings and has_agent(result):
            name, film = "agent", record_agent(result, seed, int(settings.get("steps", AGENT_STEPS)))
        else:
            name, film = (
                f"option-{option}",
                record_option(result, option, seed, int(settings.get("steps", OPTION_STEPS))),
            )
        print(film.summary)
        if "video" in settings or not has_display():
            path = Path(settings.get("video") or arguments.run / f"{name}-seed{seed}.gif").expanduser()
            path.write_bytes(film.gif())
            print(f"Video: {path.absolute()}")
        else:
            show(film)


def _read(items: list[str]) -> dict[str, str]:
    settings = {}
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
