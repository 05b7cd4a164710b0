"""Settings that cannot work together, found before any long work."""

from ..conf.schema import AtariConfig, Config, DQNConfig, ValueIterationConfig
from ..models.errors import InputError
from ..models.features.maps import OneHot
from .envs.base import World
from .envs.maze import Maze
from .envs.paper import PAPER_GAMES
from .evaluation.baselines import RANDOM_DIRECTIONS, baseline_policy
from .memory import RAM_BITS, require_memory

DQN_STATES = 20_000  # most one-hot inputs of a network
DIFFUSION_STATES = 250_000
STUDY_STATES = 10_000


def check(config: Config, world: World) -> None:
    for broken, message in _rules(config, world):
        if broken:
            raise InputError(message)
    for name in set(config.evaluate.baselines) - {RANDOM_DIRECTIONS}:
        baseline_policy(name, len(world.action_names))
    if config.device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise InputError("device=cuda, but torch finds no CUDA device. Use device=cpu or auto.")
    require_memory(config, world)


def _rules(config: Config, world: World) -> list[tuple[bool, str]]:
    env, features, behavior, purposes = config.env, config.features.kind, config.behavior.kind, config.purposes
    atari, maze, skip = isinstance(env, AtariConfig), env.kind == "maze", world.frame_skip
    bits = atari and features == "native"
    states = world.features.size if isinstance(world.features, OneHot) else 0
    tabular = features == "cells" or (features == "native" and states > 0)
    studies = set(config.evaluate.studies)
    as_in_paper = isinstance(env, AtariConfig) and env.game in PAPER_GAMES and (skip, env.sticky) == (1, 0)
    training_frames = config.behavior.frames if isinstance(config.behavior, DQNConfig) else 0
    discovery_frames = config.explore.frames if config.cycles > 1 else config.collect.frames + training_frames
    return [
        (
            bits and (purposes.count or 0) > RAM_BITS,
            f"purposes.count={purposes.count} is more than the rank of T, which is at most {RAM_BITS}.",
        ),
        (config.collect.frames < skip, f"collect.frames={config.collect.frames} is less than one step."),
        (config.evaluate.score_frames < skip, "evaluate.score_frames is less than one step."),
        (config.collect.policy == "exhaustive" and not maze, "collect.policy=exhaustive needs env=maze."),
        (
            config.collect.policy == "paper_starts" and not as_in_paper,
            f"The paper's start states are for {', '.join(PAPER_GAMES)}, with env.frame_skip=1 and env.sticky=0.",
        ),
        (features == "cells" and not atari, "features=cells finds cells in Atari RAM; it needs env=atari."),
        (
            features == "proto_values" and (atari or states > 0),
            "features=proto_values is for continuous observations; discrete ones already give exact purposes.",
        ),
        (bool(purposes.ignore_bytes) and not atari, "purposes.ignore_bytes needs env=atari."),
        (behavior == "lookahead" and not bits, "behavior=lookahead needs env=atari and its RAM bits."),
        (behavior == "lookahead" and config.cycles > 1, "behavior=lookahead restores the emulator; use cycles=1."),
        (purposes.select == "as_published" and not bits, "purposes.select=as_published needs Atari's RAM bits."),
        (
            behavior == "value_iteration" and not tabular,
            "behavior=value_iteration needs one-hot features: discrete observations, or features=cells on Atari.",
        ),
        (
            behavior == "dqn" and states > DQN_STATES,
            f"behavior=dqn takes at most {DQN_STATES:,} discrete states; use behavior=value_iteration.",
        ),
        (
            purposes.signs == "fewer_terminal" and behavior != "value_iteration",
            "purposes.signs=fewer_terminal counts terminal states, which needs behavior=value_iteration.",
        ),
        (
            purposes.rarity is not None
            and not (tabular and purposes.count and (purposes.signs, purposes.laplacian) == ("positive", "normalized")),
            "purposes.rarity needs one-hot features, a count, purposes.signs=positive and the normalized Laplacian.",
        ),
        (
            isinstance(config.behavior, ValueIterationConfig)
            and (config.behavior.motion or config.behavior.routes)
            and (features != "cells" or purposes.signs == "fewer_terminal"),
            "behavior.motion and behavior.routes need features=cells, and purposes.signs=both or positive.",
        ),
        (purposes.count is None and config.cycles > 1, "With cycles > 1, purposes.count must be a number."),
        (
            config.cycles > 1 and config.collect.policy == "exhaustive",
            "cycles > 1 explores from the start state; use collect.policy=random.",
        ),
        (
            config.cycles > 1 and config.collect.frames >= config.explore.frames,
            f"explore.frames={config.explore.frames} must be more than collect.frames={config.collect.frames}, "
            "which it includes.",
        ),
        (
            bool(config.evaluate.studies) and not (maze and tabular and behavior == "value_iteration"),
            "evaluate.studies need env=maze and behavior=value_iteration; set evaluate.studies=[] for others.",
        ),
        (
            bool({"q_learning", "proto_values"} & studies) and isinstance(world, Maze) and world.layout.goal is None,
            f"The q_learning and proto_values studies need a goal, and {world.name} has no G.",
        ),
        (
            "diffusion_time" in studies and states > DIFFUSION_STATES,
            f"Diffusion time is limited to {DIFFUSION_STATES:,} states; set evaluate.studies=[] for this maze.",
        ),
        (
            bool(studies - {"diffusion_time"}) and states > STUDY_STATES,
            f"Studies other than diffusion_time are limited to {STUDY_STATES:,} states.",
        ),
        (
            0 < config.evaluate.downstream.frames <= discovery_frames,
            f"evaluate.downstream.frames must be more than the {discovery_frames:,} that discovery may take.",
        ),
        (
            config.evaluate.downstream.frames > 0 and (behavior == "lookahead" or states > DQN_STATES),
            f"evaluate.downstream needs options that act without look-ahead, and at most {DQN_STATES:,} states.",
        ),
        (
            config.evaluate.downstream.frames > 0 and config.replay_steps is not None,
            "evaluate.downstream learns from all the play that it pays for; use replay_steps=null.",
        ),
        (
            config.objective is not None and config.until not in ("evaluate", "report"),
            "objective is a metric, so it needs until=evaluate or until=report.",
        ),
    ]
