"""The inverse of `render`. Every command that changes deltas does so through `engine.reconcile`."""
