"""`chmod`: the only way a mode may differ from upstream's."""

from pstack_sync.deltas.base import NOTHING, Delta, Effect
from pstack_sync.values.files import File, Mode


class Chmod(Delta):
    kind = "chmod"

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        wanted = Mode.EXECUTABLE if self.entry["executable"] else Mode.FILE
        return Effect(1, mode=wanted) if mode.regular and mode != wanted else NOTHING
