"""Checks the yardstick: whether positions are found rightly, and whether pace ranks simple policies as it should.

Rewrites positions.csv and soundness.csv in runs/reference/.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import tables
from ale_py import ALEInterface, roms
from tables import Row

from eigenoptions.models.pace import pace
from eigenoptions.pipeline.envs.annotations import ANNOTATIONS
from eigenoptions.pipeline.envs.atari import Atari
from eigenoptions.pipeline.envs.survey import position_in

SURVEY_SEEDS = (0, 2, 3)  # runs use 0. The finder was tuned on 0 and 1
SEEDS, STEPS = 3, 1800
TRIP_STEPS = 30
SAME_COORDINATE = 0.9  # correlation


def play(game: str, policy: str, seed: int) -> np.ndarray:
    """The RAM after each step, with the default frame skip and sticky actions."""
    world, rng = Atari(game, frame_skip=4, sticky=0.25, episode_frames=108_000), np.random.default_rng(seed)
    actions = rng.integers(len(world.action_names), size=STEPS) * (policy != "still")
    if policy == "ez_greedy":
        actions = np.repeat(actions, rng.zipf(2, STEPS).clip(max=STEPS))[:STEPS]
    (playing := world.make_game()).reset(seed)
    states = []
    for action in actions:
        playing.step(int(action))
        states.append(playing.obs)
        if playing.terminated:
            playing.reset(int(rng.integers(2**31)))
    return np.array(states)


def positions() -> Iterator[Row]:
    for game, annotation in ANNOTATIONS.items():
        states = np.concatenate([play(game, "ez_greedy", seed) for seed in range(SEEDS)])
        states = states[annotation.in_play(states)]
        truth = annotation.on_screen(states)
        for seed in SURVEY_SEEDS:
            found, row, right = position_in(game, seed), {"game": game, "survey seed": seed}, True
            for axis, (name, known, guess) in enumerate([("x", annotation.x, found.x), ("y", annotation.y, found.y)]):
                both = guess and known is not None
                correlation = abs(np.corrcoef(truth[:, axis], guess.read(states))[0, 1]) if guess and both else None
                address = guess.address if guess else None
                right &= address == known or (correlation or 0) >= SAME_COORDINATE
                row |= {name: known, f"found {name}": address, f"correlation of {name}": correlation}
            error = np.linalg.norm(found.on_screen(states) - truth, axis=1) if found.usual_place else None
            yield row | {"right": right, "median error in pixels": error if error is None else np.median(error)}


def soundness() -> Iterator[Row]:
    for game in roms.get_all_rom_ids():
        if not ALEInterface.isSupportedROM(str(roms.get_rom_path(game))):
            continue
        source = ANNOTATIONS.get(game) or position_in(game)
        row: Row = {"game": game, "position": "annotated" if game in ANNOTATIONS else "found"}
        for policy in ("still", "random", "ez_greedy"):
            plays = [play(game, policy, seed) for seed in range(1 if policy == "still" else SEEDS)]
            paces = [pace(cells(game, states)) for states in plays]
            trips = [np.abs(path[TRIP_STEPS:] - path[:-TRIP_STEPS]).sum(axis=1) for path in map(source.position, plays)]
            row |= {f"pace, {policy}": np.mean(paces), f"trip, {policy}": np.mean(trips)}
            if policy != "still":
                row[f"standard error, {policy}"] = np.std(paces, ddof=1) / np.sqrt(SEEDS)
        yield row


def cells(game: str, states: np.ndarray) -> np.ndarray:
    if game in ANNOTATIONS:
        return np.array([ANNOTATIONS[game].cell(ram.tobytes()) for ram in states])
    return position_in(game).cell(states)


if __name__ == "__main__":
    checks = {"positions": positions, "soundness": soundness}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=checks, default=list(checks))
    for name in parser.parse_args().only:
        tables.write(tables.TABLES / f"{name}.csv", list(checks[name]()))
