"""`demo`: the whole flow, offline, on a built-in sample."""
