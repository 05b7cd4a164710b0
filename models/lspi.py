"""Least-squares policy iteration (Lagoudakis and Parr, 2003).

On a basis of proto-value functions, this is Mahadevan's representation policy iteration.
"""

import numpy as np


def least_squares_policy_iteration(
    basis: np.ndarray,
    action: np.ndarray,
    reward: np.ndarray,
    next_basis: np.ndarray,
    terminated: np.ndarray,
    *,
    actions: int,
    discount: float = 0.9,
    max_iterations: int = 50,
) -> np.ndarray:
    """Weights [functions, actions], for which q(s, ·) = basis(s) @ weights.

    `basis` and `next_basis` are [samples, functions], at the two ends of each sampled step.
    """
    samples, functions = basis.shape

    def in_block(values: np.ndarray, block: np.ndarray) -> np.ndarray:
        """Each action has its own copy of the basis."""
        spread = np.zeros((samples, functions, actions))
        spread[np.arange(samples), :, block] = values
        return spread.reshape(samples, -1)

    taken, onward = in_block(basis, action), next_basis * (discount * ~np.asarray(terminated, bool))[:, None]
    policy, weights, seen = np.zeros(samples, np.int64), np.zeros((functions, actions)), set()
    # On a basis, policy iteration may end in a cycle instead of a fixed point.
    while len(seen) < max_iterations and policy.tobytes() not in seen:
        seen.add(policy.tobytes())
        system = taken.T @ (taken - in_block(onward, policy))
        weights = np.linalg.lstsq(system, taken.T @ reward)[0].reshape(functions, actions)
        policy = (next_basis @ weights).argmax(axis=1)
    return weights
