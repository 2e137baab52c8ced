"""`update --merge`, `--continue` and `--abort`."""
