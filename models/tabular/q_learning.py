"""Tabular Q-learning over primitive actions, on experience that options help to gather (Machado et al., 2017)."""

import numpy as np

from ..compiled import compiled
from ..options import TERMINATE

STEP_SIZE = 0.1
DISCOUNT = 0.9
EPISODE_STEPS = 100


@compiled
def learning_curves(
    moves: np.ndarray, policies: np.ndarray, start: int, goal: int, trials: int, episodes: int, rng: np.random.Generator
) -> np.ndarray:
    """Whether the greedy policy reaches the goal after each episode, [trials, episodes].

    While it learns, the agent chooses uniformly among the actions and the options that can start.
    """
    states, actions = moves.shape
    reached = np.zeros((trials, episodes), np.bool_)
    for trial in range(trials):
        q = np.zeros((states, actions))
        for episode in range(episodes):
            state, option = start, -1
            for _ in range(EPISODE_STEPS):
                action = policies[state, option] if option >= 0 else TERMINATE
                while action == TERMINATE:
                    option = int(rng.random() * (actions + policies.shape[1])) - actions
                    action = policies[state, option] if option >= 0 else option + actions
                after = moves[state, action]
                target = 1.0 if after == goal else DISCOUNT * q[after, _greedy(q, after, 0)]
                q[state, action] += STEP_SIZE * (target - q[state, action])
                state = after
                if state == goal:
                    break

            state = start
            for _ in range(EPISODE_STEPS):
                state = moves[state, _greedy(q, state, int(rng.random() * actions))]
                if state == goal:
                    reached[trial, episode] = True
                    break
    return reached


@compiled
def _greedy(q: np.ndarray, state: int, on_a_tie: int) -> int:
    best = on_a_tie
    for action in range(q.shape[1]):
        if q[state, action] > q[state, best]:
            best = action
    return best
