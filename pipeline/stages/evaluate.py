"""Evaluate: coverage beside the baselines at equal frames, and what each option does."""

import logging
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ...models.agent.agent import Strategy
from ...models.objectives import Objective
from ...models.options import Eigenoptions
from ...models.purposes.base import Purposes
from ..artifacts import Footage, Training
from ..envs.maze import Maze
from ..evaluation.coverage import FROZEN_GAMES, play_frames, summarize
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

        def key(train_hash: str | None) -> Any:
            return name, train_hash, self.folder.checksums("collect"), count

        def compute() -> list[Any]:
            purposes = parts.discoverer.discover(collected.transitions, generator(self.config.seed, name))
            shorter = self.plan.shorter and self.pieces.find("control", key(self.plan.shorter))
            inputs = self.workers, parts, self.config, collected, purposes, self.folder.checkpoint("evaluate", name)
            return list(train(*inputs, shorter[1] if shorter else None, label=f"train {name}"))

        options, training = self.pieces.get("control", key(self.plan.hashes["train"]), compute)

        def play() -> Any:
            return (Trace.join([collected, training.experience]) if self.config.cycles != 1 else collected).transitions

        purposes = parts.discoverer.revive(training.purposes, play)
        return Trained(parts.behavior.revive(options, lambda: purposes, play), training, purposes, training.objective)

    def _coverage(self) -> dict[str, Any]:
        """Two views: the saved policies from reset, and the whole run with every frame that it played."""
        cell, settings, skip = self.parts.cell, self.config.evaluate, self.world.frame_skip
        # A recording, or a maze's every move, was not walked by this run.
        first = cell.timeline(self.contents.collected) if self.parts.data.played else np.empty(0, VISIT)
        ours = self.contents.training
        spent = int(first["frames"].sum() + ours.forgotten["frames"].sum()) + ours.experience.frames
        frames, whole_run, frozen, trained = settings.frames // skip * skip, {}, {}, self.trained
        # Where collection is all that the run played, it is that baseline's own play too.
        collector = self.config.collect.policy if len(first) and spent == first["frames"].sum() else None
        for name in dict.fromkeys((EIGENOPTIONS, *settings.baselines)):
            total = settings.seeds * frames + spent * (name not in (*trained, collector))
            with progress(f"coverage: {name}", total, "frames") as bar:
                play = partial(self._play, name, bar)
                if name in trained:
                    training = trained[name].training
                    earlier = [first, training.forgotten, cell.timeline(training.experience)]
                elif name == collector:
                    earlier = [first]
                else:
                    earlier = [play(length, self.config.games, seed) for length, seed in self._legs(name, spent)]
                later = [play(frames, FROZEN_GAMES, derive_seed(self.seed, "frozen", i)) for i in range(settings.seeds)]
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

    def _legs(self, name: str, spent: int) -> list[tuple[int, int]]:
        """A baseline's frames and seeds. Like the cycle, it starts new episodes where a run was lengthened."""
        skip, stops = self.world.frame_skip, self.config.explore.stops if self.config.cycles != 1 else ()
        lengths = np.diff([0, *(frames // skip * skip for frames, _ in stops), spent]).tolist()
        return [(length, derive_seed(self.seed, name, *[leg][: bool(leg)])) for leg, length in enumerate(lengths)]

    def _play(self, name: str, bar: Any, frames: int, games: int, seed: int) -> np.ndarray:
        actions, step_cost = len(self.world.action_names), self.world.frame_skip
        if name in self.trained:
            (options, _, purposes, objective), key = self.trained[name], self.options_key
            policy = option_explorer(options, actions, self.config.explore, purposes, objective)
            step_cost *= actions + 1 if options.looks_ahead else 1
        else:
            baseline = self.parts.baselines[name]
            policy, key = baseline.policy, (self.play_key, baseline.fingerprints)
        compute = partial(play_frames, self.workers, self.parts.cell, policy, frames, games, seed, step_cost, bar)
        if not frames:
            return compute()
        return self.pieces.get("coverage", (key, name, frames, games, seed), lambda: {"visits": compute()})["visits"]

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
