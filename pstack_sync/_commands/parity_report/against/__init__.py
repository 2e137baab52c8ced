"""`--against`: how the port differs from the one in another commit, and why."""
