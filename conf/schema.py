"""Types and limits of every setting. The defaults, and what each setting means, are in the YAML files."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr


def _expand_suffix(value: Any) -> Any:
    """Reads counts as people type them: 25k, 1.5M. Pydantic reads 1e6 and 25_000."""
    if isinstance(value, bool):
        raise ValueError("expected a number")
    if isinstance(value, str) and (match := re.fullmatch(r"(-?[\d_.]+)([km])", value.lower())):
        return round(float(match[1]) * {"k": 1e3, "m": 1e6}[match[2]], 6)
    return value


Natural = Annotated[int, BeforeValidator(_expand_suffix), Field(ge=0)]
Count = Annotated[int, BeforeValidator(_expand_suffix), Field(ge=1)]
Probability = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]

Stage = Literal["collect", "discover", "train", "evaluate", "report"]
Study = Literal["diffusion_time", "q_learning", "q_learning_tasks", "discount", "laplacian", "sampling", "proto_values"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class AtariConfig(Section):
    kind: Literal["atari"]
    game: str
    frame_skip: Annotated[Count, Field(le=1000)]
    sticky: Fraction
    episode_frames: Count


class MazeConfig(Section):
    kind: Literal["maze"]
    layout: str
    episode_steps: Count


class GymConfig(Section):
    kind: Literal["gym"]
    id: str
    kwargs: dict[str, Any]
    episode_steps: Count | None


class NativeFeatures(Section):
    kind: Literal["native"]


class CellFeatures(Section):
    kind: Literal["cells"]
    width: Annotated[Count, Field(le=128)]
    context: bool
    progress: bool


class ProtoValueFeatures(Section):
    kind: Literal["proto_values"]
    functions: Count
    graph: Literal["knn", "radius"]
    neighbors: Count
    radius: Positive
    samples: Count


class CustomFeatures(Section):
    model_config = ConfigDict(extra="allow")
    kind: Literal["custom"]


class CollectConfig(Section):
    policy: str
    data: str | None
    rows: Count | None
    frames: Count


class PurposesConfig(Section):
    count: Annotated[Count | None, BeforeValidator(lambda value: None if value == "all" else value)]
    at_most: Count | None
    laplacian: Literal["combinatorial", "normalized"]
    steered: bool
    select: str
    kwargs: dict[str, Any]
    vectors: str | None
    signs: Literal["both", "positive", "fewer_terminal"]
    rarity: NonNegative | None
    ignore_bytes: tuple[Annotated[int, Field(ge=0, le=127)], ...]


class LearnerConfig(Section):
    discount: Fraction
    hidden: Annotated[tuple[Count, ...], Field(min_length=1)]
    updates: Count
    batch_size: Count
    learning_rate: Positive
    target_rate: Annotated[float, Field(gt=0, le=1)]
    frames: Natural
    threads: Count


class DQNConfig(LearnerConfig):
    kind: Literal["dqn"]
    lives: bool
    free_jumps: bool
    step_cost: NonNegative
    shared_trunk: bool
    network: str | None


class DownstreamConfig(LearnerConfig):
    tests: Count
    episodes: Count
    controls: tuple[Literal["epsilon_greedy", "ez_greedy"], ...]


class LookaheadConfig(Section):
    kind: Literal["lookahead"]
    origin: Literal["present", "last_tried"] | None


class CustomBehavior(Section):
    model_config = ConfigDict(extra="allow")
    kind: Literal["custom"]


class ValueIterationConfig(Section):
    kind: Literal["value_iteration"]
    discount: Fraction
    lives: bool
    motion: bool
    contexts: bool
    timing: bool
    least_chance: Fraction
    tolerance: Annotated[float, Field(ge=1e-14)]


class ExploreConfig(Section):
    frames: Count
    cycle_frames: Count
    stops: tuple[tuple[Count, Count | None], ...]
    epsilon: Probability
    option_steps: Count
    greed: NonNegative
    momentum: Probability
    patience: Count | None
    stall: Count | None
    wander_steps: Natural


class EvaluateConfig(Section):
    baselines: tuple[str, ...]
    cell: str | None
    seeds: Annotated[Count, Field(le=1000)]
    frames: Natural
    starts: Count
    horizon: Count
    score_frames: Count
    detailed: Count | None
    screen_steps: Count
    studies: tuple[Study, ...]
    episodes: Count
    trials: Annotated[Count, Field(ge=2)]
    tasks: Annotated[Count, Field(ge=2)]
    downstream: DownstreamConfig


class ReportConfig(Section):
    format: Literal["png", "pdf"]


EnvConfig = AtariConfig | MazeConfig | GymConfig
FeaturesConfig = NativeFeatures | CellFeatures | ProtoValueFeatures | CustomFeatures
BehaviorConfig = DQNConfig | LookaheadConfig | ValueIterationConfig | CustomBehavior


class Config(Section):
    seed: Natural
    name: Annotated[str, Field(min_length=1, max_length=100)] | None
    run_dir: str | None
    start_from: str | None
    until: Stage
    workers: Count | None
    device: Literal["auto", "cpu", "cuda"]
    games: Annotated[Count, Field(le=4096)]
    cycles: Count | None
    replay_steps: Count | None
    checkpoint_seconds: NonNegative
    objective: str | None
    env: EnvConfig = Field(discriminator="kind")
    features: FeaturesConfig = Field(discriminator="kind")
    collect: CollectConfig
    purposes: PurposesConfig
    behavior: BehaviorConfig = Field(discriminator="kind")
    explore: ExploreConfig
    evaluate: EvaluateConfig
    report: ReportConfig

    _given: frozenset[str] = PrivateAttr(frozenset())

    def gives(self, key: str) -> bool:
        """Whether the user set this dotted key, a key inside it, or the arguments that hold it."""
        whole = (given for given in self._given if "." in given)
        return any(f"{given}.".startswith(f"{key}.") for given in self._given) or any(
            key.startswith(f"{given}.") for given in whole
        )
