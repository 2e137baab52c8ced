"""What a port is, as pure functions: no disk, git, clock or printing."""
