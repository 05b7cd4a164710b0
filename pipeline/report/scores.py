"""The agent's score against frames, beside its controls and published figures."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from .style import METHOD_COLOURS, panels

# The human's from google-deepmind/dqn_zoo, Rainbow's from the baselines of google/dopamine, and DreamerV3's from the
# score files of danijar/dreamerv3. The agents played with sticky actions.
PLAYERS = ("human", "Rainbow, 10M frames", "Rainbow, 200M frames", "DreamerV3, 10M frames", "DreamerV3, 200M frames")
PUBLISHED = {
    "montezuma_revenge": (4753, 0, 500, 1075, 1837),
    "pitfall": (6464, -15, -20, 0, 0),
    "private_eye": (69571, 111, 21334, 3900, 26250),
    "venture": (1188, 20, 1529, 0, 0),
    "gravitar": (3351, 202, 1272, 801, 12428),
    "solaris": (12327, 1290, 1583, 2466, 6005),
    "freeway": (29.6, 32.2, 33.7, 18.3, 33.6),
    "hero": (30826, 9324, 46675, 20082, 40565),
}
LINES = ("#222222", "-"), ("#8e44ad", ":"), ("#8e44ad", "--"), ("#2e9e6b", ":"), ("#2e9e6b", "--")


def published(env: dict[str, Any]) -> dict[str, float]:
    """Nothing where the run's settings make the game easier or shorter than it was for them."""
    comparable = env["kind"] == "atari" and (env["sticky"], env["episode_frames"]) == (0.25, 108_000)
    return dict(zip(PLAYERS, PUBLISHED.get(env["game"], ()), strict=False)) if comparable else {}


def caption(others: dict[str, float]) -> str:
    text = (
        "One agent on the environment's own reward, for each way to explore. Every frame that it saw counts, "
        "those of discovery too. Each point is the mean of fresh episodes of the best strategy so far."
    )
    caveat = " The level lines are published scores from pixels, where ours reads RAM and the lives counter."
    return text + caveat if others else text


def score_curves(agents: dict[str, Any], others: dict[str, float]) -> Figure:
    figure, [axis] = panels(width=8.5)
    for name, agent in agents.items():
        frames, scores = agent["curve"]["frames"], np.array(agent["curve"]["score"], float)
        axis.plot(frames, scores, ".-", label=name, color=METHOD_COLOURS.get(name), zorder=3)
    for (name, score), (colour, dashes) in zip(others.items(), LINES, strict=False):
        axis.axhline(score, label=name, color=colour, linestyle=dashes, linewidth=0.8)
    axis.set(xlabel="frames", ylabel="score", xlim=(0, None))
    axis.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(loc="outside right upper", frameon=False)
    return figure
