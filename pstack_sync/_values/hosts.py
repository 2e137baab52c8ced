"""The names of the built-in hosts."""

DEFAULT_HOST = "pi"
"""Of a port that names none, and of files that belong to no port."""
GENERIC_HOST = "generic"
NO_HOST = "none"
HOST_FILES = ("claude", "codex")
"""Each of these hosts is a host file in `data/hosts/`, as a port may have."""
HOSTS = (DEFAULT_HOST, *HOST_FILES, GENERIC_HOST, NO_HOST)
