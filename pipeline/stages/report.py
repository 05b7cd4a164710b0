"""Report: one page that opens offline. Its figures are also saved under `figures/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import yaml
from matplotlib.figure import Figure

from ...models.features.maps import RamBits
from ...models.options import Eigenoptions, LookaheadOptions, TabularOptions
from ...models.purposes.base import Purposes
from ..artifacts import Footage, Training
from ..envs.annotations import ANNOTATIONS, Annotation
from ..envs.atari import Atari
from ..envs.maze import Maze
from ..evaluation.probes import Start, score
from ..plan import Plan
from ..progress import progress
from ..report import curves, maze_figures, screens
from ..report.html import Section, page
from ..report.style import data_url, png
from ..report.terminal import coverage_table, downstream_table, options_sentence
from ..rollout.trace import Trace
from ..rollout.workers import Workers
from ..store import files

RANKED_OPTIONS = 50


@dataclass(frozen=True)
class Report:
    workers: Workers
    plan: Plan
    collected: Trace
    purposes: Purposes
    options: Eigenoptions
    training: Training
    metrics: dict[str, Any]
    footage: Footage

    def render(self) -> bytes:
        config, metrics = self.plan.config, self.metrics
        summary = (
            f"Seed {config.seed}. "
            f"{len(self.options)} options ({config.behavior.kind}) on the {config.purposes.select} purposes, "
            f"{config.purposes.laplacian}. {options_sentence(metrics)}"
        )
        settings = Section("Settings", "The run's config.", code=yaml.safe_dump(self.plan.settings, sort_keys=False))
        parts = self._maze, self._downstream, self._coverage, self._rooms, self._options, self._footage, self._purposes
        sections = [section for part in parts for section in part()]
        return page(f"Eigenoptions on {self.plan.world.name}", summary, [*sections, settings])

    @property
    def _annotation(self) -> Annotation | None:
        return ANNOTATIONS.get(self.plan.world.name) if isinstance(self.plan.world, Atari) else None

    @property
    def _shown(self) -> list[dict[str, Any]]:
        return self.metrics["options"][: curves.SHOWN_OPTIONS]

    def _figure(self, title: str, text: str, figure: Figure, rows: list[dict[str, Any]] | None = None) -> Section:
        path = self.plan.path / "figures" / (re.sub(r"\W+", "_", title.lower()) + ".png")
        path.parent.mkdir(exist_ok=True)
        files.write(path, image := png(figure))
        return Section(title, text, rows or [], data_url(image))

    def _maze(self) -> Iterator[Section]:
        if not isinstance(world := self.plan.world, Maze):
            return
        own = {"vectors": self.purposes.potentials(np.arange(len(world.moves))).T, "options": self.options}
        variants = {f"Options with {label}": picture for label, picture in self.footage.studies.items()}
        for title, picture in ({"Eigenoptions": own} | variants).items():
            if isinstance(picture["options"], TabularOptions) and picture["vectors"].shape[1] == len(world.moves):
                figure = maze_figures.option_panels(world.layout.floor, **picture)
                yield self._figure(title, "Each eigenvector with its options. Terminal states are red.", figure)
        for name, (title, text, draw) in maze_figures.STUDY_FIGURES.items():
            if name in self.metrics:
                yield self._figure(title, text, draw(self.metrics[name]))

    def _downstream(self) -> Iterator[Section]:
        if agents := self.metrics.get("downstream"):
            text = "One DQN on the game's reward, with three ways to explore. The frames of discovery count."
            yield self._figure("Downstream", text, curves.downstream(agents), downstream_table(self.metrics))

    def _coverage(self) -> Iterator[Section]:
        text = (
            "Distinct cells at equal frames. In the whole run, the baselines also get the frames that collection "
            "and training took. Frozen is the saved options alone. ± is the standard deviation over evaluation "
            "seeds, and bands are their range."
        )
        yield self._figure("Coverage", text, curves.coverage(self.metrics), coverage_table(self.metrics))

    def _rooms(self) -> Iterator[Section]:
        if self.plan.config.cycles > 1 and (annotation := self._annotation):
            later, (cycles, stored) = self.training.experience, np.array(self.training.history["stored"]).T
            # Counted from the end, since `replay_steps` may have dropped the first rounds.
            bounds = (np.append(0, stored.cumsum()) - stored.sum() + len(later)).clip(0)
            rounds = [
                (later[first:end], cycle + 1) for (first, end), cycle in zip(pairwise(bounds), cycles, strict=True)
            ]
            text = "Every visit of the run in grey, and where options ended, cycle by cycle."
            yield self._figure("Rooms", text, screens.room_map(annotation, [(self.collected, 0), *rounds]))

    def _options(self) -> Iterator[Section]:
        metrics, settings = self.metrics, self.plan.config.evaluate
        text = (
            f"Each option runs from {len(self.footage.starts)} held-out states for at most {settings.horizon} steps. "
            "Its return is the change in its purpose, beside random play and the best constant action over that "
            "horizon. Shares are of the runs. The score is from one episode, with no-op where the option has ended."
        )
        yield Section("Options", text, [self._option_row(row) for row in metrics["options"]])
        if ranking := metrics.get("screening"):
            text = (
                f"All {len(ranking)} options ran for {settings.screen_steps} steps from the first start state. The "
                f"{len(metrics['options'])} that saw the most cells are measured above."
            )
            rows = [row | {"landmarks": ", ".join(row.get("landmarks", []))} for row in ranking[:RANKED_OPTIONS]]
            yield Section("Screening", text, rows)
            text = "The best measured option. Random directions, as many as the options, are picked in the same way."
            yield Section("Scores", text, [{"policy": k, "score": v} for k, v in metrics["scores"].items()])
        if (annotation := self._annotation) and annotation.x is None:
            index = int(np.argmax([score(episode) for episode in self.footage.episodes]))
            best = f"option {metrics['options'][index]['option']}, score {metrics['scores']['eigenoptions']:g}"
            episodes = {"random play": self.footage.random_episode, best: self.footage.episodes[index]}
            yield self._figure("Heights", "The player's height in one episode.", screens.heights(annotation, episodes))

    def _option_row(self, row: dict[str, Any]) -> dict[str, Any]:
        cells = {"option": row["option"], "purpose": f"{'+' if row['sign'] > 0 else '−'}e{row['purpose']}"}
        if isinstance(self.purposes.features, RamBits) and self.purposes.vectors is not None:
            cells["heaviest bytes"] = curves.heaviest_bytes(self.purposes.vectors[row["purpose"]])
        cells |= {"return": row["intrinsic_return"], "random": row["random_return"]}
        cells |= {"constant": row["constant_return"], "verdict": row.get("verdict")}
        cells |= {"length": row["length"]}
        for title, key in {"can start": "starts", "ends itself": "terminates", "reaches best": "reaches_best"}.items():
            cells[title] = None if row[key] is None else f"{row[key]:.0%}"
        landmarks = {"landmarks": ", ".join(row["landmarks"])} if "landmarks" in row else {}
        return cells | {"score": row["score"]} | landmarks

    def _footage(self) -> Iterator[Section]:
        world, footage, annotation = self.plan.world, self.footage, self._annotation
        # Look-ahead options end within a few steps, so the paper draws them as they play on. The cycle's options
        # are made for the long way from reset.
        plays_on = isinstance(world, Atari) and (
            isinstance(self.options, LookaheadOptions) or self.plan.config.cycles > 1
        )
        runs = (footage.episodes if plays_on else footage.runs)[: len(self._shown)]
        captions = [
            f"Option {row['option']}"
            + " (never starts)" * (not row["starts"] and not plays_on)
            + "".join(f", {mark}" for mark in row.get("landmarks", []))
            for row in self._shown
        ]
        if isinstance(world, Atari):
            tasks = [self._longest_run(trace) for trace in runs]
            films = progress("clips", len(tasks), "clips", self.workers.map(screens.film, tasks))
            cards = []
            for caption, trace, (clip, screen) in zip(captions, runs, films, strict=True):
                rooms, drawn = self.plan.parts.cell.rooms(self.plan.parts.cell.of(trace)), []
                # A journey through several rooms does not belong on one room's screen.
                if annotation and not (plays_on and rooms is not None and np.ptp(rooms)):
                    points = annotation.pixels(annotation.position(trace.states))
                    drawn.append(data_url(png(screens.paths(trace, points, screen))))
                cards.append((caption, [*drawn, data_url(clip, "gif")]))
            text = f"A clip of each option's {'episode' if plays_on else 'longest run'}."
            if annotation:
                text += " Beside it, where it goes (blue to purple as visits grow) and stops (red)."
            yield Section("Where the options go", text, cards=cards)
        elif runs[0].states.ndim == 2 and runs[0].states.shape[1] > 1:
            images = [[data_url(png(screens.paths(trace, trace.states[:, :2], None)))] for trace in runs]
            text = "Each option's runs in the first two dimensions of the observation. They end at the red dots."
            yield Section("Where the options go", text, cards=list(zip(captions, images, strict=True)))

    def _longest_run(self, runs: Trace) -> tuple[Start, list[int]]:
        index = int(np.bincount(runs.steps["game"]).argmax())
        actions = runs[runs.steps["game"] == index].transitions.action.tolist()
        route = [*map(np.ndarray.tolist, self.footage.starts), []][index]
        return Start(self.footage.start_seed, index, route), actions or [0]

    def _purposes(self) -> Iterator[Section]:
        purposes, history = self.purposes, self.training.history
        if purposes.spectrum is not None:
            yield self._figure("Spectrum", "The eigenvalues, and the purposes among them.", curves.spectrum(purposes))
        if isinstance(purposes.features, RamBits) and purposes.vectors is not None:
            figure = curves.byte_weights(purposes.vectors, sorted({row["purpose"] for row in self._shown}))
            yield self._figure("RAM bytes", "What each purpose weighs. RAM holds the score's digits too.", figure)
        if "loss" in history:
            yield self._figure(
                "Learning", "The same curves are in the run's tensorboard folder.", curves.learning(history)
            )
