"""A host whose loader is described by the `loader` section of its host file."""
