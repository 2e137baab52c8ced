"""`tidy`: fewer and more general deltas, for the same bytes."""
