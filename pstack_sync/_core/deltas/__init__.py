"""Deltas: what all kinds share, and each kind."""
