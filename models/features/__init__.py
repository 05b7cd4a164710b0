"""Feature maps φ."""
