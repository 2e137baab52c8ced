"""`replace`: every match of a literal or a regex."""

from collections.abc import Iterable, Iterator

import regex

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry, each_occurrence, typed
from pstack_sync._text.diff import PHRASE, joined, word_edits
from pstack_sync._text.edits import BOM, Edit, onto_raw, splice
from pstack_sync._text.patterns import compile_pattern, extent, matches
from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree


class Replace(Delta):
    kind = "replace"

    def configure(self, entry: Entry, available: Tree) -> None:
        self.by = self.one_of("find", "regex")
        self.find = typed(entry, self.by)
        self.pattern = compile_pattern(self.find, self.where) if self.by == "regex" else None
        self.replacement = typed(entry, "with")
        self.count = entry.get("count")

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        if text is None:
            return NOTHING
        if self.pattern:
            edits = tuple(self._expanded(matches(self.pattern, text, self.where)))
        else:
            edits = tuple(self._literal(text)) if self.find in text else ()
        return Effect(len(edits), edits) if edits else NOTHING

    def in_bulk(self, raw: str, text: str) -> tuple[int, str] | None:
        hits, length = extent(self.pattern, text, self.where) if self.pattern else (text.count(self.find), 0)
        if hits <= limits.LISTED_EDITS:
            return None
        if self.pattern:
            self.enforce_size(len(text) - length + (0 if "\\" in self.replacement else hits * len(self.replacement)))
            return hits, splice(raw, onto_raw(raw, self._expanded(self.pattern.finditer(text))))
        self.enforce_size(len(text) + hits * (len(self.replacement) - len(self.find)))
        if raw == text or not {"\r", "\n", BOM} & {*self.find, *self.replacement}:
            return hits, raw.replace(self.find, self.replacement)
        return hits, splice(raw, onto_raw(raw, self._literal(text)))

    def carried(self, old: str, new: str) -> list[Edit]:
        """Only the words that differ, so that upstream's change to the rest of the anchor stays."""
        return joined(old, word_edits(old, new), PHRASE)

    def with_anchor(self, text: str) -> Entry:
        return {self.by: text}

    def with_count(self, count: int) -> Entry:
        return {"count": count}

    def with_other_result(self, word: str) -> Entry:
        return {"with": f"{word} {self.entry['with']}"}

    def _literal(self, text: str) -> Iterator[Edit]:
        return (Edit(at, at + len(self.find), self.replacement) for at in each_occurrence(text, self.find))

    def _expanded(self, found: Iterable[regex.Match[str]]) -> Iterator[Edit]:
        size = 0
        for match in found:
            try:
                words = match.expand(self.replacement)
            except (regex.error, IndexError) as error:
                raise ConfigError(
                    f"{self.where}: with does not fit the regex: {error}. Write a backslash as \\\\."
                ) from None
            if (size := size + len(words)) > limits.FILE_BYTES:
                self.enforce_size(size)
            yield Edit(*match.span(), words)
