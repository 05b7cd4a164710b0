"""The runs behind each table in runs/reference/. A run is its labels and its overrides."""

from ale_py import ALEInterface, roms

Run = tuple[dict[str, str | int], str]

PAPER_GAMES = "freeway", "montezuma_revenge", "ms_pacman"
UNTUNED_SEEDS = 11, 12, 13
# Coverage of the whole run is all that these tables read.
ONLY_COVERAGE = "evaluate.frames=0 evaluate.starts=1 evaluate.horizon=1 evaluate.score_frames=4"
MONTEZUMA_SCORE = "[19,20,21]"


def option_quality() -> list[Run]:
    variants = [(game, "default", seed, "") for game in PAPER_GAMES for seed in UNTUNED_SEEDS]
    variants.append(("freeway", "score bytes masked", 11, "purposes.ignore_bytes=[103,104]"))
    variants += [("freeway", "normalized", seed, "purposes.laplacian=normalized") for seed in UNTUNED_SEEDS[:2]]
    return [
        (
            {"game": game, "variant": variant, "seed": seed},
            f"env.game={game} seed={seed} {extra}"
            + " evaluate.baselines=[] evaluate.frames=0" * bool(extra or seed > 11),
        )
        for game, variant, seed, extra in variants
    ]


def paper_atari() -> list[Run]:
    return [
        (
            {"game": game, "select": select},
            f"experiment=paper_atari env.game={game} purposes.select={select}"
            # Only Freeway's claim is a score, which needs the control.
            + " evaluate.baselines=[] evaluate.frames=0" * (game != "freeway"),
        )
        for game in PAPER_GAMES
        for select in ("smoothest", "as_published")
    ]


def explore() -> list[Run]:
    settings = [("montezuma_revenge", "2M", 0), ("montezuma_revenge", "2M", 0.25)]
    settings += [(game, "1M", 0) for game in ("venture", "hero", "pitfall", "ms_pacman")]
    return [
        (
            {"game": game, "sticky": str(sticky), "seed": seed},
            f"experiment=explore env.game={game} explore.frames={frames} env.sticky={sticky} seed={seed} {ONLY_COVERAGE}",
        )
        for game, frames, sticky in settings
        for seed in UNTUNED_SEEDS
    ]


def every_game() -> list[Run]:
    games = [game for game in roms.get_all_rom_ids() if ALEInterface.isSupportedROM(str(roms.get_rom_path(game)))]
    small = (
        "games=2 collect.rows=1k collect.frames=8k purposes.count=4 behavior.updates=100 behavior.frames=1k "
        "evaluate.baselines=[ez_greedy] evaluate.seeds=1 evaluate.frames=0 evaluate.starts=1 evaluate.horizon=10 "
        "evaluate.score_frames=100"
    )
    return [({"game": game}, f"env.game={game} {small}") for game in games]
