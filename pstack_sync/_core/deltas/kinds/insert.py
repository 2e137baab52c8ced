"""`insert`: whole lines beside the one line that holds an anchor."""

import re

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry, Misfit, typed, whole_lines
from pstack_sync._text.edits import Edit, line_bounds, occurrences
from pstack_sync._text.patterns import Pattern
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.findings import Code


class Insert(Delta):
    kind = "insert"
    anchored = True

    def configure(self, entry: Entry, available: Tree) -> None:
        self.side = self.one_of("before", "after")
        self.anchor = typed(entry, self.side)
        self.text = whole_lines(typed(entry, "text"))
        self.pattern = None
        self.by_shape = entry.get("match") == "first-regex"
        if self.by_shape:
            self.pattern = Pattern(self.anchor, self.where, re.MULTILINE)

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        if text is None or not (held := self._lines(text)):
            return NOTHING
        if len(held) > 1:
            advice = "Lengthen the anchor until only one line has the anchor."
            return Effect(misfit=Misfit(Code.COUNT, f"finds its anchor on {len(held)} lines.", advice))
        start, end = held[0]
        if self.side == "before":
            return Effect(1, (Edit(start, start, self.text),))
        # After a last line with no newline, the file still ends without one.
        added = self.text if text.endswith("\n", start, end) else f"\n{self.text[:-1]}"
        return Effect(1, (Edit(end, end, added),))

    def found(self, text: str) -> list[tuple[int, int]]:
        if self.pattern:
            return [match.span() for match in self.pattern.matches(text, 1)]
        return [(at, at + len(self.anchor)) for at in occurrences(text, self.anchor)]

    def giving(self, text: str, wanted: str) -> Delta | None:
        words = self.words_for(text, wanted)
        return self.changed({"text": words}) if words else None

    def with_anchor(self, text: str) -> Entry:
        return {self.side: text}

    def with_other_result(self, word: str) -> Entry:
        return {"text": f"{word} {self.entry['text']}"}

    def _lines(self, text: str) -> list[tuple[int, int]]:
        held: list[tuple[int, int]] = []
        for start, end in self.found(text):
            if not held or start >= held[-1][1]:
                held.append(line_bounds(text, start, end))
        return held
