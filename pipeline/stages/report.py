"""Report: one page that opens offline. Its figures are also saved under `figures/`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml
from matplotlib.figure import Figure

from ...models.features.maps import RamBits
from ...models.options import Eigenoptions, TabularOptions
from ...models.purposes.base import Purposes
from ..artifacts import Footage, Training
from ..envs.annotations import ANNOTATIONS, Annotation
from ..envs.atari import Atari
from ..envs.maze import Maze
from ..evaluation.probes import score
from ..plan import Plan
from ..report import curves, maze_figures, scores, screens
from ..report.cards import MOST_CARDS, Cards, purpose_name
from ..report.export import figure_files
from ..report.html import Section, page
from ..report.scenes import scene_of
from ..report.style import data_url, png
from ..report.terminal import coverage_table, downstream_table, options_sentence
from ..report.verdict import MEASURES, OURS, Verdict
from ..rollout.trace import Trace
from ..rollout.workers import Workers
from ..store import files

RANKED_OPTIONS = 50
PHONE_INCHES = 7.5  # the widest figure that can be read at a phone's width
SHARES = {"can start": "starts", "ends itself": "terminates", "reaches best": "reaches_best", "dies": "loses_life"}
CELLS = {
    "annotated position": "A cell is a small patch of the screen that the player is in, by the game's annotation.",
    "state": "A cell is a state.",
    "grid cell": "A cell is a box in a grid over the observations.",
    "agent position": "A cell is a square that the agent is in.",
    "found position": "A cell is a small patch of the screen that the player is in. The game has no annotation, so "
    "his position was found from separate play, and may be wrong: compare the maps with the clips.",
}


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
        config, verdict = self.plan.config, Verdict(self.metrics, self.plan.config.cycles)
        parts = self._downstream, self._rooms, self._maze, self._cards, self._coverage, self._options, self._purposes
        sections = [self._verdict(verdict), *(section for part in parts for section in part())]
        text = f"Seed {config.seed}, {len(self.options)} options, behavior {config.behavior.kind}."
        sections.append(Section("Settings", text, code=yaml.safe_dump(self.plan.settings, sort_keys=False)))
        title = f"{config.name or 'Eigenoptions'} on {self.plan.world.name}"
        return page(title, verdict.sentence, sections)

    @property
    def _annotation(self) -> Annotation | None:
        return ANNOTATIONS.get(self.plan.world.name) if isinstance(self.plan.world, Atari) else None

    @property
    def _shown(self) -> list[dict[str, Any]]:
        return self.metrics["options"][: curves.SHOWN_OPTIONS]

    def _save(self, title: str, figure: Figure) -> str:
        """Writes a figure's files, and gives its picture as an address for the page."""
        contents = {".png": png(figure)}
        if self.plan.config.report.format != "png":
            contents |= figure_files(figure, self.plan.config.report.format)
        (folder := self.plan.path / "figures").mkdir(exist_ok=True)
        for suffix, content in contents.items():
            files.write(folder / (re.sub(r"\W+", "_", title.lower()) + suffix), content)
        return data_url(contents[".png"])

    def _figure(self, title: str, text: str, figure: Figure, rows: list[dict[str, Any]] | None = None) -> Section:
        return Section(title, text, rows or [], self._save(title, figure), wide=figure.get_figwidth() > PHONE_INCHES)

    def _verdict(self, verdict: Verdict) -> Section:
        measure, cell = verdict.measures[0], self.metrics.get("cell")
        frozen, whole = (self.metrics[view][OURS] for view in ("frozen_coverage", "coverage"))
        if measure == "pace":
            label = f"pace: cells in {frozen['pace_frames']:,} frames"
            text = f"Pace is the number of distinct cells that a policy sees in {frozen['pace_frames']:,} frames."
        else:
            label = f"cells in {(whole if measure == 'cells' else frozen)['frames']:,} frames"
            text = "Each method gets the same number of frames."
        if cell:
            text += f" {CELLS.get(cell, f'A cell is a value of {cell}.')}"
        values = verdict.values(measure)
        text += " Dots are evaluation seeds; they share one training." * (len(values[OURS]) > 1)
        rows = [row for row in verdict.rows if row.pop("measure") == MEASURES[measure][2]]
        return Section(
            "",
            f"{verdict.caveat} {text}".strip(),
            rows,
            self._save("verdict", curves.standings(values, label)),
            beside=True,
        )

    def _cards(self) -> Iterator[Section]:
        world, rows, config = self.plan.world, self.metrics["options"], self.plan.config
        # Look-ahead options end within a few steps, so the paper draws them as they play on. The cycle's options
        # are made for the long way from reset.
        whole_episode = world.has_ram and (self.options.looks_ahead or config.cycles != 1)
        scene = scene_of(world, self.collected)
        cards = Cards(self.workers, rows, self.footage, self.purposes, scene, whole_episode, self._save)
        if whole_episode:
            text = "Each option plays an episode from reset, with no-op where it has ended."
            text += " Its travel is that of its last life."
        else:
            text = (
                f"Each option runs from {len(self.footage.starts)} states of separate random play, for at most "
                f"{config.evaluate.horizon} steps. Distances and lengths are medians."
            )
        if scene and not all(scene.free) and not whole_episode:
            text += " The player moves along one line, so the map draws the runs side by side."
        if scene and scene.room is not None:
            text += f" The map shows the room in which {'it ends' if whole_episode else 'most runs end'}."
        if scene and scene.floor is not None and not isinstance(world, Maze):
            text += " Light squares are those that collection visited."
        if len(rows) > MOST_CARDS:
            text += f" These are the first {MOST_CARDS}; the table of options has all {len(rows)}."
        yield Section("What the options do", f"{options_sentence(self.metrics)} {text}", groups=cards.groups())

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
            others = scores.published(self.plan.settings["env"])
            figure = scores.score_curves(agents, others)
            yield self._figure("Downstream", scores.caption(others), figure, downstream_table(self.metrics))

    def _coverage(self) -> Iterator[Section]:
        text = (
            "Distinct cells at equal frames. In the whole run, the baselines also get the frames that collection "
            "and training took. Frozen is the saved options alone. ± is the standard deviation over evaluation "
            "seeds, and bands are their range."
        )
        yield self._figure("Coverage", text, curves.coverage(self.metrics), coverage_table(self.metrics))
        if rows := Verdict(self.metrics, self.plan.config.cycles).rows:
            text = "The options over each baseline. The verdict is level where the interval includes 1."
            yield Section("Ratios", text, rows)

    def _rooms(self) -> Iterator[Section]:
        if self.plan.config.cycles != 1 and (annotation := self._annotation):
            text = "Every visit of the run in grey, and where options ended, cycle by cycle."
            yield self._figure("Rooms", text, screens.room_map(annotation, self.collected, self.training))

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
        cells = {"option": row["option"], "purpose": purpose_name(row)}
        cells |= {"return": row["intrinsic_return"], "random": row["random_return"]}
        cells |= {"constant": row["constant_return"], "verdict": row.get("verdict")}
        cells |= {"length": row["length"]}
        for title, key in SHARES.items():
            cells[title] = None if row.get(key) is None else f"{row[key]:.0%}"
        landmarks = {"landmarks": ", ".join(row["landmarks"])} if "landmarks" in row else {}
        return cells | {"score": row["score"]} | landmarks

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
