"""The inverse of render: the smallest deltas that turn rendered files into edited ones."""

from pstack_sync._core.derive.proposals import derive

__all__ = ["derive"]
