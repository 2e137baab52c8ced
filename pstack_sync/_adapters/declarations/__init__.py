"""The maintainer's files under `deltas/`: read, validated and written."""

from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.declarations.own import PORT_FILES, is_topic, load_own, load_settings, port_file
from pstack_sync._adapters.declarations.settings import relative

__all__ = ["PORT_FILES", "is_topic", "load_own", "load_settings", "load_spec", "port_file", "relative"]
