"""`exclude`: upstream files that are not shipped. The render takes them out before any other delta."""

from pstack_sync._core.deltas.delta import Delta


class Exclude(Delta):
    kind = "exclude"
    drops_files = True
