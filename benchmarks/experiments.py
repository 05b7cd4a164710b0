"""The runs behind each table in runs/reference/. A run is its labels and its overrides."""

Run = tuple[dict[str, str | int], str]

PAPER_GAMES = "freeway", "montezuma_revenge", "ms_pacman"
UNTUNED_SEEDS = 11, 12, 13
NO_COVERAGE = "evaluate.baselines=[] evaluate.frames=0"


def freeway_scores() -> list[Run]:
    settings = {
        "combinatorial": "experiment=plain",
        "normalized": "experiment=plain purposes.laplacian=normalized",
        "default": "evaluate.score_frames=9000",
        "free jumps": "experiment=freeway_dqn",
    }
    only_score = f"{NO_COVERAGE} evaluate.starts=1 evaluate.horizon=1 until=evaluate"
    return [
        ({"setting": name, "seed": seed}, f"{setting} seed={seed} {only_score}")
        for name, setting in settings.items()
        for seed in UNTUNED_SEEDS
    ]


def paper_atari() -> list[Run]:
    return [
        (
            {"game": game, "select": select},
            f"experiment=paper_atari env.game={game} purposes.select={select}"
            # Only Freeway's claim is a score, which needs the control.
            + f" {NO_COVERAGE}" * (game != "freeway"),
        )
        for game in PAPER_GAMES
        for select in ("smoothest", "as_published")
    ]


def as_published() -> list[Run]:
    """The two ways in which the authors' code differs from their text, each alone. `paper_atari` has none, and both."""
    return [
        (
            {"select": select, "origin": origin},
            f"experiment=paper_atari purposes.select={select} behavior.origin={origin} {NO_COVERAGE} until=evaluate",
        )
        for select, origin in (("as_published", "present"), ("smoothest", "last_tried"))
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
    common = "env=gym evaluate.baselines=[ez_greedy] evaluate.seeds=1 evaluate.starts=1 until=evaluate"
    return [
        ({"id": name, "features": label, "seed": seed}, f"{common} env.id={name} seed={seed} {extra}")
        for name, label, extra in settings
        for seed in UNTUNED_SEEDS
    ]
