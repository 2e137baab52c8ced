"""The names of the built-in hosts."""

DEFAULT_HOST = "pi"
"""Of a port that names none, and of files that belong to no port."""
GENERIC_HOST = "generic"
NO_HOST = "none"
HOSTS = (DEFAULT_HOST, GENERIC_HOST, NO_HOST)
