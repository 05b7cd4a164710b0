"""Eigenbehaviors learned by a deep Q-network."""
