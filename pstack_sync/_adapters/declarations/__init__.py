"""The maintainer's files under `deltas/`: read, validated and edited."""
