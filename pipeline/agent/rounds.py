"""The agent's loop: learn from all the play, play the best strategy, and explore from where it ends."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...models.agent.agent import Strategy
from ...models.agent.plan import Plan
from ...models.agent.trials import Candidate, contenders, shortlist
from ...models.options import NeuralOptions
from ..rollout.trace import GrowingTrace
from ..rollout.workers import Workers
from ..seeds import draw_seed, generator
from .episodes import Explorer, Outing, play
from .explorers import Exploration
from .learners import Learner

ROUNDS = 48  # a round takes about this share of the budget at most,
ROUND_STEPS = 6000  # and less in a long run: this many steps,
GROWTH = 0.04  # or this share of those so far
PLAYOFF = 0.05  # the share of the budget that is left for trials of the shortlist
RESTING = 4  # of so many episodes of the best strategy, one rests to the end
CHALLENGE = 4  # the learner that trails has one trial in so many rounds
FAR_BEHIND = 0.25  # a learner with less than this share of the leader's score gets less time
FORM = 2 * CHALLENGE  # rounds whose trials decide which learner leads


@dataclass
class Standing:
    """All that the loop carries from round to round, besides the play and the learners."""

    steps: int  # spent
    episode_steps: float  # the mean of the last round
    rounds: int = 0
    learning: bool = True
    candidates: list[Candidate] = field(default_factory=list)
    trials: list[tuple[int, int, float]] = field(default_factory=list)  # round, learner and score

    def forms(self, learners: int) -> np.ndarray:
        """The mean of each learner's recent trials."""
        recent = [(who, score) for number, who, score in self.trials if number >= self.rounds - FORM]
        return np.array(
            [np.mean([score for who, score in recent if who == each] or -np.inf) for each in range(learners)]
        )

    def leader(self, learners: int) -> int:
        """Ties go to the first."""
        return int(self.forms(learners).argmax())


class Entry(NamedTuple):
    """An episode of a round."""

    strategy: Strategy
    trial_of: Candidate | None
    explorer: Explorer | None = None
    epsilon: float = 0.0


@dataclass
class AgentLoop:
    workers: Workers
    learners: list[Learner]
    exploration: Exploration
    store: GrowingTrace
    budget: int  # steps
    longest: int  # steps of an episode
    games: int  # the fewest episodes in a round
    seed: int
    standing: Standing

    def rounds(self) -> Iterator[Standing]:
        standing, first = self.standing, (1 - PLAYOFF) * self.budget
        while standing.steps < self.budget:
            rng = generator(self.seed, "round", standing.rounds)
            size = min(self.budget / ROUNDS, max(ROUND_STEPS, GROWTH * standing.steps))
            fitting = (self.budget - standing.steps) / standing.episode_steps
            episodes = max(1, int(min(max(self.games, size / standing.episode_steps), fitting)))
            if standing.steps + episodes * standing.episode_steps < first and standing.learning:
                self._learning_round(episodes, standing.steps / first, rng)
            else:
                self._playoff_round(episodes, rng)
            standing.rounds += 1
            yield standing

    def _learning_round(self, episodes: int, progress: float, rng: np.random.Generator) -> None:
        standing, learners = self.standing, self.learners
        forms, leader = standing.forms(len(learners)), standing.leader(len(learners))
        for learner, form in zip(learners, forms, strict=True):
            learner.learn(self.store.trace, progress, rng, forms[leader] > 0 and form < FAR_BEHIND * forms[leader])
        playing = range(len(learners)) if standing.rounds % CHALLENGE == 0 else [leader]
        newest = {who: Candidate(self._strategy(learners[who].best()), []) for who in playing}
        explorer = self.exploration(self.store.trace.transitions, rng)
        entries, best = [Entry(each.strategy, each) for who, each in newest.items() if who != leader], newest[leader]
        for turn in range(episodes - len(entries)):
            if scouting := turn and learners[leader].scouting(rng):
                entries.append(Entry(self._strategy(scouting.guide), None, explorer, scouting.epsilon))
            elif best.strategy.afterwards != "rest":
                entries.append(Entry(best.strategy, best, explorer))
            else:
                # Where resting can cost points, a trial must rest, and so cannot go on to explore.
                entries.append(Entry(best.strategy, None, explorer) if turn % RESTING else Entry(best.strategy, best))
        self._play(entries, rng)
        standing.trials += [(standing.rounds, who, score) for who, each in newest.items() for score in each.scores]
        standing.candidates = shortlist([*standing.candidates, *newest.values()])

    def _playoff_round(self, episodes: int, rng: np.random.Generator) -> None:
        standing = self.standing
        if standing.learning:
            leader = self.learners[standing.leader(len(self.learners))]
            leader.learn(self.store.trace, 1.0, rng)
            standing.candidates.append(Candidate(self._strategy(leader.best()), []))
            standing.learning = False
        self._play([Entry(each.strategy, each) for each in contenders(standing.candidates, episodes)], rng)

    def _play(self, entries: list[Entry], rng: np.random.Generator) -> None:
        standing = self.standing
        limit = min(self.longest, (self.budget - standing.steps) // len(entries))
        outings = [Outing(each.strategy, draw_seed(rng), limit, each.explorer, each.epsilon) for each in entries]
        before = standing.steps
        for entry, outcome in zip(entries, self.workers.map(play, outings), strict=True):
            self.store.extend(outcome.trace)
            standing.steps += len(outcome.trace) - 1
            if entry.trial_of and (outcome.complete or limit == self.longest):
                entry.trial_of.scores.append(outcome.score)
        standing.episode_steps = (standing.steps - before) / len(entries)

    def _strategy(self, guide: Plan | NeuralOptions) -> Strategy:
        world = self.workers.world
        afterwards = "rest" if self.store.trace.notes["reward"].min() < 0 else "drift"
        return Strategy(guide, len(world.action_names), afterwards if world.has_ram else None)
