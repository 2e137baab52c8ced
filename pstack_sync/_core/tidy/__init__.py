"""Fewer and more general deltas that render the same bytes."""
