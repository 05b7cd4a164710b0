"""The runs behind each table in runs/reference/. A run is its labels and its overrides."""

Run = tuple[dict[str, str | int], str]

PAPER_GAMES = "freeway", "montezuma_revenge", "ms_pacman"
UNTUNED_SEEDS = 11, 12, 13
# Coverage of the whole run is all that these tables read.
EXPLORE = "experiment=explore evaluate.frames=0 evaluate.starts=1 evaluate.horizon=1 evaluate.score_frames=4"


def freeway_scores() -> list[Run]:
    return [
        (
            {"laplacian": laplacian, "seed": seed},
            f"experiment=plain purposes.laplacian={laplacian} seed={seed} evaluate.baselines=[] evaluate.frames=0",
        )
        for laplacian, seeds in (("combinatorial", UNTUNED_SEEDS), ("normalized", UNTUNED_SEEDS[:2]))
        for seed in seeds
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


def as_published() -> list[Run]:
    """The two ways in which the authors' code differs from their text, one at a time."""
    return [
        (
            {"select": select, "origin": origin},
            f"experiment=paper_atari purposes.select={select} behavior.origin={origin} evaluate.baselines=[] "
            "evaluate.frames=0",
        )
        for select in ("as_published", "smoothest")
        for origin in ("present", "last_tried")
    ]


def explore() -> list[Run]:
    settings = [("montezuma_revenge", "2M", 0), ("montezuma_revenge", "2M", 0.25)]
    settings += [(game, "1M", 0) for game in ("venture", "hero", "pitfall", "ms_pacman")]
    return [
        (
            {"game": game, "sticky": str(sticky), "seed": seed},
            f"{EXPLORE} env.game={game} explore.frames={frames} env.sticky={sticky} seed={seed} evaluate.baselines="
            + f"[ez_greedy{',random_directions' * (not sticky)}{',random' * (not sticky and seed == 11)}]",
        )
        for seed in UNTUNED_SEEDS
        for game, frames, sticky in settings
    ]


def explore_long() -> list[Run]:
    return [
        (
            {"cycles": cycles, "seed": 11},
            f"{EXPLORE} explore.frames={size} cycles={cycles} seed=11 evaluate.baselines=[]",
        )
        for size, cycles in (("10M", 200), ("20M", 80))
    ]


def ablations() -> list[Run]:
    """Parts that matter only past the first six rooms get 2M frames, as in `explore`. The others get half."""
    half = "explore.frames=1M cycles=40"
    variants = {
        "whole method": half,
        "no lives counter": f"{half} behavior.lives=false",
        "score bytes masked": f"{half} purposes.ignore_bytes=[19,20,21]",
        "no motion bytes": f"{half} behavior.motion=false",
        "no context bytes": f"{half} features.context=false",
        "no rarity weights": f"{half} purposes.rarity=null purposes.signs=both purposes.count=4",
        "no routes": "behavior.routes=false",
        "no momentum": "explore.momentum=0",
        "rarity alone": "purposes.count=1",
    }
    return [
        ({"variant": variant, "seed": 11}, f"{EXPLORE} seed=11 evaluate.baselines=[] {change}")
        for variant, change in variants.items()
    ]


def gym() -> list[Run]:
    cycles = (
        "features=proto_values purposes.count=4 cycles=5 collect.frames=10k explore.frames=150k behavior.updates=2k"
    )
    settings = [
        ("MountainCar-v0", "observation", "evaluate.baselines=[ez_greedy,random_directions]"),
        ("MountainCar-v0", "proto-value functions, 5 cycles", cycles),
        ("Acrobot-v1", "observation", ""),
        ("FrozenLake8x8-v1", "one-hot", "behavior=value_iteration"),
        ("Taxi-v4", "one-hot", "behavior=value_iteration"),
    ]
    common = "env=gym evaluate.baselines=[ez_greedy] evaluate.seeds=1 evaluate.starts=4"
    return [
        ({"id": name, "features": label, "seed": seed}, f"{common} env.id={name} seed={seed} {extra}")
        for seed in UNTUNED_SEEDS
        for name, label, extra in settings[: None if seed == 11 else 1]
    ]
