"""The kinds of delta, one a file. Each is found by being here."""
