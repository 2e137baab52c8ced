"""A port on disk. Nothing else reads or writes a port's files."""
