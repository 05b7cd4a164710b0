"""Evaluate: coverage beside the baselines at equal frames, and what each option does."""

import logging
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...models.agent.agent import Strategy
from ...models.objectives import Objective
from ...models.options import Eigenoptions
from ...models.purposes.base import Purposes
from ..artifacts import Footage, Training
from ..envs.maze import Maze
from ..evaluation.coverage import FROZEN_GAMES, Playing, summarize
from ..evaluation.option_table import OptionTester
from ..evaluation.probes import score
from ..evaluation.verdicts import comparisons
from ..parts.assembly import CONTROLS, COUNTS, RANDOM_DIRECTIONS
from ..plan import Plan
from ..progress import progress
from ..rollout.stalls import option_explorer
from ..rollout.trace import VISIT, Trace
from ..rollout.workers import Workers
from ..seeds import derive_seed, draw_seed, generator
from ..store.folder import RunFolder
from ..store.pieces import Pieces
from .train import require_same_cell, train

log = logging.getLogger(__name__)

EIGENOPTIONS = "eigenoptions"


class Trained(NamedTuple):
    options: Eigenoptions
    training: Training
    purposes: Purposes
    objective: Objective


class Play(NamedTuple):
    """Some play from reset, whose coverage is counted."""

    method: str
    frames: int
    games: int
    seed: int


class Evaluation:
    def __init__(self, workers: Workers, plan: Plan, folder: RunFolder) -> None:
        self.workers, self.plan, self.folder, self.contents = workers, plan, folder, folder.contents
        self.config, self.parts, self.world = plan.config, plan.parts, plan.world
        self.seed = draw_seed(generator(self.config.seed, "evaluate"))
        self.pieces = Pieces(plan.path, plan.source, plan.shared)
        # What pieces depend on: any play and how it is counted, or also the options.
        settings, code = plan.settings, plan.code
        cell = self.config.evaluate.cell, code.get("evaluate.cell")
        self.play_key = self.seed, settings["env"], self.world.checksum, code.get("env.id"), cell
        self._begun: dict[Play, Playing] = {}

    @property
    def options_key(self) -> Any:
        return self.play_key, self.plan.hashes["train"], self.folder.checksums("train")

    def run(self) -> tuple[dict[str, Any], Footage]:
        collected, purposes, settings = self.contents.collected, self.contents.purposes, self.plan.settings["evaluate"]
        require_same_cell(self.contents.training, self.parts)
        metrics: dict[str, Any] = {
            "rows": None if purposes.rows is None else purposes.rows.shape[0],
            "rank": purposes.rank,
            "cell": self.parts.cell.name,
            "frames_not_played": 0 if self.parts.data.played else collected.frames,
            **self._coverage(),
        }
        sizes = [settings[key] for key in ("starts", "horizon", "score_frames", "detailed", "screen_steps")]
        screens_control = bool(settings["detailed"]) and RANDOM_DIRECTIONS in self.trained
        table, footage = self.pieces.get("options", (self.options_key, sizes, screens_control), self._option_table)
        metrics |= table
        if self.config.evaluate.downstream.frames:
            agents = {name: self.agent(name) for name in (EIGENOPTIONS, *self.config.evaluate.downstream.controls)}
            metrics["downstream"] = {name: numbers for name, (numbers, _) in agents.items()}
            footage = replace(footage, strategy=agents[EIGENOPTIONS][1])
        if self.config.evaluate.studies:
            key = self.options_key, [settings[key] for key in ("studies", "episodes", "trials", "tasks")]
            numbers, pictures = self.pieces.get("studies", key, self._studies)
            metrics, footage = metrics | numbers, replace(footage, studies=pictures)
        if self.pieces.reused:
            log.warning(f"Kept these parts of an earlier evaluation: {', '.join(dict.fromkeys(self.pieces.reused))}.")
        return metrics, footage

    @cached_property
    def trained(self) -> dict[str, Trained]:
        own = self.contents
        trained = {EIGENOPTIONS: Trained(own.options, own.training, own.purposes, own.objective)}
        return trained | {name: self._control(name) for name in self.config.evaluate.baselines if name in CONTROLS}

    def _control(self, name: str) -> Trained:
        """The same data, the same training and the same seeds, with other purposes."""
        collected, count, ours = self.contents.collected, self.contents.purposes.count, self.parts.discoverer
        parts = replace(self.parts, discoverer=ours.on_counts() if name == COUNTS else ours.control(count))

        def compute() -> list[Any]:
            purposes = parts.discoverer.discover(collected.transitions, generator(self.config.seed, name))
            earlier = self.plan.for_controls.shorter
            shorter = earlier and self.pieces.find("control", self._control_key(name, earlier))
            inputs = self.workers, parts, self.config, collected, purposes, self.folder.checkpoint("evaluate", name)
            return list(train(*inputs, shorter[1] if shorter else None, label=f"train {name}"))

        options, training = self.pieces.get("control", self._control_key(name), compute)

        def play() -> Any:
            return (Trace.join([collected, training.experience]) if self.config.cycles != 1 else collected).transitions

        purposes = parts.discoverer.revive(training.purposes, play)
        return Trained(parts.behavior.revive(options, lambda: purposes, play), training, purposes, training.objective)

    def _control_key(self, name: str, train_hash: str | None = None) -> Any:
        train_hash = train_hash or self.plan.for_controls.hashes["train"]
        return name, train_hash, self.folder.checksums("collect"), self.contents.purposes.count

    def play_ahead(self, spent: int) -> None:
        """Has the workers begin the baselines that need no training, for a run of `spent` frames.

        They would be idle while this process learns. The jobs of a sweep share that play instead.
        """
        if self.workers.count > 1 and not self.plan.shared:
            for name in self.parts.baselines:
                for play in (*self._earlier_plays(name, spent), *self._frozen_plays(name)):
                    if play not in self._begun and not self.pieces.has("coverage", self._key(play)):
                        self._begun[play] = self._begin(play)

    @cached_property
    def collected_frames(self) -> int:
        """A recording, or a maze's every move, was not walked by this run."""
        return self.contents.collected.frames if self.parts.data.played else 0

    def _coverage(self) -> dict[str, Any]:
        """Two views: the saved policies from reset, and the whole run with every frame that it played."""
        cell, ours, whole_run, frozen = self.parts.cell, self.contents.training, {}, {}
        first = cell.timeline(self.contents.collected) if self.parts.data.played else np.empty(0, VISIT)
        spent = self.collected_frames + int(ours.forgotten["frames"].sum()) + ours.experience.frames
        self.play_ahead(spent)
        for name in dict.fromkeys((EIGENOPTIONS, *self.config.evaluate.baselines)):
            training = self.trained[name].training if name in self.trained else None
            before, after = [] if training else self._earlier_plays(name, spent), self._frozen_plays(name)
            with progress(f"coverage: {name}", sum(play.frames for play in before + after), "frames") as bar:
                earlier, later = ([self._timeline(play, bar) for play in plays] for plays in (before, after))
            if training:
                earlier = [first, training.forgotten, cell.timeline(training.experience)]
            earlier, frames = earlier or [first], after[0].frames
            frozen[name] = summarize(cell, later, frames, with_pace=True)
            if self.config.cycles != 1:
                whole_run[name] = summarize(cell, [np.concatenate(earlier)], spent)
            else:
                whole_run[name] = summarize(cell, [np.concatenate([*earlier, each]) for each in later], spent + frames)
        return {
            "coverage": whole_run,
            "frozen_coverage": frozen,
            "comparisons": comparisons(whole_run, frozen, EIGENOPTIONS),
        }

    def _frozen_plays(self, name: str) -> list[Play]:
        settings, skip = self.config.evaluate, self.world.frame_skip
        seeds = [derive_seed(self.seed, "frozen", index) for index in range(settings.seeds)]
        return [Play(name, settings.frames // skip * skip, FROZEN_GAMES, seed) for seed in seeds]

    def _earlier_plays(self, name: str, spent: int) -> list[Play]:
        """A baseline's match for the run's frames. Like the cycle, it starts anew where a run was lengthened."""
        # Where collection is all that the run played, it is that baseline's own play too.
        if name == self.config.collect.policy and spent == self.collected_frames:
            return []
        skip, stops = self.world.frame_skip, self.config.explore.stops if self.config.cycles != 1 else ()
        lengths = np.diff([0, *(frames // skip * skip for frames, _ in stops), spent]).tolist()
        seeds = [derive_seed(self.seed, name, *[leg][: bool(leg)]) for leg in range(len(lengths))]
        return [Play(name, length, self.config.games, seed) for length, seed in zip(lengths, seeds, strict=True)]

    def _timeline(self, play: Play, bar: Any) -> np.ndarray:
        def compute() -> dict[str, np.ndarray]:
            return {"visits": (self._begun.pop(play, None) or self._begin(play)).timeline(self.parts.cell, bar)}

        return (self.pieces.get("coverage", self._key(play), compute) if play.frames else compute())["visits"]

    def _key(self, play: Play) -> Any:
        if play.method == EIGENOPTIONS:
            return self.options_key, play
        baseline = self.parts.baselines.get(play.method)
        return self.play_key, baseline.fingerprints if baseline else self._control_key(play.method), play

    def _begin(self, play: Play) -> Playing:
        actions, step_cost = len(self.world.action_names), self.world.frame_skip
        if baseline := self.parts.baselines.get(play.method):
            policy = baseline.policy
        else:
            options, _, purposes, objective = self.trained[play.method]
            policy = option_explorer(options, actions, self.config.explore, purposes, objective)
            step_cost *= actions + 1 if options.looks_ahead else 1
        return Playing(self.workers, policy, play.frames, play.games, play.seed, step_cost)

    def _option_table(self) -> list[Any]:
        contents, options = self.contents, self.contents.options
        tester = OptionTester.prepare(self.workers, self.parts, self.config, self.seed)
        chosen, ranking = tester.screen(options, "screening")
        states = [contents.collected.states, contents.training.experience.states]
        rows, runs, episodes = tester.measure(options, chosen, contents.purposes, contents.objective, states)
        # Picking the best of many options calls for more baselines than random play.
        simple = tester.play_episodes(tester.simple_policies()[: None if ranking else 1], "")
        names = ["random", *(f"hold {name}" for name in self.world.action_names)]
        scores = {EIGENOPTIONS: max(map(score, episodes))} | dict(zip(names, map(score, simple), strict=False))
        metrics: dict[str, Any] = {"options": rows, "scores": scores}
        if ranking:
            metrics["screening"] = ranking
            if RANDOM_DIRECTIONS in self.trained:
                control = self.trained[RANDOM_DIRECTIONS].options
                best, metrics["screening_random_directions"] = tester.screen(control, "screening the control")
                scores[RANDOM_DIRECTIONS] = max(map(score, tester.episodes(control, best, "control scores")))
        routes = [np.array(start.route, np.int16) for start in tester.starts]
        return [metrics, Footage(routes, self.seed, runs, episodes, simple[0], {})]

    def agent(self, method: str) -> tuple[dict[str, Any], Strategy]:
        """The downstream agent with one way to explore. A control does not depend on the options."""
        from ..evaluation.downstream import Downstream

        agent = Downstream(self.workers, self.plan, self.contents, derive_seed(self.seed, "downstream"))
        settings = self.config.evaluate
        start = self.options_key if method == EIGENOPTIONS else (self.play_key, self.plan.hashes["collect"])
        key = start, method, settings.score_frames, settings.downstream.model_dump(exclude={"controls"})
        return self.pieces.get("downstream", key, lambda: agent.run(method, self.folder.checkpoint("evaluate", method)))

    def _studies(self) -> list[Any]:
        from ..evaluation.maze_studies import run_studies

        assert isinstance(self.world, Maze)
        return list(
            run_studies(self.world, self.parts, self.contents.options, self.config, generator(self.seed, "studies"))
        )
