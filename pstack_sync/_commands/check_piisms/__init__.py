"""`check-piisms`: Cursor-only text in a port's output, or in any files."""
