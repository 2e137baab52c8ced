"""`span`: a passage between two anchors, or a Markdown section."""

import hashlib

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry, Misfit, typed, whole_lines
from pstack_sync._text.edits import Edit, occurrences
from pstack_sync._text.markdown import sections
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.findings import Code


class Span(Delta):
    kind = "span"
    anchored = True
    baselined = True

    def configure(self, entry: Entry, available: Tree) -> None:
        self.by = self.one_of("from", "heading")
        if ("to" in entry) != (self.by == "from"):
            raise ConfigError(f"{self.where} needs from and to together, or heading alone.")
        self.anchor = typed(entry, self.by)
        self.by_shape = self.by == "heading"
        self.replacement = typed(entry, "with")
        if self.by_shape and self.replacement:
            self.replacement = whole_lines(self.replacement)

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        if text is None or self.anchor not in text:
            return NOTHING
        found = self._sections(text) if self.by == "heading" else self._between_anchors(text)
        if not found:
            return NOTHING
        if len(found) > 1:
            return Effect(
                misfit=Misfit(Code.COUNT, f"finds its {self.by} {len(found)} times.", "Choose a unique anchor.")
            )
        start, end = found[0]
        if end is None:
            return Effect(misfit=Misfit(Code.STALE_DELTA, "finds from, but no to after it.", "Choose a new to."))
        hidden = hashlib.sha256(text[start:end].encode()).hexdigest()
        return Effect(1, (Edit(start, end, self.replacement),), hides=hidden)

    def giving(self, text: str, wanted: str) -> Delta | None:
        words = self.words_for(text, wanted)
        return None if words is None else self.changed({"with": words})

    def with_anchor(self, text: str) -> Entry:
        return {self.by: text}

    def with_other_result(self, word: str) -> Entry:
        return {"with": f"{word} {self.entry['with']}"}

    def _sections(self, text: str) -> list[tuple[int, int | None]]:
        return [(start, end) for title, start, end in sections(text) if title == self.anchor]

    def _between_anchors(self, text: str) -> list[tuple[int, int | None]]:
        to = typed(self.entry, "to")
        starts = occurrences(text, self.anchor)
        at = text.find(to, starts[0] + len(self.anchor))
        return [(start, None if at < 0 else at + len(to)) for start in starts]
