"""`record`: keep hand edits of the output, as deltas."""
