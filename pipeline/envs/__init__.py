"""Environments: Atari, mazes and any Gymnasium environment behind one small interface."""
