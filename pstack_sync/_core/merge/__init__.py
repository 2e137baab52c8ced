"""The port's edits carried over to another upstream text, and the deltas rewritten to give the result."""
