"""What are the options worth in score? One agent on the environment's own reward, with three ways to explore."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...models.agent.agent import Strategy
from ...models.agent.trials import champion
from ..agent import episodes, explorers
from ..agent.learners import Learner, NetworkLearner, PlanLearner
from ..agent.rounds import AgentLoop, Standing
from ..plan import Plan
from ..progress import progress
from ..rollout.trace import GrowingTrace, Trace
from ..rollout.workers import Workers
from ..seeds import derive_seed, generator
from ..store.checkpoint import Checkpoint
from ..store.contents import Contents

EPISODES_IN_AN_EARLY_TEST = 3


@dataclass(frozen=True)
class Downstream:
    workers: Workers
    plan: Plan
    contents: Contents
    seed: int

    def run(self, method: str, checkpoint: Checkpoint | None = None) -> tuple[dict[str, Any], Strategy]:
        """The metrics of one way to explore, and the strategy that it ends with."""
        settings, skip = self.plan.config.evaluate.downstream, self.plan.world.frame_skip
        network = NetworkLearner(
            self.plan.world, self.plan.config, self.contents.collected.transitions, generator(self.seed, "weights")
        )
        loop, curve = self._loop(method, network), []
        earlier = len(loop.store.trace)
        if checkpoint and (state := checkpoint.load()):
            loop.store.extend(state.pop("play"))
            loop.standing, curve = Standing(**state["standing"]), state["curve"]
            network.load_state(state["network"])
        marks = [loop.budget * test // settings.tests for test in range(1, settings.tests + 1)]

        with progress(f"downstream: {method}", loop.budget * skip, "frames") as bar:
            kept = _kept(loop.standing)
            for standing in loop.rounds():
                # The strategy from before this round has seen no frame beyond the marks that the round passed.
                while standing.steps > marks[len(curve)]:
                    scores = kept and self._test(kept, len(curve), min(EPISODES_IN_AN_EARLY_TEST, settings.episodes))
                    curve.append(float(np.mean(scores)) if scores else None)
                kept = _kept(standing)
                bar.update(standing.steps * skip - bar.n)
                if checkpoint and checkpoint.is_due():
                    state = {"standing": vars(standing), "curve": curve, "network": network.state()}
                    checkpoint.save(state | {"play": loop.store.trace[earlier:]})
        assert kept
        scores = self._test(kept, "final", settings.episodes)
        curve += [float(np.mean(scores))] * (len(marks) - len(curve))
        metrics = {"score": curve[-1], "frames": loop.standing.steps * skip, "episodes": scores, "plays_by": kept.kind}
        return metrics | {"curve": {"frames": [mark * skip for mark in marks], "score": curve}}, kept

    def _loop(self, method: str, network: Learner) -> AgentLoop:
        """Every agent starts from the collected play. Ours also pays for, and learns from, the rest of discovery."""
        config, world, collected = self.plan.config, self.plan.world, self.contents.collected
        actions, budget = len(world.action_names), config.evaluate.downstream.frames // world.frame_skip
        if method in explorers.CONTROLS:
            earlier, exploration = collected, explorers.control(method, actions)
        else:
            earlier = Trace.join([collected, self.contents.training.experience]).sort_by_game()
            exploration = explorers.with_options(self.plan.parts, config, self.contents)
        learners = [PlanLearner(collected.transitions, world.action_names), network] if world.has_ram else [network]
        steps = earlier.frames // world.frame_skip
        standing = Standing(steps, min(steps / (len(earlier) - steps), self._longest))
        store = GrowingTrace(earlier, int(1.1 * budget))
        return AgentLoop(
            self.workers, learners, exploration, store, budget, self._longest, config.games, self.seed, standing
        )

    def _test(self, strategy: Strategy, name: int | str, count: int) -> list[float]:
        """Fresh episodes, from which nothing is learned or chosen."""
        seeds = [derive_seed(self.seed, "test", name, index) for index in range(count)]
        return list(
            self.workers.map(episodes.fresh_score, [episodes.Outing(strategy, seed, self._longest) for seed in seeds])
        )

    @property
    def _longest(self) -> int:
        """The most steps of an episode. Outside Atari, an environment need not have a limit of its own."""
        config = self.plan.config
        frames = config.env.episode_frames if config.env.kind == "atari" else config.evaluate.score_frames
        return -(-frames // self.plan.world.frame_skip)


def _kept(standing: Standing) -> Strategy | None:
    return champion(standing.candidates) if standing.candidates else None
