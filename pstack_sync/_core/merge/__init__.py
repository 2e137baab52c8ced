"""The port's edits, carried over to another upstream text."""
