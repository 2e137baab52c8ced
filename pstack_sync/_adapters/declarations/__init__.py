"""The maintainer's files under `deltas/`: read, validated and written."""

from pstack_sync._adapters.declarations.load import PORT_FILES, is_topic, load_settings, load_spec, port_file
from pstack_sync._adapters.declarations.settings import relative

__all__ = ["PORT_FILES", "is_topic", "load_settings", "load_spec", "port_file", "relative"]
