"""Plays for the agent of `models.agent`, and keeps to its budget of frames."""
