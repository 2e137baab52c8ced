"""A port on disk. Nothing else reads or writes a port's files."""

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.locate import find_root, open_port, output_paths

__all__ = ["Folder", "find_root", "open_port", "output_paths"]
