"""From transitions to purposes."""
