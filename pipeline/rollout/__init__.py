"""Playing: the rollout loop, its policies and the processes that run it."""
