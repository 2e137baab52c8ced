"""Deltas: what they share, and each kind."""

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.deltas.registry import KINDS

__all__ = ["KINDS", "Delta"]
