"""`chmod`: the only way a mode may differ from upstream's."""

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry
from pstack_sync._values.files import File, Mode


class Chmod(Delta):
    kind = "chmod"
    edits_content = False

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        wanted = Mode.EXECUTABLE if self.entry["executable"] else Mode.FILE
        return Effect(1, mode=wanted) if mode.regular and mode != wanted else NOTHING

    def with_other_result(self, word: str) -> Entry:
        return {"executable": not self.entry["executable"]}
